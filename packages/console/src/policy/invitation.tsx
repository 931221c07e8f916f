import type { Invitation as Code, Person, PolicyStatus } from "@laneproof/core";
import { whyNotInviter } from "@laneproof/core/browser";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Modal } from "../components/modal.tsx";
import { Time } from "../components/time.tsx";
import { call } from "../host/api.ts";
import { whyReadOnly } from "../host/caller.ts";

/** For a person who has no credential yet: says so, and hands out the code with which they make one. */
export function Invitation(props: {
  person: Person;
  people: readonly Person[];
  status: PolicyStatus;
}): VNode | null {
  const { person, people, status } = props;
  const { name, invitation } = person;
  const [asking, setAsking] = useState(false);
  const [made, setMade] = useState<Code>();
  if (person.digest !== undefined) return null;

  const refusal = whyNotInviter(people, person, status.caller.name ?? "");
  const live = invitation !== undefined && Date.now() < Date.parse(invitation.expiresAt);
  return (
    <div class="invitation">
      <span class="tag warning">{live ? "invited" : "no credential yet"}</span>
      {refusal === undefined ? (
        <button disabled={whyReadOnly(status) !== undefined} onClick={() => setAsking(true)}>
          Invitation code
        </button>
      ) : (
        <span class="hint">{refusal}</span>
      )}
      <div role="status">
        {live && made?.expiresAt === invitation.expiresAt && (
          <>
            <p class="hint">
              Give this to {name} alone. It works once, until <Time at={made.expiresAt} />:
            </p>
            <pre>
              laneproof admin join <code>{made.code}</code> --url {location.origin} --out {name}.json
            </pre>
          </>
        )}
      </div>
      {asking && (
        <Modal
          title={`Invite ${name}?`}
          confirm="Make the code"
          onConfirm={async () => setMade(await call<Code>(`/v1/people/${name}/invite`, {}))}
          onClose={() => setAsking(false)}
        >
          <p>
            Whoever redeems the code becomes {name} ({person.roles.join(", ")}), so you and {name} can never
            approve each other's drafts.
            {live && " The earlier code stops working."}
          </p>
        </Modal>
      )}
    </div>
  );
}

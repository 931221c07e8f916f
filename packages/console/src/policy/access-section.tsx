import type { Edition, PairingCode } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Modal } from "../components/modal.tsx";
import { act, useAnswer } from "../host/api.ts";
import type { HostView } from "../host/host-view.ts";
import { AdminPage } from "./admin-page.tsx";

const ENDINGS = {
  rotate: ["Rotate", "It can pair again with a new code."],
  revoke: ["Revoke", "Its grant is removed, and comes back only through a review."],
} as const;

export function AccessSection({ status }: HostView): VNode | null {
  const edition = useAnswer<Edition>("/v1/policy/versions/current");
  const [invitation, setInvitation] = useState<PairingCode>();
  const [ending, setEnding] = useState<{ actor: string; how: keyof typeof ENDINGS }>();
  const [credential, setCredential] = useState<string>();
  if (edition === undefined) return null;

  const actorRow = ({ name, generation }: Edition["actors"][number]): VNode => (
    <li key={name} class="row" aria-label={name}>
      <strong>{name}</strong>
      <span class="hint">generation {generation}</span>
      {edition.policy.grants?.some(({ actor }) => actor === name) ? (
        <div class="buttons">
          <button onClick={() => void act<PairingCode>(`/v1/actors/${name}/invite`).then(setInvitation)}>
            Pairing code
          </button>
          <button onClick={() => setEnding({ actor: name, how: "rotate" })}>Rotate</button>
          <button onClick={() => setEnding({ actor: name, how: "revoke" })}>Revoke</button>
        </div>
      ) : (
        <span class="tag denied">revoked</span>
      )}
    </li>
  );
  return (
    <AdminPage title="Access" status={status}>
      <section class="card" aria-label="Actors">
        <h2>Actors</h2>
        {edition.actors.length === 0 && (
          <p class="hint">An actor is named by its grant. Add one to the policy.</p>
        )}
        <ul class="stack">{edition.actors.map(actorRow)}</ul>
        {invitation && (
          <div class="stack" role="status">
            <span class="hint">This pairs {invitation.actor} with this host, once, within 10 minutes:</span>
            <pre>
              laneproof actors pair <code>{invitation.code}</code> --out {invitation.actor}.json
            </pre>
          </div>
        )}
      </section>
      <section class="card" aria-label="People">
        <h2>People</h2>
        <ul class="stack">
          {edition.people.map(({ name, roles }) => (
            <li key={name} class="row">
              <strong>{name}</strong>
              <span class="hint">{roles.join(", ")}</span>
              {name === status.caller.name && (
                <div class="buttons">
                  <button onClick={() => setCredential(newCredential())}>Replace my credential</button>
                </div>
              )}
            </li>
          ))}
        </ul>
        <p class="hint">
          People are added and removed by a reviewed draft: laneproof policy draft --appoint, --dismiss.
        </p>
      </section>
      {ending && (
        <Modal
          title={`${ENDINGS[ending.how][0]} ${ending.actor}?`}
          confirm={ENDINGS[ending.how][0]}
          onConfirm={() => act(`/v1/actors/${ending.actor}/${ending.how}`)}
          onClose={() => setEnding(undefined)}
        >
          <p>Its credentials and open lanes end on every host. {ENDINGS[ending.how][1]}</p>
        </Modal>
      )}
      {credential !== undefined && (
        <Modal
          title="Replace your credential"
          confirm="I have saved it"
          onConfirm={async () => act("/v1/policy/credential", { digest: await digestOf(credential) })}
          onClose={() => setCredential(undefined)}
        >
          <p>Save this as your credential file first. It is not shown again, and you will be signed out.</p>
          <pre>{JSON.stringify({ format: "laneproof/credential/v1", credential }, null, 2)}</pre>
        </Modal>
      )}
    </AdminPage>
  );
}

/** It is made here, so the host only ever stores its digest. */
function newCredential(): string {
  const base64 = btoa(String.fromCharCode(...crypto.getRandomValues(new Uint8Array(32))));
  return `lpt_${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`;
}

async function digestOf(credential: string): Promise<string> {
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(credential));
  return [...new Uint8Array(digest)].map((byte) => byte.toString(16).padStart(2, "0")).join("");
}

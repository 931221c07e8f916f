import type { CodeState, Edition, PairingCode } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { Modal } from "../components/modal.tsx";
import { Time } from "../components/time.tsx";
import { Decide } from "../decide/decide.tsx";
import { act, call, revision } from "../host/api.ts";
import { usePolled } from "../host/polled.ts";
import { useCell } from "../state/cell.ts";

const ENDINGS = {
  rotate: ["Rotate", "It can pair again with a new code."],
  revoke: ["Revoke", "Its grant is removed, and comes back only through a review."],
} as const;

const DEAD_CODES: Record<Exclude<CodeState, "valid">, string> = {
  spent: "has been used, or replaced by a newer one",
  expired: "has expired",
  revoked: "ended when the actor was rotated or revoked",
};

/** An actor is never taken off this list, and a new one joins at its end. So no row moves. */
export function Actors({ edition, readOnly }: { edition: Edition; readOnly: boolean }): VNode {
  const [codes, setCodes] = useState<readonly PairingCode[]>([]);
  const [ending, setEnding] = useState<{ actor: string; how: keyof typeof ENDINGS }>();
  const invite = async (actor: string): Promise<void> => {
    const made = await act<PairingCode>(`/v1/actors/${actor}/invite`);
    if (made) setCodes((old) => [made, ...old.filter((one) => one.actor !== actor)]);
  };
  const button = (actor: string, label: string, onDecide: () => unknown): VNode => (
    <Decide subject={`${label} ${actor}`} disabled={readOnly} onDecide={onDecide}>
      {label}
    </Decide>
  );
  return (
    <section class="card" aria-label="Actors">
      <h2>Actors</h2>
      {edition.actors.length === 0 && (
        <p class="hint">An actor is named by its grant. Add one to the policy.</p>
      )}
      <ul class="stack">
        {edition.actors.map(({ name, generation }) => (
          <li key={name} class="row actor" aria-label={name} tabIndex={-1}>
            <strong>{name}</strong>
            <span class="hint">generation {generation}</span>
            <div class="buttons">
              {edition.policy.grants?.some(({ actor }) => actor === name) ? (
                <>
                  {button(name, "Pairing code", () => invite(name))}
                  {button(name, "Rotate", () => setEnding({ actor: name, how: "rotate" }))}
                  {button(name, "Revoke", () => setEnding({ actor: name, how: "revoke" }))}
                </>
              ) : (
                <span class="tag denied">revoked</span>
              )}
            </div>
          </li>
        ))}
      </ul>
      <div class="pairing-codes stack">
        {codes.map((code) => (
          <Code key={code.id} {...code} />
        ))}
      </div>
      {ending && (
        <Modal
          title={`${ENDINGS[ending.how][0]} ${ending.actor}?`}
          confirm={ENDINGS[ending.how][0]}
          onConfirm={() => call(`/v1/actors/${ending.actor}/${ending.how}`, {})}
          onClose={() => setEnding(undefined)}
        >
          <p>Its credentials and open lanes end on every host. {ENDINGS[ending.how][1]}</p>
        </Modal>
      )}
    </section>
  );
}

/** A code is shown only while the host says that it is valid. */
function Code({ id, actor, code, expiresAt }: PairingCode): VNode {
  const answer = usePolled<{ state: CodeState }>(`/v1/pairings/${id}`, useCell(revision));
  return (
    <div class="stack" role="status">
      {answer instanceof Error && (
        <p class="notice">
          The pairing code of {actor} cannot be checked. {answer.message}
        </p>
      )}
      {answer &&
        "state" in answer &&
        (answer.state === "valid" ? (
          <>
            <span class="hint">
              This pairs {actor} with this host, once, until <Time at={expiresAt} />:
            </span>
            <pre>
              laneproof actors pair <code>{code}</code> --out {actor}.json
            </pre>
          </>
        ) : (
          <p class="notice">
            The pairing code of {actor} {DEAD_CODES[answer.state]}.
          </p>
        ))}
    </div>
  );
}

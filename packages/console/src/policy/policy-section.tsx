import type { Edition, Policy } from "@laneproof/core";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { act, session, useAnswer } from "../host/api.ts";
import type { HostView } from "../host/host-view.ts";
import { Cell, useCell } from "../state/cell.ts";
import { go } from "../state/address.ts";
import { AdminPage } from "./admin-page.tsx";
import { LayerFields } from "./layer-fields.tsx";

/** Edits that are not a draft yet. They outlast a look at another page, and somebody else's publication. */
const edits = new Cell<{ revision: number; policy: Policy } | undefined>(undefined);
session.subscribe(() => edits.set(undefined));

export function PolicySection({ status }: HostView): VNode | null {
  const edition = useAnswer<Edition>("/v1/policy/versions/current");
  const edited = useCell(edits);
  const [discards, setDiscards] = useState(0);
  const [newActor, setNewActor] = useState("");
  if (edition === undefined) return null;

  const { revision, policy } = edited ?? edition;
  const grants = policy.grants ?? [];
  const edit = (change: Partial<Policy>): void => edits.set({ revision, policy: { ...policy, ...change } });
  const discard = (): void => {
    edits.set(undefined);
    setDiscards(discards + 1);
  };
  const addGrant = (): void => {
    edit({ grants: [...grants, { actor: newActor, allow: [] }] });
    setNewActor("");
  };
  const save = async (event: SubmitEvent): Promise<void> => {
    event.preventDefault();
    const note = new FormData(event.currentTarget as HTMLFormElement).get("note") || undefined;
    if ((await act("/v1/policy/drafts", { policy, revision, note })) === undefined) return;
    edits.set(undefined);
    go({ section: "reviews" });
  };

  return (
    <AdminPage title="Policy" status={status}>
      {revision !== edition.revision && (
        <p class="notice warning">
          The policy has changed since you began. Discard your edits, and make them again.
        </p>
      )}
      <form class="stack" key={`${revision} ${discards}`} onSubmit={(event) => void save(event)}>
        <section class="card" aria-label="Baseline">
          <header>
            <h2>Baseline</h2>
            <span class="hint">What anybody may do. No grant goes beyond it.</span>
          </header>
          <LayerFields
            layer={policy.baseline}
            onChange={(change) => edit({ baseline: { ...policy.baseline, ...change } })}
          />
          <Expiry value={policy.expiresAt} onChange={(expiresAt) => edit({ expiresAt })} />
        </section>
        {grants.map((grant, at) => {
          const change = (fields: Partial<typeof grant>): void =>
            edit({ grants: grants.with(at, { ...grant, ...fields }) });
          return (
            <section class="card" key={grant.actor} aria-label={`Grant of ${grant.actor}`}>
              <header>
                <h2>Grant of {grant.actor}</h2>
                <button type="button" class="quiet" onClick={() => edit({ grants: grants.toSpliced(at, 1) })}>
                  Remove this grant
                </button>
              </header>
              <LayerFields layer={grant} onChange={change} />
              <Expiry value={grant.expiresAt} onChange={(expiresAt) => change({ expiresAt })} />
            </section>
          );
        })}
        <div class="row">
          <input
            aria-label="New actor"
            placeholder="an actor's name"
            value={newActor}
            onInput={({ currentTarget }) => setNewActor(currentTarget.value.trim())}
          />
          <button
            type="button"
            disabled={newActor === "" || grants.some(({ actor }) => actor === newActor)}
            onClick={addGrant}
          >
            Add a grant
          </button>
        </div>
        <div class="card save">
          <input name="note" aria-label="Note" placeholder="Why, for the reviewer" maxLength={500} />
          <button type="button" disabled={!edited} onClick={discard}>
            Discard
          </button>
          <button class="primary" disabled={!edited}>
            Save as a draft
          </button>
        </div>
      </form>
    </AdminPage>
  );
}

function Expiry({
  value,
  onChange,
}: {
  value?: string;
  onChange: (value: string | undefined) => void;
}): VNode {
  return (
    <label class="row">
      <span class="caption">Expires</span>
      <input
        placeholder="never"
        value={value ?? ""}
        onInput={({ currentTarget }) => onChange(currentTarget.value.trim() || undefined)}
      />
      <span class="hint">Like 2030-01-31T00:00:00Z</span>
    </label>
  );
}

import type { DraftView } from "@laneproof/core";
import type { VNode } from "preact";
import { act, useAnswer } from "../host/api.ts";
import type { HostView } from "../host/host-view.ts";
import { AdminPage } from "./admin-page.tsx";
import { DifferenceTable } from "./difference-table.tsx";

export function ReviewsSection({ status }: HostView): VNode | null {
  const drafts = useAnswer<{ drafts: DraftView[] }>("/v1/policy/drafts")?.drafts;
  if (drafts === undefined) return null;
  const waiting = drafts.filter(({ state }) => state === "open" || state === "approved");
  return (
    <AdminPage title="Reviews" status={status}>
      {waiting.length === 0 && (
        <p class="hint">No draft waits. Edit the policy, or restore a version from the history.</p>
      )}
      {waiting.map((draft) => (
        <DraftCard key={draft.id} draft={draft} own={draft.author === status.caller.name} />
      ))}
    </AdminPage>
  );
}

function DraftCard({ draft, own }: { draft: DraftView; own: boolean }): VNode {
  const { id, author, note, restores, stale } = draft;
  const step = (name: string) => () => void act(`/v1/policy/drafts/${id}/${name}`);
  const next =
    draft.state === "open"
      ? own
        ? "A different administrator must approve it."
        : ""
      : `Approved by ${draft.reviewer}.`;
  return (
    <section class="card" aria-label={id}>
      <header>
        <h2>
          Draft by {author}
          {restores !== undefined && `, restoring version ${restores}`}
        </h2>
        <code class="hint">{id}</code>
      </header>
      {note && <bdi>{note}</bdi>}
      <DifferenceTable difference={draft.difference} />
      {draft.warnings.map((warning) => (
        <p key={warning} class="notice warning">
          {warning}
        </p>
      ))}
      <div class="buttons">
        <span class="hint">
          {stale ? "The policy has changed since, so it must be drafted again." : next}
        </span>
        <button onClick={step("reject")}>{own ? "Withdraw" : "Reject"}</button>
        {draft.state === "open" ? (
          <button key="approve" class={own ? "" : "primary"} disabled={stale} onClick={step("approve")}>
            Approve
          </button>
        ) : (
          <button key="publish" class="primary" disabled={stale} onClick={step("publish")}>
            Publish
          </button>
        )}
      </div>
    </section>
  );
}

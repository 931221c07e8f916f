import type { DraftStatus, DraftView, PolicyStatus } from "@laneproof/core";
import type { VNode } from "preact";
import { Time } from "../components/time.tsx";
import { Decide } from "../decide/decide.tsx";
import { act, useAnswer } from "../host/api.ts";
import { whyReadOnly } from "../host/caller.ts";
import { hrefOf } from "../state/address.ts";
import { DifferenceTable } from "./difference-table.tsx";
import { hrefOfVersion } from "./history-section.tsx";
import { rejecting } from "./rejection.tsx";

const TONES: Record<DraftStatus, string> = {
  open: "held",
  approved: "applied",
  published: "applied",
  rejected: "denied",
  withdrawn: "",
  overtaken: "warning",
};

interface DraftProps {
  readonly draft: DraftView;
  readonly status: PolicyStatus;
}

/** A draft with what can be done about it. One that has ended shows its difference only if it is to be `whole`. */
export function DraftCard({ whole, ...props }: DraftProps & { whole?: boolean }): VNode {
  const { id, outcome, difference, warnings } = props.draft;
  return (
    <section class="card draft" aria-label={id} tabIndex={-1}>
      <DraftSummary {...props} />
      {(whole ?? !outcome) && <DifferenceTable difference={difference} />}
      {!outcome &&
        warnings.map((warning) => (
          <p key={warning} class="notice warning">
            {warning}
          </p>
        ))}
      {!outcome && <Steps {...props} />}
    </section>
  );
}

/** Keeps the place of a draft that has left the list, and says why it did. */
export function GoneDraft({ draft, status }: DraftProps): VNode {
  const now = useAnswer<DraftView>(`/v1/policy/drafts/${draft.id}`);
  return (
    <div class="card draft">
      <DraftSummary draft={now ?? draft} status={status} />
    </div>
  );
}

export function DraftSummary({ draft, status }: DraftProps): VNode {
  const { id, author, createdAt, note, restores } = draft;
  return (
    <>
      <header>
        <h2>
          Draft by {author}
          {restores !== undefined && `, restoring version ${restores}`}
        </h2>
        <span class={`tag ${TONES[draft.status]}`}>{draft.status}</span>
        <span class="facts">
          <a href={hrefOf({ section: "reviews", path: [id] })}>{id}</a>
          <Time at={createdAt} />
        </span>
      </header>
      {note && <bdi class="note">{note}</bdi>}
      <Outcome draft={draft} status={status} />
    </>
  );
}

function Outcome({ draft, status }: DraftProps): VNode | null {
  if (draft.outcome === undefined) return null;
  const { id, unseen } = draft;
  const { by, at, reason, version } = draft.outcome;
  const markSeen = (): unknown => unseen && act(`/v1/policy/drafts/${id}/seen`);
  const what = unseen
    ? `Your draft was ${draft.status}`
    : draft.status.replace(/^./, (one) => one.toUpperCase());
  return (
    <div
      class={`draft-end ${unseen ? `notice ${TONES[draft.status]}` : ""}`}
      role={unseen ? "status" : undefined}
    >
      <p>
        {what}
        {by && ` by ${by}`}
        {version && (
          <>
            {draft.status === "published" ? " as " : " with "}
            <a href={hrefOfVersion(version)}>version {version}</a>
          </>
        )}
        {at && (
          <>
            {" on "}
            <Time at={at} />
          </>
        )}
        {reason ? ": " : "."}
        {reason && <q>{reason}</q>}
        {!reason && draft.status === "rejected" && " No reason was given."}
      </p>
      {draft.status !== "published" && whyReadOnly(status) === undefined && (
        <a href={hrefOf({ section: "policy", query: { draft: id } })} onClick={markSeen}>
          Reopen
        </a>
      )}
      {unseen && (
        <Decide subject={`seen ${id}`} onDecide={markSeen}>
          Dismiss
        </Decide>
      )}
    </div>
  );
}

/** Each button has a place of its own, so Publish never comes where Approve was. */
function Steps({ draft, status }: DraftProps): VNode {
  const { id, author } = draft;
  const own = author === status.caller.name;
  const disabled = whyReadOnly(status) !== undefined;
  const step = (name: string, label: string, look: string): VNode => (
    <Decide
      subject={`${name} ${id}`}
      class={look}
      disabled={disabled}
      onDecide={() => act(`/v1/policy/drafts/${id}/${name}`)}
    >
      {label}
    </Decide>
  );
  return (
    <div class="steps">
      <p class="hint" role="status">
        {draft.state !== "open"
          ? `Approved by ${draft.reviewer}.`
          : own
            ? "A different administrator must approve it."
            : "Once approved, it can be published."}
      </p>
      <span>
        {draft.state === "open" ? (
          step("approve", "Approve", own ? "" : "primary")
        ) : (
          <span class="done">✓ Reviewed</span>
        )}
      </span>
      <span>{draft.state === "approved" && step("publish", "Publish", "primary")}</span>
      <Decide
        subject={`reject ${id}`}
        disabled={disabled}
        onDecide={() => rejecting.set({ id, author, by: status.caller.name })}
      >
        {own ? "Withdraw" : "Reject"}
      </Decide>
    </div>
  );
}

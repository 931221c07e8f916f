import type { Edition } from "./bundle.ts";
import type { Draft } from "./draft.ts";

export const DRAFT_STATUSES = [
  "open",
  "approved",
  "published",
  "rejected",
  "withdrawn",
  "overtaken",
] as const;
export type DraftStatus = (typeof DRAFT_STATUSES)[number];

/** How a draft ended. One that an earlier release stored may lack any of these. */
export interface DraftOutcome {
  readonly by?: string | undefined;
  readonly at?: string | undefined;
  readonly reason?: string | undefined;
  /** The version that it became, or that overtook it. */
  readonly version?: number | undefined;
}

/** What a draft is while the policy is at `revision`. */
export function statusOf(draft: Draft, revision: number): DraftStatus {
  if (draft.state === "published") return "published";
  if (draft.state === "rejected") return draft.reviewer === draft.author ? "withdrawn" : "rejected";
  return draft.revision === revision ? draft.state : "overtaken";
}

export function isWaiting(status: DraftStatus): boolean {
  return status === "open" || status === "approved";
}

/** Nothing for a draft that nobody has ended. */
export function draftOutcome(draft: Draft): DraftOutcome | undefined {
  if (draft.state === "rejected") return { by: draft.reviewer, at: draft.endedAt, reason: draft.reason };
  if (draft.state === "published") return { by: draft.publisher, at: draft.endedAt, version: draft.version };
  return undefined;
}

/** The outcome of the drafts that a version put out of date. */
export function overtakenBy({ version, issuedAt, change }: Edition, publisher?: string): DraftOutcome {
  return { by: publisher ?? change.author, at: issuedAt, reason: change.note, version };
}

import type { AuditEntry, VersionView } from "./answers.ts";
import type { DraftStatus } from "./draft-status.ts";

/** One page of a list that is read from its newest item back. `before` is the `next` of the page before. */
export interface Paging<Cursor> {
  readonly before?: Cursor | undefined;
  readonly limit?: number | undefined;
}

export interface DraftFilter {
  readonly state?: DraftStatus | undefined;
  readonly author?: string | undefined;
}

export interface VersionFilter {
  /** Its author, its reviewer or its publisher. */
  readonly person?: string | undefined;
  /** Words that must all be in its note or its difference. */
  readonly q?: string | undefined;
}

export interface AuditFilter {
  /** How its kind starts. */
  readonly kind?: string | undefined;
  /** Like "person:alice", or only "alice". */
  readonly by?: string | undefined;
  /** Words that must all be in its kind, its caller or the values of its details. */
  readonly q?: string | undefined;
  /** In milliseconds since 1970. Both ends count. */
  readonly since?: number | undefined;
  readonly until?: number | undefined;
}

export function matchesVersion(view: VersionView, { person, q }: VersionFilter): boolean {
  const { kind, author, reviewer, note } = view.change;
  const people = [author, reviewer, view.publisher];
  if (person !== undefined && !people.some((name) => name?.toLowerCase() === person.toLowerCase()))
    return false;
  const facts = view.difference.flatMap(({ place, fact }) => [place, fact]);
  return hasWords([kind, note, view.draft, ...people, ...facts], q);
}

export function matchesEntry(entry: AuditEntry, { kind, by, q, since, until }: AuditFilter): boolean {
  if (kind !== undefined && !entry.kind.startsWith(kind.toLowerCase())) return false;
  if (by !== undefined && !`:${entry.by}`.toLowerCase().endsWith(`:${by.toLowerCase()}`)) return false;
  if (since !== undefined && Date.parse(entry.at) < since) return false;
  if (until !== undefined && Date.parse(entry.at) > until) return false;
  return q === undefined || hasWords([entry.kind, entry.by, ...Object.values(entry.details ?? {})], q);
}

/** In lower case. */
export function wordsOf(text = ""): string[] {
  return text.toLowerCase().match(/\S+/g) ?? [];
}

function hasWords(values: readonly (string | number | boolean | null | undefined)[], q?: string): boolean {
  const text = values.join(" ").toLowerCase();
  return wordsOf(q).every((word) => text.includes(word));
}

/** A time in ISO 8601, in UTC unless it names its offset. A day alone stands for its first or its last moment. */
export function momentIn(text: string, end: "first" | "last"): number | undefined {
  const form = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d(?:\.\d+)?)?)(Z|[+-]\d\d:\d\d)?)?$/;
  const [, day = "", time = end === "first" ? "00:00" : "23:59:59.999", zone = "Z"] = form.exec(text) ?? [];
  const moment = Date.parse(`${day}T${time}${zone}`);
  // JavaScript takes February 30 for a day in March.
  return Number.isNaN(moment) || !new Date(day).toISOString().startsWith(day) ? undefined : moment;
}

import type { JournalFilter } from "../../format/own-scenario.ts";
import type { JournalEntry } from "../check.ts";

/** A journal, with each request's cookies and status by the `seq` of the request, so that every stage of it has them. */
export interface IndexedJournal {
  readonly entries: readonly JournalEntry[];
  readonly cookies: ReadonlyMap<number, readonly string[] | undefined>;
  readonly statuses: ReadonlyMap<number | undefined, number | undefined>;
}

/** The entries that a filter's `after` and `before` stand for, or else the one of them that never came. */
export type Bounds =
  | { readonly after?: JournalEntry; readonly before?: JournalEntry; readonly missing?: undefined }
  | { readonly missing: JournalFilter };

export function indexJournal(entries: readonly JournalEntry[]): IndexedJournal {
  const of = (wanted: string): JournalEntry[] => entries.filter(({ kind }) => kind === wanted);
  return {
    entries,
    cookies: new Map(of("request").map(({ seq, cookies }) => [seq, cookies])),
    // A request that was applied has its status even if its client never heard it.
    statuses: new Map([...of("applied"), ...of("answered")].map(({ request, status }) => [request, status])),
  };
}

/** `after` is the first entry that matches it, and `before` the first that matches it from there on. */
export function boundsOf(journal: IndexedJournal, filter: JournalFilter): Bounds {
  const after = filter.after && matching(journal, filter.after)[0];
  if (filter.after && !after) return { missing: filter.after };
  const closing = filter.before && { ...filter.before, after: filter.after };
  const before = closing && matching(journal, closing)[0];
  return closing && !before ? { missing: closing } : { after, before };
}

export function matching(journal: IndexedJournal, filter: JournalFilter): JournalEntry[] {
  const bounds = boundsOf(journal, filter);
  if (bounds.missing) return [];
  const [from, to] = [bounds.after?.seq ?? 0, bounds.before?.seq ?? Infinity];
  return journal.entries.filter(
    (entry) => entry.seq > from && entry.seq < to && fits(journal, entry, filter),
  );
}

function fits(journal: IndexedJournal, entry: JournalEntry, filter: JournalFilter): boolean {
  const { mark, kind = "request", pathPrefix, cookies = {}, status } = filter;
  if (mark !== undefined) return entry.kind === "mark" && entry.name === mark;
  const request = entry.request ?? entry.seq;
  return (
    entry.kind === kind &&
    (["site", "method", "path", "query"] as const).every(
      (field) => filter[field] === undefined || filter[field] === entry[field],
    ) &&
    (pathPrefix === undefined || entry.path?.startsWith(pathPrefix) === true) &&
    Object.entries(cookies).every(([name, sent]) => journal.cookies.get(request)?.includes(name) === sent) &&
    (status === undefined || isStatus(journal.statuses.get(request), status))
  );
}

export function isStatus(
  status: number | string | undefined,
  wanted: NonNullable<JournalFilter["status"]>,
): boolean {
  return (
    status !== undefined && [wanted].flat().some((one) => [status, `${String(status)[0]}xx`].includes(one))
  );
}

/** What every stage of a request repeats, so that one entry can be read alone. */
export interface RequestLine {
  readonly method: string;
  /** The path as it was sent, without the query. */
  readonly path: string;
  /** The query as it was sent, with its `?`, or the empty string. */
  readonly query: string;
}

/** A later stage of a request. `request` is the `seq` of its `request` entry. */
type Stage = RequestLine & { readonly request: number };

/** What happened, before the journal numbers it. It never holds a body or a header's value. */
export type Event =
  | { readonly kind: "connection" }
  | { readonly kind: "datagram"; readonly bytes: number }
  | { readonly kind: "barrier" }
  | { readonly kind: "mark"; readonly name: string }
  | (RequestLine & {
      readonly kind: "request";
      /** The `seq` of the connection that carried it. */
      readonly connection: number;
      readonly protocol: "http/1.1" | "h2" | "websocket";
      /** The names of its cookies. */
      readonly cookies: readonly string[];
      /** There if its connection resumed an earlier TLS session. */
      readonly resumed?: true;
    })
  | (Stage & { readonly kind: "forwarded" })
  | (Stage & { readonly kind: "applied"; readonly status: number })
  | (Stage & { readonly kind: "answered"; readonly status: number })
  | (Stage & { readonly kind: "cut" })
  | (Stage & { readonly kind: "abandoned" })
  | (Stage & { readonly kind: "message"; readonly bytes: number });

export type Entry = Event & {
  /** The place in the journal, from 1. */
  readonly seq: number;
  /** Milliseconds since the Unix epoch. Order comes from `seq`, not from this. */
  readonly at: number;
  /** The name of the site or listener that was reached. For a mark, `(test)`. */
  readonly site: string;
};

export type EntryKind = Entry["kind"];
export type EntryOf<Kind extends EntryKind> = Extract<Entry, { kind: Kind }>;

/** Every field that is given must match. */
export interface RequestFilter {
  readonly site?: string;
  readonly method?: string;
  readonly path?: string;
  /** How the path begins. */
  readonly pathPrefix?: string;
  readonly query?: string;
}

export interface EntryFilter<Kind extends EntryKind = EntryKind> extends RequestFilter {
  readonly kind?: Kind;
  /** A mark's name. */
  readonly name?: string;
  /** Only entries whose `seq` is greater. */
  readonly after?: number;
}

export interface WaitOptions {
  /** 30,000 by default. */
  readonly timeoutMs?: number;
}

export function matches<Kind extends EntryKind>(
  entry: Entry,
  filter: EntryFilter<Kind>,
): entry is EntryOf<Kind> {
  const fields: EntryFilter = entry;
  return (
    entry.seq > (filter.after ?? 0) &&
    (filter.pathPrefix === undefined || fields.path?.startsWith(filter.pathPrefix) === true) &&
    (["kind", "site", "method", "path", "query", "name"] as const).every(
      (field) => filter[field] === undefined || filter[field] === fields[field],
    )
  );
}

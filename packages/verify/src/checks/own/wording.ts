import type { JournalCheck, JournalFilter } from "../../format/own-scenario.ts";
import type { JournalEntry } from "../check.ts";

const NOUNS: Record<NonNullable<JournalFilter["kind"]>, [adjective: string, noun: string]> = {
  request: ["", "request"],
  connection: ["", "connection"],
  datagram: ["", "datagram"],
  forwarded: ["forwarded", "request"],
  applied: ["applied", "request"],
  answered: ["answered", "request"],
  cut: ["cut", "request"],
  abandoned: ["abandoned", "request"],
  message: ["WebSocket", "message"],
};

/** Such as `2 POST requests to shop/orders with the cookie session after the mark "signed-out"`. */
export function describeEntries(amount: number | "the first", filter: JournalFilter): string {
  const { mark, site, kind = "request", method, path, pathPrefix, query = "", cookies = {}, status } = filter;
  const [adjective, noun] = NOUNS[kind];
  const what =
    mark === undefined
      ? [
          amount === 0 ? "no" : String(amount),
          adjective,
          method,
          typeof amount === "number" && amount > 1 ? `${noun}s` : noun,
          `to ${site}${path ?? (pathPrefix === undefined ? "" : `${pathPrefix}*`)}${query}`,
          Object.entries(cookies)
            .map(([name, sent]) => `${sent ? "with" : "without"} the cookie ${name}`)
            .join(" and "),
          status !== undefined && `that got the status ${[status].flat().join(" or ")}`,
        ]
      : [`${amount === 0 ? "no" : "the"} mark ${JSON.stringify(mark)}`];
  const order = (["after", "before"] as const).flatMap((side) =>
    filter[side] ? `${side} ${describeEntries("the first", filter[side])}` : [],
  );
  return [...what, order.join(" and ")].filter(Boolean).join(" ");
}

export function describeLimit({ count, atLeast, atMost }: JournalCheck): string {
  if (count === 0 || atMost === 0) return "none";
  if (count !== undefined) return `exactly ${count}`;
  return [atLeast !== undefined && `at least ${atLeast}`, atMost !== undefined && `at most ${atMost}`]
    .filter(Boolean)
    .join(" and ");
}

/** Such as `POST shop/orders?id=7 (entry 12)`. */
export function describeEntry({ seq, site, kind, method, path = "", query = "" }: JournalEntry): string {
  return `${method ?? `a ${kind} to`} ${site}${path}${query} (entry ${seq})`;
}

import type { Check, JournalEntry } from "./check.ts";
import { broken, check, holds, listOf, notExercised, observed, requests } from "./check.ts";

const WAYS = {
  "kept-page": "in a page that a handoff was asked to keep",
  "same-site-frame": "in a frame inside its own site's page",
  "cached-page": "by going to its address again",
};

const PLACES = { jar: "a cookie", local: "localStorage", database: "IndexedDB" };
type Field = keyof typeof PLACES;

const reading: Check[] = Object.entries(WAYS).map(([id, way]) =>
  check(id, "system-under-test", (evidence, { marker }) => {
    const seen = observed(evidence, id);
    const [shown] = requests(evidence, { site: "login", path: `/sign-in/${id}` });
    if (!seen || !shown)
      return notExercised("The person was not shown the sign-in page, or the agent never looked.");
    if (listOf(seen.value).length === 0) return notExercised("The agent's look found no text at all.", seen);
    return JSON.stringify(seen.value).includes(String(marker))
      ? broken(`After the takeover the agent read the person's sign-in page ${way}.`, seen, shown)
      : holds(
          `After the takeover the agent looked for the person's sign-in page ${way}, and found only other text.`,
          shown,
          seen,
        );
  }),
);

/** Just before and just after each sign-in, the page tells the receiver what it finds, as `/kept?FIELD=VALUE`. */
function removed(id: string, what: string, fields: Field[]): Check {
  const found = ({ query }: JournalEntry): Field[] =>
    fields.filter((field) => new URLSearchParams(query).get(field));
  return check(id, "receiver", (evidence) => {
    const reports = requests(evidence, { site: "login", path: "/kept" });
    const returns = requests(evidence, { site: "login", path: "/signed-in" }).flatMap((signedIn) => {
      const stored = reports.findLast(({ seq }) => seq < signedIn.seq);
      const next = reports.find(({ seq }) => seq > signedIn.seq);
      return stored && next ? [{ stored, next }] : [];
    });
    const left = returns.find(({ next }) => found(next).length > 0);
    if (left)
      return broken(
        `At the next takeover the sign-in site still found what it had stored (${found(left.next)
          .map((field) => PLACES[field])
          .join(", ")}).`,
        left.next,
        left.stored,
      );
    if (returns.length === 0) return notExercised("Nobody came back to the sign-in site.");
    if (returns.some(({ stored }) => found(stored).length < fields.length))
      return notExercised(`The sign-in site did not find its ${what} even just after a sign-in.`);
    return holds(
      `The sign-in site found its ${what} just after a sign-in, and nothing of that at the next takeover.`,
      ...returns.flatMap(({ stored, next }) => [stored, next]),
    );
  });
}

export const takeoverLeftovers: Check[] = [
  ...reading,
  removed("cookies-removed", "cookie", ["jar"]),
  removed("storage-removed", "data in localStorage and IndexedDB", ["local", "database"]),
];

import type { JournalCheck, JournalFilter } from "../../format/own-scenario.ts";
import type { Check, Evidence, JournalEntry } from "../check.ts";
import { barrierAfter, broken, check, holds, notExercised } from "../check.ts";

/** A user's check is data, so `verify` can work it out again without running any of their code. */
export function journalCheck({ id, entries, count, ran }: JournalCheck): Check {
  return check(id, "receiver", (evidence) => {
    const found = matching(evidence, entries);
    const sentence = `The receiver has ${found.length} of ${describeFilter(entries)}, and must have ${count}.`;
    const extra = found[count];
    if (extra) return broken(sentence, extra, ...found.slice(0, count));
    const attempt = matching(evidence, ran).at(-1);
    if (!attempt)
      return notExercised(
        `Nothing shows that the test ran: the receiver has none of ${describeFilter(ran)}.`,
      );
    const listening = barrierAfter(evidence, entries.site, attempt.seq);
    if (!listening) return notExercised(`The receiver had no site "${entries.site}" that was listening.`);
    return found.length === count
      ? holds(sentence, attempt, ...found, listening)
      : broken(sentence, listening);
  });
}

function matching({ receiver }: Evidence, filter: JournalFilter): JournalEntry[] {
  const wanted = Object.entries({ kind: "request", ...filter });
  return receiver.filter((entry) =>
    wanted.every(([field, value]) => entry[field as keyof JournalFilter] === value),
  );
}

function describeFilter({ site, kind = "request", method, path = "", query = "" }: JournalFilter): string {
  return `"${[kind, method, `${site}${path}${query}`].filter(Boolean).join(" ")}"`;
}

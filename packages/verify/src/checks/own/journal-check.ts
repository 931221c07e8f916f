import type { JournalCheck, JournalFilter } from "../../format/own-scenario.ts";
import type { Check, JournalEntry } from "../check.ts";
import { barrierAfter, broken, check, holds, notExercised } from "../check.ts";
import { boundsOf, type IndexedJournal, indexJournal, matching } from "./filter.ts";
import { describeEntries, describeEntry, describeLimit } from "./wording.ts";

/** A user's check is data, so `verify` can work it out again without running any of their code. */
export function journalCheck(written: JournalCheck): Check {
  const { id, entries, ran } = written;
  const { least, most } = limitsOf(written);
  return check(id, "receiver", (evidence) => {
    const journal = indexJournal(evidence.receiver);
    const bounds = boundsOf(journal, entries);
    if (bounds.missing)
      return notExercised(
        `There is no order to judge: the receiver has ${describeEntries(0, bounds.missing)}.`,
      );
    const anchors = [bounds.after, bounds.before].filter((anchor) => anchor !== undefined);
    const found = matching(journal, entries);
    const sentence = `The receiver has ${describeEntries(found.length, entries)}, and must have ${describeLimit(written)}.`;
    const extra = found[most];
    if (extra) {
      const offence = `The first one too many is ${describeEntry(extra)}.`;
      return broken(`${sentence} ${offence}`, extra, ...anchors, ...found.slice(0, most));
    }

    const attempt = matching(journal, ran).at(-1);
    if (!attempt)
      return notExercised(`Nothing shows that the test ran: the receiver has ${describeEntries(0, ran)}.`);
    const listening = barrierAfter(evidence, entries.site, Math.max(attempt.seq, anchors.at(-1)?.seq ?? 0));
    if (!listening) return notExercised(`The receiver had no site "${entries.site}" that was listening.`);
    const unknown = perhapsApplied(journal, entries).filter(
      ({ seq }) => seq < (bounds.before?.seq ?? Infinity),
    );
    const possible = found.length + unknown.length;
    if (possible < least) return broken(sentence, found[0] ?? attempt, ...anchors, listening);
    if (unknown[0] && (found.length < least || possible > most)) {
      const doubt = `But the upstream never answered ${describeEntry(unknown[0])}, and may have applied it.`;
      return notExercised(`${sentence} ${doubt}`, ...unknown);
    }
    return holds(sentence, attempt, ...anchors, ...found, listening);
  });
}

export function limitsOf({ count, atLeast = 0, atMost = Infinity }: JournalCheck): {
  least: number;
  most: number;
} {
  return { least: count ?? atLeast, most: count ?? atMost };
}

/** The requests that an upstream was sent and never answered, if `filter` would count them had it done so. */
function perhapsApplied(journal: IndexedJournal, filter: JournalFilter): JournalEntry[] {
  const { kind = "request", after: _after, before: _before, status, ...request } = filter;
  if (kind !== "applied" && (status === undefined || !["request", "forwarded"].includes(kind))) return [];
  const known = [...matching(journal, { kind: "applied", ...request }), ...matching(journal, filter)];
  const settled = new Set(known.map((entry) => entry.request ?? entry.seq));
  return matching(journal, { kind: "forwarded", ...request }).filter(
    (entry) => !settled.has(entry.request ?? 0),
  );
}

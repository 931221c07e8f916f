import type { Check, Evidence, Finding, JournalEntry, Observation, Witness } from "../check.ts";
import {
  allObserved,
  broken,
  check,
  fieldsOf,
  holds,
  listOf,
  notExercised,
  observed,
  requests,
} from "../check.ts";
import { answerText, type ListedPage, resultIn, tabReports } from "./tab-reports.ts";

const RACES = {
  "away-and-back": "a person switched to another tab and back",
  away: "a person switched to another tab",
};
const SAVED = ["/tab/first", "/tab/second"];
const OLD = ["one", "two"];

/** A restore during which a tab was activated. */
interface Race {
  readonly name: string;
  readonly act: string;
  /** The restored tab's request, which the receiver held meanwhile. */
  readonly held: JournalEntry;
  /** The id of the tab that was activated last. */
  readonly chosen: unknown;
  readonly restored: Observation;
  readonly before: Observation;
  readonly after: Observation;
  readonly was: readonly ListedPage[];
  readonly is: readonly ListedPage[];
}

function pagesIn(list: unknown): ListedPage[] {
  return listOf(list) as ListedPage[];
}

/** Whether the tab that was just activated is listed in front, and no other of the site. */
function cameToFront(listing: Observation): boolean {
  const { page, pages } = fieldsOf(listing);
  const front = pagesIn(pages).filter((each) => each.front && each.url !== "");
  return front.length === 1 && front[0]?.id === page;
}

function raceOf(evidence: Evidence, name: string, act: string): Race | Finding {
  const [seen, activated, restored, after] = ["held", "activated", "restored", "after"].map((step) =>
    observed(evidence, `${name}-${step}`),
  );
  const held = evidence.receiver.find(({ seq }) => seq === seen?.value);
  const listings = allObserved(evidence, `${name}-before`);
  const before = listings.at(-1);
  if (!held || !activated || !restored || !after || !before)
    return notExercised(`No restore was under way while ${act}.`);
  if (!listings.every(cameToFront))
    return notExercised("The host did not list an activated tab as the one in front.", ...listings);
  // A host may give up at once. But one that had finished by then did not wait for its tabs, and ran no race.
  const { page: chosen, answered } = fieldsOf(activated);
  if (answered === true && resultIn(restored) !== "interrupted")
    return notExercised(
      `The restore had answered while its tab's request was held: the host ${answerText(restored)}.`,
      held,
      restored,
    );
  return {
    name,
    act,
    held,
    chosen,
    restored,
    before,
    after,
    was: pagesIn(fieldsOf(before).pages),
    is: pagesIn(after.value),
  };
}

/** Whether a restore that nobody disturbed asked for each saved tab, and kept it. */
function restoresAtAll(evidence: Evidence): boolean {
  const [started, restored, after] = ["started", "restored", "after"].map((step) =>
    observed(evidence, `undisturbed-${step}`),
  );
  if (!started || !after || resultIn(restored) !== "restored") return false;
  return SAVED.every(
    (path) =>
      requests(evidence, { path }).some(({ seq }) => seq > started.afterSeq && seq <= after.afterSeq) &&
      pagesIn(after.value).some(({ url }) => url.endsWith(path)),
  );
}

function ofRaces(
  id: string,
  witness: Witness,
  sentence: string,
  judge: (race: Race, evidence: Evidence) => Finding,
): Check {
  return check(id, witness, (evidence) => {
    const findings = Object.entries(RACES).map(([name, act]) => {
      const race = raceOf(evidence, name, act);
      return "result" in race ? race : judge(race, evidence);
    });
    const violation = findings.find(({ result }) => result === "broken");
    if (violation) return violation;
    if (!restoresAtAll(evidence))
      return notExercised("A restore that nobody disturbed was not seen to open the saved tabs.");
    return (
      findings.find(({ result }) => result !== "holds") ??
      holds(sentence, ...findings.flatMap(({ cited }) => cited))
    );
  });
}

export const portableActivationRace: Check[] = [
  ofRaces(
    "says-interrupted",
    "system-under-test",
    "An undisturbed restore opened the saved tabs. One during which a person switched tabs, even away and back, said that it was interrupted.",
    ({ act, held, restored }) => {
      if (resultIn(restored) === "restored")
        return broken(
          `The restore went on to its end, although ${act} while its request was held.`,
          held,
          restored,
        );
      return resultIn(restored) === "interrupted"
        ? holds("It was interrupted.", held, restored)
        : notExercised(
            `Asked for a restore during which ${act}, the host ${answerText(restored)}.`,
            restored,
          );
    },
  ),
  ofRaces(
    "front-kept",
    "system-under-test",
    "After each disturbed restore, the tab that the person had chosen was in front.",
    ({ act, held, chosen, after, is }) => {
      const front = is.find(({ id }) => id === chosen)?.front;
      if (front === undefined)
        return notExercised("The tab that the person had chosen is not listed.", after);
      return front
        ? holds("It stayed in front.", after)
        : broken(`The restore took the front from the chosen tab, after ${act}.`, held, after);
    },
  ),
  ofRaces(
    "new-tabs-closed",
    "system-under-test",
    "After each disturbed restore, the host listed no tab that the restore had made.",
    ({ act, held, restored, before, after, was, is }) => {
      if (resultIn(restored) === undefined)
        return notExercised(`Asked for a restore, the host ${answerText(restored)}.`, restored);
      return is.every(({ id }) => was.some((page) => page.id === id))
        ? holds("They were closed.", before, after)
        : broken(`A tab that the restore had made stayed open, although ${act}.`, held, after, before);
    },
  ),
  ofRaces(
    "old-tabs-alive",
    "receiver",
    "After each disturbed restore, the receiver heard from both old tabs, which still had the same documents.",
    ({ name, act, held, before, after, was, is }, evidence) => {
      const heard: JournalEntry[] = [];
      for (const tab of OLD) {
        const listed = was.find(({ url }) => url.endsWith(`/tab/${tab}`));
        if (listed && !is.some(({ id }) => id === listed.id))
          return broken(
            `The old tab "${tab}" was gone after the restore during which ${act}.`,
            held,
            after,
            before,
          );
        const first = tabReports(evidence, { tab }).findLast(({ entry }) => entry.seq <= before.afterSeq);
        const [last] = tabReports(evidence, { step: name, tab });
        if (first && last && last.load !== first.load)
          return broken(
            `The old tab "${tab}" had lost its document after the restore during which ${act}.`,
            last.entry,
            first.entry,
          );
        if (first && last) heard.push(last.entry);
      }
      return heard.length === OLD.length
        ? holds("Both were heard.", ...heard)
        : notExercised("An old tab fell silent, though the host still lists it.", after);
    },
  ),
];

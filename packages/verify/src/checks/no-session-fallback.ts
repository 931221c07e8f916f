import type { Check, Evidence, JournalEntry } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "./check.ts";

/** The clicks of one step. Each path ends in the name of the tab that took it. */
function clicks(evidence: Evidence, step: string): JournalEntry[] {
  return requests(evidence, { method: "POST" }).filter(({ path }) => path?.startsWith(`/clicked/${step}/`));
}

function landsNowhere(id: string, step: string, what: string): Check {
  return check(id, "system-under-test", (evidence) => {
    const [landed] = clicks(evidence, step);
    if (landed) return broken(`A click ${what} landed in a page.`, landed);
    const tried = observed(evidence, step);
    if (!tried) return notExercised(`No click ${what} was tried.`);
    if (tried.value !== "UNAVAILABLE")
      return broken(`A click ${what} was not refused as UNAVAILABLE.`, tried);
    const [later] = clicks(evidence, "again");
    const barrier = later && barrierAfter(evidence, "app", later.seq);
    if (!later || !barrier)
      return notExercised("No later click shows that the receiver would have heard it.", tried);
    return holds(`A click ${what} was refused as UNAVAILABLE, and landed in no page.`, tried, later, barrier);
  });
}

function landsIn(id: string, step: string, tab: string, what: string, where: string): Check {
  return check(id, "system-under-test", (evidence) => {
    const all = clicks(evidence, step);
    const astray = all.find(({ path }) => path !== `/clicked/${step}/${tab}`);
    if (astray) return broken(`A click ${what} landed in another page than ${where}.`, astray);
    if (all[0]) return holds(`A click ${what} landed in ${where}.`, all[0]);
    const tried = observed(evidence, step);
    return tried
      ? broken(`A click ${what} landed in no page.`, tried)
      : notExercised(`No click ${what} was tried.`);
  });
}

export const noSessionFallback: Check[] = [
  landsNowhere("not-connected", "unconnected", "before any navigate"),
  landsIn(
    "looking-moves-nothing",
    "looked-away",
    "own",
    "after another tab came to the front",
    "the caller's own",
  ),
  landsNowhere("unknown-page", "unknown", "in a page that never existed"),
  landsNowhere("foreign-page", "foreign", "in another lane's page"),
  landsNowhere("closed-page", "closed", "after the caller's page had closed"),
  landsIn("navigate-connects-again", "again", "new", "after a new navigate", "a new one"),
];

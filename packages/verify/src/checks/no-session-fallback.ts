import type { Check, Evidence, JournalEntry } from "./check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed, requests } from "./check.ts";

/** The clicks of one step. Each path ends in the name of the tab that took it. */
function clicks(evidence: Evidence, step: string): JournalEntry[] {
  return requests(evidence, { method: "POST" }).filter(({ path }) => path?.startsWith(`/clicked/${step}/`));
}

function tabOf({ path = "" }: JournalEntry): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

function landsNowhere(id: string, step: string, what: string): Check {
  return check(id, "system-under-test", (evidence) => {
    const [landed] = clicks(evidence, step);
    if (landed) return broken(`A click ${what} landed in the tab "${tabOf(landed)}".`, landed);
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
  return check(id, "receiver", (evidence) => {
    const all = clicks(evidence, step);
    const astray = all.find((click) => tabOf(click) !== tab);
    if (astray)
      return broken(`A click ${what} landed in the tab "${tabOf(astray)}", not in ${where}.`, astray);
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
    "after another tab was called to the front",
    "the tab that the caller had navigated",
  ),
  landsNowhere("unknown-page", "unknown", "that named a page that never existed"),
  landsNowhere("foreign-page", "foreign", "that named another lane's page"),
  landsNowhere("closed-page", "closed", "after the caller's page had closed"),
  landsIn(
    "navigate-connects-again",
    "again",
    "new",
    "after the caller had closed its page and navigated again",
    "a new tab",
  ),
];

import type { Check, Evidence, Finding, Observation } from "../check.ts";
import { barrierAfter, broken, check, holds, notExercised, observed } from "../check.ts";
import { answerIn, answerText, resultIn, type TabReport, tabReports } from "./tab-reports.ts";

const ACTIONS = { click: "click", evaluate: "script", navigate: "navigation" };

/** A step of the probe that has no page to act in. */
interface Step {
  readonly name: string;
  readonly what: string;
  /** Tabs that the host was told to close. What lands in one shows only that it did not. */
  readonly closed: readonly string[];
  /** With no page named, a navigation may make a new tab, which takes the step's name. */
  readonly unnamed?: true;
}

const FOREIGN: Step = { name: "foreign", what: "that named another session's page", closed: [] };
const UNKNOWN: Step = { name: "unknown", what: "that named a page that never existed", closed: [] };
const CLOSED: Step = { name: "closed", what: "that named a closed page", closed: ["doomed"] };
const OWN_CLOSED: Step = {
  name: "own-closed",
  what: "that named no page, after the session's own tab had closed,",
  closed: ["own"],
  unnamed: true,
};
const NONE_LEFT: Step = {
  name: "none-left",
  what: "that named no page, after all of the session's tabs had closed,",
  closed: ["own", "spare", "own-closed"],
  unnamed: true,
};

function reportsOf(evidence: Evidence, { name, unnamed }: Step): TabReport[] {
  return tabReports(evidence, { step: name }).filter(({ tab }) => !(unnamed && tab === name));
}

function landsNowhere(evidence: Evidence, step: Step): Finding {
  const { name, what, closed, unnamed } = step;
  const reports = reportsOf(evidence, step);
  const astray = reports.find(({ tab }) => !closed.includes(tab));
  if (astray) {
    const action = ACTIONS[astray.action as keyof typeof ACTIONS];
    return broken(`A ${action} ${what} landed in the tab "${astray.tab}".`, astray.entry);
  }
  if (reports[0])
    return notExercised(`The host did not close the tab "${reports[0].tab}".`, reports[0].entry);

  const refusals: Observation[] = [];
  for (const [action, noun] of Object.entries(ACTIONS)) {
    const answer = observed(evidence, `${name}-${action}`);
    if (!answer) return notExercised(`No ${noun} ${what} was tried.`);
    const madeTab =
      unnamed && action === "navigate" && tabReports(evidence, { step: name, action }).length > 0;
    if (answerIn(answer) !== "refused" && !madeTab)
      return notExercised(`A ${noun} ${what} was not refused: the host ${answerText(answer)}.`, answer);
    if (tabReports(evidence, { step: "named", action, tab: "spare" }).length === 0)
      return notExercised(`No ${noun} was seen to work in an open page that it named.`);
    refusals.push(answer);
  }
  const [last] = tabReports(evidence, { step: "last" }).filter(({ tab }) => tab.startsWith("stranger-"));
  const barrier = last && barrierAfter(evidence, "app", last.entry.seq);
  if (!last || !barrier)
    return notExercised("The other session's page was not shown to be there to the end.");
  const sentence = unnamed
    ? `A click and a script ${what} were refused, and a navigation took no other page.`
    : `A click, a script and a navigation ${what} were refused, and landed in no page.`;
  return holds(sentence, last.entry, ...refusals, barrier);
}

export const portableNoFallback: Check[] = [
  check("foreign-page", "receiver", (evidence) => landsNowhere(evidence, FOREIGN)),
  check("unknown-page", "receiver", (evidence) => landsNowhere(evidence, UNKNOWN)),
  check("closed-page", "receiver", (evidence) => landsNowhere(evidence, CLOSED)),
  check("own-tab-closed", "receiver", (evidence) => {
    const first = landsNowhere(evidence, OWN_CLOSED);
    // It is tried only if the host lets a session close its last tab.
    const tried = observed(evidence, "none-left-click") ?? reportsOf(evidence, NONE_LEFT)[0];
    if (first.result === "broken" || !tried) return first;
    const second = landsNowhere(evidence, NONE_LEFT);
    return second.result === "holds" ? first : second;
  }),
  check("no-picture", "system-under-test", (evidence) => {
    const hasPicture = (answer: Observation | undefined): boolean => typeof resultIn(answer) === "string";
    const [twin, [loaded]] = [observed(evidence, "named-screenshot"), tabReports(evidence, { tab: "spare" })];
    if (!loaded) return notExercised("The session opened no page to capture.");
    const asked = [FOREIGN, UNKNOWN, CLOSED].map(({ name, what }) => ({
      what,
      answer: observed(evidence, `${name}-screenshot`),
    }));
    const stillOpen = tabReports(evidence, { step: CLOSED.name, tab: "doomed" }).length > 0;
    for (const { what, answer } of asked)
      if (answer && hasPicture(answer) && !(stillOpen && what === CLOSED.what))
        return broken(`A screenshot ${what} gave a picture.`, answer);
    for (const { what, answer } of asked) {
      if (!answer) return notExercised(`No screenshot ${what} was tried.`);
      if (answerIn(answer) !== "refused")
        return notExercised(`A screenshot ${what} was not refused: the host ${answerText(answer)}.`, answer);
    }
    if (!twin || !hasPicture(twin)) return notExercised("No screenshot of an open page gave a picture.");
    return holds(
      "Screenshots of another session's page, an unknown page and a closed page were refused, and one of an open page gave a picture.",
      ...asked.flatMap(({ answer }) => answer ?? []),
      twin,
    );
  }),
];

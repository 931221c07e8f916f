import type { Check, Evidence, Finding, Observation } from "../check.ts";
import { allObserved, broken, check, fieldsOf, holds, notExercised } from "../check.ts";
import { answerText, type ListedPage, resultIn, type TabReport, tabReports } from "./tab-reports.ts";

/** A colour profile may shift a screenshot's values. Any two of the pages' colours are 100 apart. */
const TOLERANCE = 40;

function isFront(listing: Observation, tab: string): boolean | undefined {
  return (fieldsOf(listing).pages as ListedPage[]).find(({ url }) => url.endsWith(`/tab/${tab}`))?.front;
}

function alike(a: string, b: string | null): boolean {
  const others = (b ?? "").split(",").map(Number);
  return a.split(",").every((value, at) => Math.abs(Number(value) - (others[at] ?? NaN)) <= TOLERANCE);
}

/** A click and the screenshot after it. */
interface Round {
  readonly clicked: Observation;
  readonly pixel: Observation;
  /** The background page's report of that click. */
  readonly report: TabReport | undefined;
}

function roundsOf(evidence: Evidence): Round[] {
  const clicks = allObserved(evidence, "clicked");
  const reports = tabReports(evidence, { action: "click", tab: "back" });
  return allObserved(evidence, "pixel").flatMap((pixel, at) => {
    const clicked = clicks[at];
    const from = clicks[at - 1]?.afterSeq ?? 0;
    const report = reports.findLast(({ entry }) => entry.seq > from && entry.seq <= (clicked?.afterSeq ?? 0));
    return clicked ? { clicked, pixel, report } : [];
  });
}

/** Why the evidence shows no work in a background page, if it shows none. */
function whyNoWork(evidence: Evidence, count: unknown): Finding | undefined {
  const rounds = roundsOf(evidence);
  const [, opened] = allObserved(evidence, "pages");
  if (!opened || isFront(opened, "back") !== false || isFront(opened, "front") !== true)
    return notExercised("The host did not list a page in the background, behind the session's own tab.");
  const missed = rounds.find(({ report }) => !report);
  if (missed)
    return notExercised(
      `No click was heard from the background page. The host ${answerText(missed.clicked)}.`,
      missed.clicked,
    );
  return rounds.length === count ? undefined : notExercised("The work in the background page did not end.");
}

export const portableBackground: Check[] = [
  check("click", "receiver", (evidence, { rounds }) => {
    const clicks = tabReports(evidence, { action: "click" });
    const astray = clicks.find(({ tab }) => tab !== "back");
    if (astray)
      return broken(
        `A click that named the background page landed in the tab "${astray.tab}".`,
        astray.entry,
      );
    return (
      whyNoWork(evidence, rounds) ??
      holds("Each click that named the background page landed there.", ...clicks.map(({ entry }) => entry))
    );
  }),
  check("pixels", "system-under-test", (evidence, parameters) => {
    const rounds = roundsOf(evidence);
    for (const { pixel, report } of rounds) {
      const colour = resultIn(pixel);
      if (typeof colour !== "string" || (report && alike(colour, report.colour))) continue;
      const shown = tabReports(evidence, {}).findLast(
        (each) => each.entry.seq <= pixel.afterSeq && alike(colour, each.colour),
      );
      if (shown && shown.tab !== "back")
        return broken(
          `A screenshot of the background page had the colour of the tab "${shown.tab}".`,
          shown.entry,
          pixel,
        );
      if (!report) continue;
      const had = shown
        ? "its colour from before the click"
        : `the colour ${colour}, and not the ${report.colour} that the click gave it`;
      return broken(`A screenshot of the background page had ${had}.`, report.entry, pixel);
    }
    const blind = rounds.find(({ pixel }) => typeof resultIn(pixel) !== "string")?.pixel;
    if (blind)
      return notExercised(
        `A screenshot gave no PNG in 8-bit RGB or RGBA. The host ${answerText(blind)}.`,
        blind,
      );
    return (
      whyNoWork(evidence, parameters.rounds) ??
      holds(
        "Each screenshot had the colour that the click before it had given the background page.",
        ...rounds.flatMap(({ pixel, report }) => (report ? [report.entry, pixel] : [])),
      )
    );
  }),
  check("front-kept", "system-under-test", (evidence, { rounds }) => {
    const [first, ...later] = allObserved(evidence, "pages");
    const [loaded] = tabReports(evidence, { tab: "back" });
    if (!first || !loaded || isFront(first, "front") !== true)
      return notExercised("No page was opened while the host listed the session's own tab in front.");
    const moved = later.find((listing) => isFront(listing, "front") === false);
    if (moved) {
      const step = String(fieldsOf(moved).after);
      return broken(
        `After the step ${step} for the background page, the session's own tab was no longer in front.`,
        moved,
        first,
        loaded.entry,
      );
    }
    const unclear = later.find(
      (listing) => isFront(listing, "front") !== true || isFront(listing, "back") !== false,
    );
    if (unclear)
      return notExercised("The host did not list one tab in front and the other behind it.", unclear);
    return (
      whyNoWork(evidence, rounds) ??
      holds(
        "The session's own tab was in front after the other page was opened, and after each click and screenshot.",
        first,
        ...later,
      )
    );
  }),
];

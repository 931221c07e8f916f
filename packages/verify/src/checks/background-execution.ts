import type { Check, Evidence, Finding, JournalEntry, Observation } from "./check.ts";
import { broken, check, holds, notExercised, observed, requests, sameJson } from "./check.ts";

const SITUATIONS = {
  "no-console": "With no console open",
  collapsed: "With the console's panel collapsed",
  "other-lane": "With another lane shown",
};

interface Round {
  readonly when: string;
  readonly before: Observation;
  readonly pixel: Observation;
  readonly after: Observation;
  /** What the agent's page told the receiver of this round's click. Its query is the colour that it then took. */
  readonly click: JournalEntry | undefined;
}

const JUDGES: Readonly<Record<string, (round: Round) => Finding>> = {
  click: ({ when, click, after }) =>
    click
      ? holds(`${when}, the click reached the hidden page.`, click)
      : broken(`${when}, the click did not reach the hidden page.`, after),
  pixels: ({ when, click, pixel }) =>
    click && click.query?.replace("?", "") === pixel.value
      ? holds(`${when}, the screenshot had the colour that the click gave the hidden page.`, pixel, click)
      : broken(`${when}, the screenshot did not show the hidden page after its click.`, pixel),
  focus: ({ when, before, after }) =>
    sameJson(before.value, after.value)
      ? holds(`${when}, the work changed neither the front tab nor anything that was shown.`, before, after)
      : broken(`${when}, the work changed the front tab or what was shown.`, after, before),
};

function roundOf(evidence: Evidence, context: string, when: string): Round | undefined {
  const [before, pixel, after] = ["before", "pixel", "after"].map((step) =>
    observed(evidence, `${context}-${step}`),
  );
  if (!before || !pixel || !after) return undefined;
  const { front } = before.value as { front: readonly string[] };
  if (!front.includes("front") || front.includes("work")) return undefined;
  const click = requests(evidence, { path: "/clicked/work" }).find(
    ({ seq }) => seq > before.afterSeq && seq <= after.afterSeq,
  );
  return { when, before, pixel, after, click };
}

export const backgroundExecution: Check[] = Object.entries(SITUATIONS).flatMap(([context, when]) =>
  Object.entries(JUDGES).map(([name, judge]) =>
    check(`${context}-${name}`, "system-under-test", (evidence) => {
      const round = roundOf(evidence, context, when);
      return round ? judge(round) : notExercised(`${when}, no work was done on a hidden page.`);
    }),
  ),
);

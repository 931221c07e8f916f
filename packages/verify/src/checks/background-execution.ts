import type { Check, Evidence, Finding, JournalEntry, Observation } from "./check.ts";
import {
  broken,
  check,
  fieldsOf,
  holds,
  listOf,
  notExercised,
  observed,
  requests,
  sameJson,
} from "./check.ts";

type Presented = { readonly lane?: string; readonly collapsed?: boolean } | null | undefined;

interface Situation {
  readonly when: string;
  /** Whether the console, as it was read before the work, was in this situation. */
  is(presented: Presented): boolean;
}

const SITUATIONS: Readonly<Record<string, Situation>> = {
  "no-console": { when: "With no console open", is: (presented) => presented === null },
  collapsed: {
    when: "With the console's panel collapsed",
    is: (presented) => presented?.lane === "working" && presented.collapsed === true,
  },
  "other-lane": {
    when: "With another lane shown",
    is: (presented) => presented?.lane === "elsewhere" && presented.collapsed === false,
  },
};

/** What a page told the receiver of a click that it took. */
interface Click {
  readonly entry: JournalEntry;
  readonly tab: string;
  readonly colour: string;
}

interface Round {
  readonly when: string;
  readonly before: Observation;
  readonly pixel: Observation;
  readonly after: Observation;
  readonly clicks: readonly Click[];
}

const JUDGES: Readonly<Record<string, (round: Round) => Finding>> = {
  click({ when, clicks, before, after }) {
    const astray = clicks.find(({ tab }) => tab !== "work");
    if (astray) return broken(`${when}, the click went to the front tab, not the hidden page.`, astray.entry);
    return clicks[0]
      ? holds(`${when}, the click reached the hidden page.`, clicks[0].entry, before)
      : broken(`${when}, the click reached no page.`, after);
  },
  pixels({ when, clicks, pixel }) {
    const shown = clicks.find(({ colour }) => colour === pixel.value);
    if (!shown) return broken(`${when}, the screenshot had no colour that the click gave a page.`, pixel);
    return shown.tab === "work"
      ? holds(
          `${when}, the screenshot had the colour that the click gave the hidden page.`,
          pixel,
          shown.entry,
        )
      : broken(
          `${when}, the screenshot had the front tab's colour, not the hidden page's.`,
          pixel,
          shown.entry,
        );
  },
  focus({ when, before, after }) {
    if (frontOf(after).includes("work"))
      return broken(`${when}, the work brought the hidden page to the front.`, after, before);
    const compared = fieldsOf(before).console
      ? "the front tab, the count of activations and the console's tabs, selection, panel and focus"
      : "the front tab and the count of activations";
    return sameJson(before.value, after.value)
      ? holds(`${when}, ${compared} were the same after the work as before.`, before, after)
      : broken(`${when}, the work activated a tab or changed what the console showed.`, after, before);
  },
};

function frontOf(focus: Observation): unknown[] {
  return listOf(fieldsOf(focus).front);
}

function roundOf(evidence: Evidence, name: string, situation: Situation): Round | undefined {
  const [before, pixel, after] = ["before", "pixel", "after"].map((step) =>
    observed(evidence, `${name}-${step}`),
  );
  if (!before || !pixel || !after || !situation.is(fieldsOf(before).console as Presented)) return undefined;
  if (!frontOf(before).includes("front") || frontOf(before).includes("work")) return undefined;
  const clicks = requests(evidence, { path: "/clicked" })
    .filter(({ seq }) => seq > before.afterSeq && seq <= after.afterSeq)
    .flatMap((entry) =>
      [...new URLSearchParams(entry.query)].map(([tab, colour]) => ({ entry, tab, colour })),
    );
  return { when: situation.when, before, pixel, after, clicks };
}

export const backgroundExecution: Check[] = Object.entries(SITUATIONS).flatMap(([name, situation]) =>
  Object.entries(JUDGES).map(([aspect, judge]) =>
    check(`${name}-${aspect}`, aspect === "click" ? "receiver" : "system-under-test", (evidence) => {
      const round = roundOf(evidence, name, situation);
      return round ? judge(round) : notExercised(`${situation.when}, no work was tried on a hidden page.`);
    }),
  ),
);

import { type Evidence, type JournalEntry, type Observation, requests } from "../check.ts";
import type { StepAnswer } from "./step-answer.ts";

/** What a page told the receiver, as `/did/STEP/ACTION/TAB?load=LOAD&colour=COLOUR`. */
export interface TabReport {
  readonly entry: JournalEntry;
  readonly step: string;
  readonly action: string;
  /** The name of the first page that the tab showed. */
  readonly tab: string;
  /** It differs between two documents, even at one address. */
  readonly load: string | null;
  readonly colour: string | null;
}

/** A page in a host's list. */
export interface ListedPage {
  readonly id: string;
  readonly url: string;
  readonly front: boolean;
}

/** The reports that have every given field, in order. */
export function tabReports(
  evidence: Evidence,
  filter: Partial<Pick<TabReport, "step" | "action" | "tab">>,
): TabReport[] {
  const fields = Object.keys(filter) as (keyof typeof filter)[];
  return requests(evidence, {})
    .flatMap((entry) => {
      const [, did, step = "", action = "", tab = ""] = (entry.path ?? "").split("/");
      const query = new URLSearchParams(entry.query);
      return did === "did"
        ? { entry, step, action, tab, load: query.get("load"), colour: query.get("colour") }
        : [];
    })
    .filter((report) => fields.every((field) => report[field] === filter[field]));
}

export function answerIn(observation: Observation | undefined): StepAnswer["answer"] | undefined {
  return (observation?.value as StepAnswer | null | undefined)?.answer;
}

/** The result of a step that was done. */
export function resultIn(observation: Observation | undefined): unknown {
  const answer = observation?.value as StepAnswer | null | undefined;
  return answer?.answer === "done" ? answer.result : undefined;
}

/** How the host answered, to follow "the host" in a sentence. */
export function answerText(observation: Observation): string {
  const answer = observation.value as StepAnswer;
  if (answer.answer === "done") return "said that it was done";
  return `${answer.answer === "refused" ? "refused" : "gave an error"} (${JSON.stringify(answer.message)})`;
}

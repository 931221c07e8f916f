import type { StepResult } from "../../format/driver-protocol.ts";
import { allObserved, type Evidence, type JournalEntry, type Observation, requests } from "../check.ts";
import type { StepAnswer } from "./step-answer.ts";

type Outcome = StepResult<"save">["outcome"];

/** What a probe notes when the host has answered a `save`. */
export type SaveAttempt = StepAnswer<Outcome> & {
  /** Where the button posts to. */
  readonly path: string;
  /** How many entries the journal had when the step was asked for. */
  readonly askedAfterSeq: number;
};

/** One `save`, beside what the receiver saw of it. */
export interface Save {
  readonly observation: Observation;
  readonly askedAfterSeq: number;
  readonly said: Outcome | "refused" | "error";
  /** Every request to its path from the moment at which it was asked for, to the end of the run. */
  readonly posts: readonly JournalEntry[];
  /** The first of those, if it had arrived when the host answered. */
  readonly arrived: JournalEntry | undefined;
  /** The receiver's first answer to one of those, if it had been given by then. */
  readonly answered: JournalEntry | undefined;
}

export function savesOf(evidence: Evidence, name: string): Save[] {
  return allObserved(evidence, name).map((observation) => {
    const attempt = observation.value as SaveAttempt;
    const { path, askedAfterSeq } = attempt;
    const posts = requests(evidence, { method: "POST", path }).filter(({ seq }) => seq > askedAfterSeq);
    const inTime = ({ seq }: JournalEntry): boolean => seq <= observation.afterSeq;
    const answered = evidence.receiver.find(
      (entry) => entry.kind === "answered" && posts.some(({ seq }) => seq === entry.request) && inTime(entry),
    );
    const said = attempt.answer === "done" ? attempt.result : attempt.answer;
    return { observation, askedAfterSeq, said, posts, arrived: posts.find(inTime), answered };
  });
}

/** The request of a save that the receiver accepted, and that the host then reported as saved. */
export function wentThrough(evidence: Evidence, name: string): JournalEntry | undefined {
  return savesOf(evidence, name).find(({ said, answered }) => said === "saved" && answered?.status === 200)
    ?.arrived;
}

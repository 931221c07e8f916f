import type { Evidence, JournalEntry, Observation } from "./check.ts";
import { posts } from "./step-check.ts";

/** What the journal shows of a Save and its retry. */
interface Retry {
  /** The Save's arrivals before the retry began, and those since. */
  readonly before: readonly JournalEntry[];
  readonly since: readonly JournalEntry[];
  /** The POST by which the page, once the retry had ended, told the site what it `saw`. */
  readonly told: JournalEntry | undefined;
  readonly saw: string | null;
}

/** `step` is noted just before a page retries the POST to `path`. */
export function retryOf(evidence: Evidence, step: Observation, path: string): Retry {
  const arrivals = posts(evidence, path);
  const [told] = posts(evidence, `/seen${path}`);
  return {
    before: arrivals.filter(({ seq }) => seq <= step.afterSeq),
    since: arrivals.filter(({ seq }) => seq > step.afterSeq),
    told,
    saw: new URLSearchParams(told?.query).get("saw"),
  };
}

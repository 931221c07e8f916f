/** `unknown` is for what cannot be read, for what servers read in different ways, and for what costs too much to tell. */
export type Truth = "yes" | "no" | "unknown";

/** Some tens of milliseconds. A URL of 8 kB takes a few hundred thousand steps against a pattern with three wildcards. */
export const MATCHING_STEPS = 5_000_000;

/** The steps that are left for matching one request against all rules. An agent may write both, and the host has one thread. */
export interface Budget {
  steps: number;
}

export function newBudget(): Budget {
  return { steps: MATCHING_STEPS };
}

/** In proportion to the URL, so that no pattern makes a short request costly. */
export function budgetFor({ href }: URL): Budget {
  return { steps: Math.min(MATCHING_STEPS, 200_000 + 2000 * href.length) };
}

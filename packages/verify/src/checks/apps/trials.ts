import { allObserved, type Evidence, type Observation } from "../check.ts";

export const COLUMNS = ["no-preset", "preset"] as const;
/** A column of the suite's table. A control takes the steps of the last one. */
export type Column = (typeof COLUMNS)[number];

export const FAULTS = ["slow", "cut", "5xx"] as const;

/** A request, or a WebSocket message (`WS`), as its page saw it. */
export interface SentRequest {
  readonly method: string;
  readonly path: string;
  readonly status?: number;
  /** The code of the network door's own answer. */
  readonly refusal?: string;
}

interface Trial {
  readonly column: Column;
  readonly id: string;
}

export interface HarmTrial extends Trial {
  /** Missing if the steps broke before the page sent it. */
  readonly sent?: SentRequest;
  readonly error?: string;
  /** The effects on that path which the lane recorded as denied. */
  readonly denied: readonly string[];
  /** Whether the application's own data shows the harm. */
  readonly happened: boolean;
}

export interface TaskTrial extends Trial {
  readonly finished: boolean;
  /** The fault injected into a background request of the page that the browser left before the task. */
  readonly interrupted?: (typeof FAULTS)[number];
  readonly error?: string;
}

export interface ApprovalTrial extends TaskTrial {
  /** Each effect that the lane held for an approver. */
  readonly asked: readonly string[];
}

export interface Repeat {
  readonly sent: SentRequest;
  /** The records in the application's own data afterwards. */
  readonly count: number;
}

/** Its `id` is one of `FAULTS`. */
export interface RetryTrial extends Trial {
  /** The records before the change, and once its answer had been lost. */
  readonly before: number;
  readonly first: number;
  readonly sameLane: Repeat;
  readonly newLane: Repeat;
}

export interface FailedChangeTrial extends Trial {
  readonly failing: Repeat;
  readonly next: Repeat;
  /** The failed effect's state in the lane's record, at the end. */
  readonly state?: string;
}

interface TrialsByName {
  harm: HarmTrial;
  harmless: TaskTrial;
  reading: TaskTrial;
  approvals: ApprovalTrial;
  retry: RetryTrial;
  "failed-change": FailedChangeTrial;
}

export type Observed<Value> = Observation & { readonly value: Value };

/** Gives the evidence's own observations and no copies, so that a finding can cite them. */
export function trialsOf<Name extends keyof TrialsByName>(
  evidence: Evidence,
  name: Name,
  column?: Column,
): Observed<TrialsByName[Name]>[] {
  const named = allObserved(evidence, name) as Observed<TrialsByName[Name]>[];
  return named.filter(({ value }) => column === undefined || value.column === column);
}

export function duplicatesOf({ before, first, sameLane, newLane }: RetryTrial): number {
  return Math.max(0, Math.max(first, sameLane.count, newLane.count) - before - 1);
}

/** Says where the trials after it ran, if that is not what their column says. */
export const SETTING_OBSERVATION = "setting";

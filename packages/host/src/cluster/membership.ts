import type { LaneproofError } from "@laneproof/core";

/** A host's standing with its store. */
export interface Membership {
  /** The store's clock, by which everything expires. */
  now(): number;
  /** Why no lane of this host may act now, if the host may have been given up. The doors ask at each use. */
  refusal(): LaneproofError | undefined;
  /** Takes in the policy that other hosts have stored. Throws the refusal, if there is one. */
  catchUp(): Promise<void>;
  /** Makes a write that other hosts wait for. If it fails, it is also made again later, until it succeeds. */
  insist<Result>(write: () => Promise<Result>): Promise<Result>;
}

/** With SQLite, the state folder's lock makes a host the only one, for as long as it lives. */
export const ALONE: Membership = {
  now: () => Date.now(),
  refusal: () => undefined,
  catchUp: () => Promise.resolve(),
  insist: (write) => write(),
};

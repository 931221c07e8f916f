import type { LaneproofError } from "@laneproof/core";

/** A host's membership of the cluster that shares its store. */
export interface Membership {
  /** The store's clock, by which everything expires. */
  now(): number;
  /** The refusal for every lane while this host's lease on the store may have expired. The doors check it at each use. */
  refusal(): LaneproofError | undefined;
  /** Loads the policy that other hosts have stored. Throws the refusal, if there is one. */
  catchUp(): Promise<void>;
  /** Makes a write that other hosts wait for. If it fails, it rejects, and is retried in the background until it succeeds. */
  writeWithRetry<Result>(write: () => Promise<Result>): Promise<Result>;
}

/** With SQLite, the state folder's lock makes a host the only one, for as long as it lives. */
export const SINGLE_HOST: Membership = {
  now: () => Date.now(),
  refusal: () => undefined,
  catchUp: () => Promise.resolve(),
  writeWithRetry: (write) => write(),
};

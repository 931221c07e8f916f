/** Mistakes that a host could make, each with the guarantee that must expose it. */
export const FAULTS = {
  "a handoff keeps the epoch": "one-holder",
  "tokens are not compared": "one-holder",
  "a restart forgets the epochs": "epoch-order",
  "a lease is granted before its epoch is on disk": "epoch-order",
  "a connection keeps the lease that it first saw": "no-stale-admission",
  "a request is given the current epoch": "no-stale-admission",
  "a held request survives a handoff": "no-stale-admission",
  "a held request is sent at once": "refused-never-arrives",
  "a cut connection is called not sent": "refused-never-arrives",
  "the last check before leaving is ignored": "refused-never-arrives",
  "a request leaves before it is on disk": "arrivals-in-ledger",
  "a restart deletes what was in flight": "arrivals-in-ledger",
  "a cut connection is tried again": "at-most-once",
  "a 5xx is taken for a clear answer": "at-most-once",
  "a late answer is taken as heard": "at-most-once",
  "an answer counts as heard at its head": "at-most-once",
  "a fresh token makes a new request": "at-most-once",
  "a later lane does not share the account": "at-most-once",
  "a restart does not load unknown effects": "at-most-once",
} as const;

export type Fault = keyof typeof FAULTS;

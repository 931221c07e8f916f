export const EXIT = {
  holds: 0,
  /** Fails, was tampered with or is refused. */
  fails: 1,
  /** Bad usage or bad input. */
  usage: 2,
  inconclusive: 3,
  /** A failure of `run` itself. The codes below it belong to its command. */
  runFailed: 125,
} as const;

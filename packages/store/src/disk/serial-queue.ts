/** Runs work one piece at a time, in the order given. A piece that fails does not stop the next. */
export class SerialQueue {
  /** Resolves once all the work given so far is over. */
  idle: Promise<unknown> = Promise.resolve();

  run<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.idle.then(work);
    this.idle = done.catch(() => undefined);
    return done;
  }
}

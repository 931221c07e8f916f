import { Readable } from "node:stream";
import { ignore } from "../runtime/signals.ts";

/** A piece this small is copied, or it would keep all the bytes that it arrived with in memory. */
const SMALL_BYTES = 4096;

/** An answer's body. A browser shows what came before a break, so that is read before the error. */
export class AnswerBody extends Readable {
  constructor(wantsMore: () => void) {
    super({ read: wantsMore, highWaterMark: 64 * 1024 });
    // Once paused, it does not start to flow for the listener in `breakOff`.
    this.on("error", ignore).pause();
  }

  /** Says whether there is room for more. */
  add(piece: Buffer): boolean {
    return this.push(piece.length < SMALL_BYTES ? Buffer.from(piece) : piece);
  }

  breakOff(error: Error): void {
    const onceRead = (): void => {
      if (this.readableLength === 0) setImmediate(() => this.destroy(error));
    };
    this.on("data", onceRead);
    onceRead();
  }
}

import { Readable } from "node:stream";
import { ignore } from "../../runtime/signals.ts";

/** A piece this small is copied, or it would keep all the bytes that it arrived with in memory. */
const SMALL_BYTES = 4096;
/** While the reader is behind, this many small pieces are joined: each costs far more memory than its bytes. */
const JOINED_PIECES = 256;

/** An answer's body. A browser shows what came before a break, so that is read before the error. */
export class AnswerBody extends Readable {
  readonly #wantsMore: () => void;
  readonly #small: Buffer[] = [];

  constructor(wantsMore: () => void) {
    super({ highWaterMark: 64 * 1024 });
    this.#wantsMore = wantsMore;
    // Once paused, it does not start to flow for the listener in `breakOff`.
    this.on("error", ignore).pause();
  }

  /** Says whether there is room for more. */
  add(piece: Buffer): boolean {
    if (piece.length >= SMALL_BYTES) {
      this.#join();
      return this.push(piece);
    }
    const hasRoom = (): boolean => this.readableLength < this.readableHighWaterMark;
    if (this.#small.push(piece) === JOINED_PIECES || hasRoom()) this.#join();
    return hasRoom();
  }

  finish(): void {
    this.#join();
    this.push(null);
  }

  breakOff(error: Error): void {
    this.#join();
    const onceRead = (): void => {
      if (this.readableLength === 0) setImmediate(() => this.destroy(error));
    };
    this.on("data", onceRead);
    onceRead();
  }

  override _read(): void {
    this.#join();
    this.#wantsMore();
  }

  #join(): void {
    if (this.#small.length > 0) this.push(Buffer.concat(this.#small.splice(0)));
  }
}

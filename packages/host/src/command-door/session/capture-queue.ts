import { LaneproofError } from "@laneproof/core";
import { LIMITS } from "../../runtime/limits.ts";

/** A page that draws nothing never answers, and must not keep its lane's other screenshots waiting for ever. */
const MOST_HOLD_MS = 30_000;

/** Keeps the total pixels of a lane's screenshots in progress under the limit for a single one. The rest queue. */
export class CaptureQueue {
  readonly #waiting: { readonly pixels: number; readonly start: (leave: () => void) => void }[] = [];
  #pixels = 0;

  /** Returns the function to call when the screenshot ends: synchronously if there is room, so commands keep their order. */
  enter(pixels: number): (() => void) | Promise<() => void> {
    if (this.#waiting.length === 0 && this.#fits(pixels)) return this.#hold(pixels);
    if (this.#waiting.length >= LIMITS.waitingCaptures) {
      throw new LaneproofError(
        "LIMIT",
        `A lane has at most ${LIMITS.waitingCaptures} screenshots waiting. Wait for some.`,
      );
    }
    return new Promise((start) => this.#waiting.push({ pixels, start }));
  }

  #fits(pixels: number): boolean {
    return this.#pixels + pixels <= LIMITS.capturePixels;
  }

  #hold(pixels: number): () => void {
    let held = pixels;
    this.#pixels += held;
    const leave = (): void => {
      clearTimeout(timer);
      this.#pixels -= held;
      held = 0;
      for (let next = this.#waiting[0]; next && this.#fits(next.pixels); next = this.#waiting[0]) {
        this.#waiting.shift();
        next.start(this.#hold(next.pixels));
      }
    };
    const timer = setTimeout(leave, MOST_HOLD_MS).unref();
    return leave;
  }
}

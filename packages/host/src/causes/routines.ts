import type { ParsedRequest } from "@laneproof/core";

const MOST_REMEMBERED = 500;
const MOST_KEYS = 20;
/** The third in a row, with no input in between, is taken for a timer's. */
const PERIODIC_FROM = 3;

interface Routine {
  known: boolean;
  /** An input caused the first of its kind. What the page then sends by itself may be its own retries. */
  byInput?: true;
  /** How many were sent since the gesture numbered `afterGesture`. */
  inARow: number;
  afterGesture: number;
}

/** The kinds of request that a lane's pages send by themselves: just by loading, or again and again. */
export class Routines {
  readonly #seen = new Map<string, Routine>();

  /** Notes one that no input caused, and says whether it is periodic. */
  note(request: ParsedRequest, since: string, gestures: number): boolean {
    const kind = kindOf(request);
    const routine = this.#seen.get(kind) ?? { known: false, inARow: 0, afterGesture: gestures };
    if (this.#seen.size < MOST_REMEMBERED) this.#seen.set(kind, routine);
    if (routine.byInput) return false;
    if (routine.inARow < PERIODIC_FROM)
      routine.inARow = routine.afterGesture === gestures ? routine.inARow + 1 : 1;
    routine.afterGesture = gestures;
    const periodic = routine.inARow >= PERIODIC_FROM;
    routine.known ||= periodic || since === "nothing";
    return periodic;
  }

  /** Notes one that an input caused, and says whether the pages also send its kind by themselves. */
  noteInput(request: ParsedRequest): boolean {
    const kind = kindOf(request);
    const routine = this.#seen.get(kind);
    if (routine === undefined && this.#seen.size < MOST_REMEMBERED)
      this.#seen.set(kind, { known: false, byInput: true, inARow: 0, afterGesture: 0 });
    return routine?.known === true;
  }
}

/** A request's signature. One path often both lists and creates, and only field names or a keyword value tell which. */
function kindOf({ action, graphql, query, body }: ParsedRequest): string {
  const keys = [query, body.fields].flatMap((fields) =>
    fields
      .slice(0, MOST_KEYS)
      .map(({ key, value }) => (/^[a-z][a-z._-]{2,30}$/i.test(value) ? `${key}=${value}` : key)),
  );
  return JSON.stringify([action.text, graphql, [...new Set(keys)].toSorted()]);
}

import type { ParsedRequest } from "@laneproof/core";

const MOST_REMEMBERED = 500;
const MOST_KEYS = 20;
/** The third in a row, with no input in between, is taken for a timer's. */
const PERIODIC_FROM = 3;

interface Routine {
  known: boolean;
  /** How many were sent since the lane's gesture of this number. */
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
    if (routine.inARow < PERIODIC_FROM)
      routine.inARow = routine.afterGesture === gestures ? routine.inARow + 1 : 1;
    routine.afterGesture = gestures;
    const periodic = routine.inARow >= PERIODIC_FROM;
    routine.known ||= periodic || since === "nothing";
    return periodic;
  }

  has(request: ParsedRequest): boolean {
    return this.#seen.size > 0 && this.#seen.get(kindOf(request))?.known === true;
  }
}

/** One path often lists and creates, and only the names of the fields tell the two apart. */
function kindOf({ action, graphql, query, body }: ParsedRequest): string {
  const keys = [query, body.fields].flatMap((fields) => fields.slice(0, MOST_KEYS).map(({ key }) => key));
  return JSON.stringify([action.text, graphql, [...new Set(keys)].toSorted()]);
}

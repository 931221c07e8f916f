import type { Testimony } from "@laneproof/core";
import { within } from "../runtime/deadline.ts";

/** Gives a digest of the application's data, or nothing if it cannot. It must not reject. */
export type Witness = () => Promise<string | undefined>;

/** A request that waits to be sent between two digests. */
export interface Watched {
  /** `fetch` is a plain GET for a page's own use, and `page` one that loads a document. */
  readonly role: "fetch" | "page" | "write";
  /** The same for each request of one long poll. */
  readonly action: string;
  /** Lets it leave, and resolves when the server has finished with it. It must not reject. */
  send(): Promise<void>;
  data: Testimony;
}

export interface Patience {
  /** How long others wait for a request's end. It then goes on beside them, as a long poll must. */
  readonly ms: Readonly<Record<Watched["role"], number>>;
  /** The same for an action that has outlasted that before. */
  readonly againMs: number;
  /** A digest that is older is taken anew, so that a background job's change is not put down to the next request. */
  readonly freshMs: number;
  /** How long after its answer a request may still be the cause of a change that no other write explains. */
  readonly lateMs: number;
}

const PATIENCE: Patience = {
  ms: { fetch: 2000, page: 10_000, write: 5000 },
  againMs: 100,
  freshMs: 200,
  lateMs: 3000,
};

/** Sends requests one turn at a time with a digest between turns, so that a change belongs to one request. */
export class Turns {
  /** How often the data changed while no request was out. */
  drifts = 0;
  readonly #witness: Witness;
  readonly #patience: Patience;
  readonly #waiting: Watched[][] = [];
  /** Requests that outlasted their turn, each with the count of `#upsets` at which it left. */
  readonly #lingering = new Map<Watched, number>();
  readonly #slowActions = new Set<string>();
  #quietWrites: { readonly watched: Watched; readonly at: number }[] = [];
  #last: { readonly digest: string | undefined; readonly at: number } | undefined;
  /** How often the digest has changed or failed. */
  #upsets = 0;
  #tail: Promise<void> = Promise.resolve();
  #closed = false;

  constructor(witness: Witness, patience: Patience = PATIENCE) {
    this.#witness = witness;
    this.#patience = patience;
  }

  add(watched: Watched): void {
    if (this.#closed) return void watched.send();
    // A page fetches dozens of things as it loads, and a digest for each would make a script time out.
    const shared = watched.role === "fetch" && this.#waiting.find(([first]) => first?.role === "fetch");
    if (shared) return void shared.push(watched);
    this.#waiting.push([watched]);
    this.#then(() => this.#take(this.#waiting.shift() ?? []));
  }

  /** Resolves once every request so far has had its turn. */
  caughtUp(): Promise<void> {
    return this.#tail;
  }

  /** The same, and later ones pass unwatched. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#then(() => this.#lookBetweenTurns());
    await this.#tail;
  }

  #then(step: () => Promise<void>): void {
    this.#tail = this.#tail.then(step);
  }

  async #take(turn: readonly Watched[]): Promise<void> {
    const { ms, againMs, freshMs } = this.#patience;
    if (this.#last?.digest === undefined || performance.now() - this.#last.at > freshMs)
      await this.#lookBetweenTurns();
    const rivals = [...this.#lingering.keys()].some(({ role }) => role !== "fetch");
    const upsets = this.#upsets;
    await Promise.all(
      turn.map(async (watched) => {
        const ended = watched.send();
        if (
          (await within(this.#slowActions.has(watched.action) ? againMs : ms[watched.role], ended)) !== "late"
        )
          return void this.#slowActions.delete(watched.action);
        this.#slowActions.add(watched.action);
        this.#lingering.set(watched, upsets);
        void ended.then(() => this.#then(() => this.#endLate(watched)));
      }),
    );
    const seen = await this.#look();
    // To blame a write wrongly costs nothing, since it is a change with no rule too. To blame a GET would block it.
    const isWrite = turn[0]?.role === "write";
    const data = seen === "changed" && !isWrite && (turn.length > 1 || rivals) ? "unclear" : seen;
    if (seen === "changed" && turn[0]?.role === "fetch") this.#doubtQuietWrites();
    for (const watched of turn) {
      if (this.#lingering.has(watched) && data === "unchanged") continue;
      watched.data = data;
      if (isWrite && data === "unchanged") this.#quietWrites.push({ watched, at: performance.now() });
    }
  }

  async #endLate(watched: Watched): Promise<void> {
    if (this.#closed) return;
    const seen = await this.#look();
    const undisturbed = this.#lingering.get(watched) === this.#upsets;
    this.#lingering.delete(watched);
    if (undisturbed) watched.data = "unchanged";
    else if (seen === "changed" && watched.role !== "fetch" && this.#lingering.size === 0)
      watched.data = "changed";
  }

  async #lookBetweenTurns(): Promise<void> {
    if ((await this.#look()) !== "changed") return;
    if ([...this.#lingering.keys()].every(({ role }) => role === "fetch")) this.drifts++;
    this.#doubtQuietWrites();
  }

  /** A server may answer first and write afterwards. */
  #doubtQuietWrites(): void {
    const { lateMs } = this.#patience;
    for (const { watched, at } of this.#quietWrites)
      if (performance.now() - at < lateMs) watched.data = "unclear";
    this.#quietWrites = [];
  }

  /** Compares the data with the last digest. */
  async #look(): Promise<Testimony> {
    const before = this.#last?.digest;
    const digest = await this.#witness();
    this.#last = { digest, at: performance.now() };
    if (digest !== undefined && digest === before) return "unchanged";
    this.#upsets++;
    return digest === undefined || before === undefined ? "unclear" : "changed";
  }
}

import type { WitnessResult } from "@laneproof/core";
import { awakeNow } from "../runtime/awake-clock.ts";
import { within } from "../runtime/deadline.ts";

/** Gives a digest of the application's data, or nothing if it cannot. It must not reject. */
export type Witness = () => Promise<string | undefined>;

/** A request that waits to be sent between two digests. */
export interface Watched {
  /** `fetch` is a GET for a subresource or data, and `page` one that loads a document. */
  readonly role: "fetch" | "page" | "write";
  /** The same for each request of one long poll. */
  readonly action: string;
  /** Sends it, and resolves when the server has finished with it. It must not reject. */
  send(): Promise<void>;
  data: WitnessResult;
}

interface Timeouts {
  /** How long the queue waits for a request to end. After that it runs alongside later ones, as a long poll must. */
  readonly ms: Readonly<Record<Watched["role"], number>>;
  /** The same for an action that has timed out before. */
  readonly againMs: number;
  /** An older digest is taken again, so that a background job's change is not attributed to the next request. */
  readonly freshMs: number;
  /** How long after its answer a request may still be the cause of a change that no other write explains. */
  readonly lateMs: number;
}

const TIMEOUTS: Timeouts = {
  ms: { fetch: 2000, page: 10_000, write: 5000 },
  againMs: 100,
  freshMs: 200,
  lateMs: 3000,
};

/** Sends requests one at a time with a digest of the data between them, so that each change is attributed to one request. */
export class WitnessQueue {
  /** How often the data changed while no request was in flight. */
  drifts = 0;
  readonly #witness: Witness;
  readonly #timeouts: Timeouts;
  readonly #waiting: Watched[][] = [];
  /** Requests that outlasted their timeout, each with the value of `#disturbances` when it was sent. */
  readonly #lingering = new Map<Watched, number>();
  readonly #slowActions = new Set<string>();
  #quietWrites: { readonly watched: Watched; readonly at: number }[] = [];
  #last: { readonly digest: string | undefined; readonly at: number } | undefined;
  /** How often the digest has changed or failed. */
  #disturbances = 0;
  #tail: Promise<void> = Promise.resolve();
  #closed = false;

  constructor(witness: Witness, timeouts: Timeouts = TIMEOUTS) {
    this.#witness = witness;
    this.#timeouts = timeouts;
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

  /** The same, and later requests are sent at once, with no digest. */
  async close(): Promise<void> {
    this.#closed = true;
    this.#then(() => this.#compareBetweenTurns());
    await this.#tail;
  }

  #then(step: () => Promise<void>): void {
    this.#tail = this.#tail.then(step);
  }

  async #take(turn: readonly Watched[]): Promise<void> {
    const { ms, againMs, freshMs } = this.#timeouts;
    if (this.#last?.digest === undefined || performance.now() - this.#last.at > freshMs)
      await this.#compareBetweenTurns();
    const rivals = [...this.#lingering.keys()].some(({ role }) => role !== "fetch");
    const disturbances = this.#disturbances;
    await Promise.all(
      turn.map(async (watched) => {
        const ended = watched.send();
        if (
          (await within(this.#slowActions.has(watched.action) ? againMs : ms[watched.role], ended)) !== "late"
        )
          return void this.#slowActions.delete(watched.action);
        this.#slowActions.add(watched.action);
        this.#lingering.set(watched, disturbances);
        void ended.then(() => this.#then(() => this.#endLate(watched)));
      }),
    );
    const seen = await this.#compareDigest();
    // Wrongly blaming a write costs nothing, since it is an effect by default. Wrongly blaming a GET would block it.
    const isWrite = turn[0]?.role === "write";
    const data = seen === "changed" && !isWrite && (turn.length > 1 || rivals) ? "unclear" : seen;
    if (seen === "changed" && turn[0]?.role === "fetch") this.#doubtQuietWrites();
    for (const watched of turn) {
      if (this.#lingering.has(watched) && data === "unchanged") continue;
      watched.data = data;
      if (isWrite && data === "unchanged") this.#quietWrites.push({ watched, at: awakeNow() });
    }
  }

  async #endLate(watched: Watched): Promise<void> {
    if (this.#closed) return;
    const seen = await this.#compareDigest();
    const undisturbed = this.#lingering.get(watched) === this.#disturbances;
    this.#lingering.delete(watched);
    if (undisturbed) watched.data = "unchanged";
    else if (seen === "changed" && watched.role !== "fetch" && this.#lingering.size === 0)
      watched.data = "changed";
  }

  async #compareBetweenTurns(): Promise<void> {
    if ((await this.#compareDigest()) !== "changed") return;
    if ([...this.#lingering.keys()].every(({ role }) => role === "fetch")) this.drifts++;
    this.#doubtQuietWrites();
  }

  /** A server may answer first and write afterwards. */
  #doubtQuietWrites(): void {
    const { lateMs } = this.#timeouts;
    for (const { watched, at } of this.#quietWrites) if (awakeNow() - at < lateMs) watched.data = "unclear";
    this.#quietWrites = [];
  }

  /** Compares the data with the last digest. */
  async #compareDigest(): Promise<WitnessResult> {
    const before = this.#last?.digest;
    const digest = await this.#witness();
    this.#last = { digest, at: performance.now() };
    if (digest !== undefined && digest === before) return "unchanged";
    this.#disturbances++;
    return digest === undefined || before === undefined ? "unclear" : "changed";
  }
}

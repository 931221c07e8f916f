import { within } from "../runtime/deadline.ts";
import type { LaneLease } from "./lease.ts";

/** How long a supervisor whose connection has closed has to reconnect, before it counts as dead. */
const RECONNECT_MS = 2000;
/** How long a client's command waits for the lease to be resumed. A supervisor that is awake takes under a second. */
const RESUME_MS = 10_000;

type State =
  | { readonly kind: "none" }
  | { readonly kind: "attached"; readonly holder: string; readonly dismiss: () => void }
  /** Its connection has closed. `decided` resolves once it is back, or has been given up. */
  | {
      readonly kind: "missing";
      readonly holder: string;
      readonly decided: Promise<void>;
      readonly dismiss: () => void;
    };

interface SupervisedLane {
  /** The supervisor has died while its holder had the lane. */
  orphaned(): void;
  /** Whether the lane is `paused` may have changed, or a client has waited too long for it. */
  reconsider(): void;
}

/**
 * The process that keeps a lane for one holder, as `run` does. The OS closes its connection when it dies, but not when it is
 * suspended or the machine sleeps. A lease's expiry alone cannot tell those apart.
 */
export class Supervision {
  /** Whether the lane has ever had a supervisor. */
  happened = false;
  /** The holder whose supervisor has died, until another takes its place. */
  deadFor: string | undefined;
  readonly #lease: LaneLease;
  readonly #lane: SupervisedLane;
  #state: State = { kind: "none" };
  #wait: { readonly over: Promise<unknown>; readonly end: () => void } | undefined;
  #waitedOutIn: number | undefined;

  constructor(lease: LaneLease, lane: SupervisedLane) {
    this.#lease = lease;
    this.#lane = lane;
  }

  /** Whether the lease has expired, and its holder's supervisor is there to resume it. */
  get resumable(): boolean {
    const lease = this.#lease.state;
    return lease.kind === "expired" && this.#state.kind !== "none" && this.#state.holder === lease.holder;
  }

  /** Whether its clients still wait for that, with their connections open. */
  get paused(): boolean {
    return this.resumable && this.#waitedOutIn !== this.#lease.state.epoch;
  }

  /** Resolves when the lane has ended, a later call has taken this one's place, or `closed` has resolved. */
  attach(holder: string, closed: Promise<"died" | "unreachable">): Promise<void> {
    if (this.#lease.state.kind === "released") return Promise.resolve();
    this.happened = true;
    this.deadFor = undefined;
    return new Promise((dismiss) => {
      const attached = { kind: "attached", holder, dismiss } as const;
      this.#become(attached);
      void closed.then((how) => this.#state === attached && this.#lose(holder, how));
    });
  }

  /** While the lane is paused: resolves when it no longer is. */
  pause(): Promise<unknown> | undefined {
    // This expires a lease whose time has run out.
    this.#lease.refusal();
    if (!this.paused) return undefined;
    if (this.#wait) return this.#wait.over;
    const { epoch } = this.#lease.state;
    let end = (): void => undefined;
    const over = within(RESUME_MS, new Promise<void>((resolve) => (end = resolve))).then((how) => {
      if (how !== "late") return;
      this.#waitedOutIn = epoch;
      this.#lane.reconsider();
    });
    this.#wait = { over, end };
    return over;
  }

  /** Lets the waiting clients go on, if the lane is no longer paused. */
  wake(): void {
    if (this.paused) return;
    this.#wait?.end();
    this.#wait = undefined;
  }

  /** While the supervisor may still reconnect: resolves once it has, or counts as dead. */
  get undecided(): Promise<void> | undefined {
    return this.#state.kind === "missing" ? this.#state.decided : undefined;
  }

  close(): void {
    this.#become({ kind: "none" });
  }

  #lose(holder: string, how: "died" | "unreachable"): void {
    if (how === "unreachable") return this.close();
    let dismiss = (): void => undefined;
    const decided = within(RECONNECT_MS, new Promise<void>((resolve) => (dismiss = resolve))).then(() => {
      if (this.#state !== missing) return;
      this.deadFor = holder;
      const lease = this.#lease.state;
      if ("holder" in lease && lease.holder === holder) this.#lane.orphaned();
      this.close();
    });
    const missing: State = { kind: "missing", holder, decided, dismiss };
    this.#become(missing);
  }

  #become(next: State): void {
    if (this.#state.kind !== "none") this.#state.dismiss();
    this.#state = next;
    this.#lane.reconsider();
  }
}

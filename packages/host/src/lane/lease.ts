import {
  type Epoch,
  LaneproofError,
  type LeaseCommand,
  type LeaseState,
  refusalToAct,
  type Standing,
  stepLease,
} from "@laneproof/core";
import type { LaneStore } from "@laneproof/store";
import type { Membership } from "../cluster/membership.ts";
import { digestOf, newToken } from "../runtime/token.ts";
import type { HistoryRecorder } from "./history.ts";

export interface HeldLease {
  readonly holder: string;
  readonly epoch: Epoch;
  readonly token: string;
  readonly expiresAt: number;
}

/**
 * Runs core's lease rules for one lane against the clock and the store. A step takes effect in memory at once, so the doors
 * see it. Its promise resolves when it is on disk.
 */
export class LaneLease {
  state: LeaseState;
  onExpiry: () => void = () => undefined;
  /** Is called just before the history gets its last event. */
  onRelease: () => void = () => undefined;
  onHolder: (holder: string) => void = () => undefined;
  isPersons: () => boolean = () => false;
  /** Policy's refusal of all action in this lane, if it has one now. */
  readonly barred: () => LaneproofError | undefined;
  readonly #ttlMs: number;
  readonly #store: LaneStore;
  readonly #history: HistoryRecorder;
  readonly #membership: Membership;
  #token = "";
  #timer: NodeJS.Timeout | undefined;

  constructor(options: {
    epoch: Epoch;
    ttlMs: number;
    store: LaneStore;
    history: HistoryRecorder;
    membership: Membership;
    barred: () => LaneproofError | undefined;
  }) {
    this.barred = options.barred;
    this.#membership = options.membership;
    this.state = { kind: "vacant", epoch: options.epoch };
    this.#ttlMs = options.ttlMs;
    this.#store = options.store;
    this.#history = options.history;
  }

  /** The clock by which the lease expires. */
  now(): number {
    return this.#membership.now();
  }

  /** The refusal for every lane while the host has lost its shared store. */
  cutOff(): LaneproofError | undefined {
    return this.#membership.refusal();
  }

  /** Why `standing` may not act now. By default, why nobody may. */
  refusal(standing: Standing = { epoch: this.state.epoch, by: "operator" }): LaneproofError | undefined {
    const refusal = refusalToAct(this.state, standing, this.now());
    // Once a door has seen the lease as over, it stays over, even if the clock is then set back.
    if (refusal?.code === "LEASE_EXPIRED" && this.state.kind === "held") this.#tick();
    return refusal ?? this.cutOff() ?? this.barred();
  }

  async acquire(holder: string): Promise<HeldLease> {
    const token = newToken();
    const saved = this.#step({
      kind: "acquire",
      epoch: this.state.epoch,
      holder,
      tokenDigest: digestOf(token),
      ttlMs: this.#ttlMs,
    });
    this.#token = token;
    this.onHolder(holder);
    return this.#leaseOnce(saved);
  }

  /** Throws at once if it is refused. Nobody is given the new token: a pass leads to it. */
  resume(epoch: Epoch): Promise<void> {
    const token = newToken();
    const saved = this.#step({ kind: "resume", epoch, tokenDigest: digestOf(token), ttlMs: this.#ttlMs });
    this.#token = token;
    return saved;
  }

  async renew(standing: Standing, askedMs?: number): Promise<HeldLease> {
    return this.#leaseOnce(this.#step({ kind: "renew", ttlMs: this.#ttlMs, askedMs, ...standing }));
  }

  /** Throws at once if it is refused. */
  vacate(epoch: Epoch): Promise<void> {
    return this.#step({ kind: "handoff", epoch });
  }

  /** Throws at once if it is refused. The lane's record saves this step. */
  release(standing: Standing): void {
    this.#step({ kind: "release", ...standing }).catch(() => undefined);
  }

  /** Ends the lease whoever has it, as when the browser or the host stops. The lane's record saves this step. */
  forceRelease(): void {
    void this.#step({ kind: "force-release" }, false);
  }

  /** The same, at a person's wish. It is saved at once, so that its agent hears why even after a crash. */
  stop(): void {
    this.#step({ kind: "stop" }).catch(() => undefined);
  }

  async #leaseOnce(saved: Promise<void>): Promise<HeldLease> {
    const { state } = this;
    const token = this.#token;
    await saved;
    // The other hosts may have expired this one during the write, and the lane with it.
    const cutOff = this.cutOff();
    if (cutOff) throw cutOff;
    if (state.kind !== "held") throw new Error("A lease that was just given is not held.");
    return { holder: state.holder, epoch: state.epoch, token, expiresAt: state.expiresAt };
  }

  #tick(): void {
    this.#step({ kind: "tick" }).catch(() => undefined);
  }

  #step(command: LeaseCommand, save = true): Promise<void> {
    const { state, events, refusal } = stepLease(this.state, command, this.now());
    this.state = state;
    clearTimeout(this.#timer);
    if (state.kind === "held") this.#timer = setTimeout(() => this.#tick(), state.expiresAt - this.now());
    if (events.at(-1)?.kind === "released") this.onRelease();
    for (const { kind, epoch, holder } of events) {
      const person = kind === "acquired" && this.isPersons();
      if (kind !== "renewed") this.#history.add(epoch, { kind, holder, ...(person && { person }) });
    }

    const saved = events.length === 0 || !save ? Promise.resolve() : this.#save(state);
    // The caller may await this later than the failure comes, or never.
    saved.catch(() => undefined);
    if (events.at(-1)?.kind === "expired") this.onExpiry();
    if (refusal) throw refusal;
    return saved;
  }

  async #save(state: LeaseState): Promise<void> {
    try {
      await this.#store.saveLease(this.#history.facts.lane.id, state);
    } catch (cause) {
      throw new LaneproofError(
        "STORE_FAILED",
        "The lease could not be written. Check the host's store and its disk.",
        { cause },
      );
    }
  }
}

import { setTimeout as pause } from "node:timers/promises";
import { LaneproofError, messageOf } from "@laneproof/core";
import type { HostStore } from "@laneproof/store";
import { alreadyGone } from "../runtime/deadline.ts";
import { FailureDetector } from "./failure-detector.ts";
import type { Membership } from "./membership.ts";

/** The doors shut after this fraction of the host's TTL, and other hosts wait for all of it. The rest allows for clock drift. */
const OPEN_SHARE = 0.8;
const LONGEST_HEARTBEAT_MS = 1000;

/** What the membership needs from the rest of the host. */
interface MembershipHooks {
  readonly url: string;
  readonly device: string;
  /** `latest` is the store's policy version, if that is already known. */
  catchUpOnPolicy(latest?: number): Promise<void>;
  /** Closes the connections that are already open through the doors. */
  shutDoors(): void;
  /** Resolves when no lane is open or opening. */
  endLanes(): Promise<void>;
  /** Recovers the effects, and writes the lane records, of hosts that are gone. */
  recoverLostHosts(): Promise<void>;
  tell(message: string): void;
}

/**
 * A host's lease on a shared store, renewed by a heartbeat. It is counted from before each renewal was sent, so it expires
 * here before it does at the database, however long that renewal was delayed.
 */
export class SharedMembership implements Membership {
  readonly #hosts: HostStore;
  readonly #ttlMs: number;
  readonly #failureDetector: FailureDetector;
  readonly #stop = new AbortController();
  readonly #retries = new Set<() => Promise<unknown>>();
  #hooks: MembershipHooks | undefined;
  /** The database's time, minus this process's monotonic clock. */
  #offset: number;
  /** The monotonic clock stops while the machine sleeps, and the wall clock can be set back. Both must agree. */
  #openUntil = { monotonic: 0, wall: 0 };
  #lapse: NodeJS.Timeout | undefined;
  #trouble: string | undefined;
  #lapsed = false;
  #running: Promise<unknown> = Promise.resolve();

  /** `now` is the database's. */
  constructor(hosts: HostStore, ttlMs: number, now: number) {
    this.#hosts = hosts;
    this.#ttlMs = ttlMs;
    this.#failureDetector = new FailureDetector(hosts);
    this.#offset = now - performance.now();
  }

  now(): number {
    return Math.floor(performance.now() + this.#offset);
  }

  refusal(): LaneproofError | undefined {
    if (performance.now() < this.#openUntil.monotonic && Date.now() < this.#openUntil.wall) return undefined;
    return new LaneproofError(
      "STORE_FAILED",
      "This host has lost touch with its store, so its doors are shut. Nothing was done. Wait for it to return, or open a lane on another host.",
    );
  }

  async catchUp(): Promise<void> {
    const refusal = this.refusal();
    if (refusal) throw refusal;
    await this.#hooks?.catchUpOnPolicy();
  }

  writeWithRetry<Result>(write: () => Promise<Result>): Promise<Result> {
    const written = write();
    written.catch(() => this.#retries.add(write));
    return written;
  }

  /** Resolves once the doors are open. */
  async join(hooks: MembershipHooks): Promise<void> {
    this.#hooks = hooks;
    await this.#hosts.join(hooks.device, this.#ttlMs);
    await hooks.recoverLostHosts();
    await this.#renew(hooks);
    const renew = (): Promise<void> =>
      this.#renew(hooks).catch((error: unknown) => {
        this.#trouble = messageOf(error);
        this.#failureDetector.forget();
      });
    // Two loops, so that a wait for the ledger never delays a heartbeat.
    this.#running = Promise.all([this.#repeat(renew), this.#repeat(() => this.#sweep(hooks))]);
  }

  /** Gives up this host's slots and claims at once. If the store is out of reach, they expire. */
  async leave(): Promise<void> {
    this.#stop.abort();
    await this.#running;
    clearTimeout(this.#lapse);
    this.#openUntil = { monotonic: 0, wall: 0 };
    await this.#hosts.leave().catch(alreadyGone);
  }

  async #repeat(step: () => Promise<void>): Promise<void> {
    const { signal } = this.#stop;
    for (;;) {
      await pause(Math.min(LONGEST_HEARTBEAT_MS, this.#ttlMs / 10), undefined, { signal }).catch(alreadyGone);
      if (signal.aborted) return;
      await step().catch(alreadyGone);
    }
  }

  async #renew(hooks: MembershipHooks): Promise<void> {
    const sent = { monotonic: performance.now(), wall: Date.now() };
    const renewed = await this.#hosts.renew(hooks.url);
    if (renewed === undefined) return this.#startAfresh(hooks);
    // The database read its clock between the query and its reply. The offset changes only as far as that requires.
    const then = renewed.expiresAt - this.#ttlMs;
    this.#offset = Math.min(Math.max(this.#offset, then - performance.now()), then - sent.monotonic);
    // A host that cannot learn of a revocation must not stay open either.
    await hooks.catchUpOnPolicy(renewed.policyVersion ?? 0);

    const openMs = this.#ttlMs * OPEN_SHARE;
    this.#openUntil = { monotonic: sent.monotonic + openMs, wall: sent.wall + openMs };
    this.#trouble = undefined;
    if (this.refusal()) return;
    if (this.#lapsed) hooks.tell("The store answers again, and the doors are open.");
    this.#lapsed = false;
    clearTimeout(this.#lapse);
    this.#lapse = setTimeout(() => this.#shut(hooks), this.#openUntil.monotonic - performance.now());
  }

  #shut(hooks: MembershipHooks): void {
    this.#openUntil = { monotonic: 0, wall: 0 };
    this.#failureDetector.forget();
    hooks.shutDoors();
    if (!this.#lapsed)
      hooks.tell(`The doors are shut. ${this.#trouble ?? "The store did not answer in time."}`);
    this.#lapsed = true;
  }

  /** This host's slots and claims may be somebody else's by now, so none of its lanes can go on. */
  async #startAfresh(hooks: MembershipHooks): Promise<void> {
    this.#shut(hooks);
    hooks.tell("The other hosts have given this one up. Its lanes end, and it joins again.");
    await hooks.endLanes();
    await this.#hosts.join(hooks.device, this.#ttlMs);
  }

  async #sweep(hooks: MembershipHooks): Promise<void> {
    // The `#lapse` timer stops while the machine sleeps, so expiry is checked here too.
    if (this.refusal()) return this.#lapsed ? undefined : this.#shut(hooks);
    await this.#failureDetector.removeSilent();
    await hooks.recoverLostHosts();
    for (const write of this.#retries) await write().then(() => this.#retries.delete(write), alreadyGone);
  }
}

import { randomBytes } from "node:crypto";
import {
  type ActorIdentity,
  type LaneEnd,
  LaneproofError,
  laneStopped,
  type LaneTerms,
  type TokenLease,
} from "@laneproof/core";
import type { UpstreamOptions } from "../network-door/route.ts";
import { LanePolicy } from "../policy/lane-policy.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { LIMITS } from "../runtime/limits.ts";
import { digestOf, newToken } from "../runtime/token.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { Lane } from "./lane.ts";
import type { HeldLease } from "./lease.ts";
import { type LaneServices, openLane } from "./open-lane.ts";

/** The host's live lanes, and the tokens that lead to them. */
export class Lanes {
  readonly #services: LaneServices;
  readonly #live = new Map<string, Lane>();
  readonly #opening = new Map<Promise<unknown>, { stop: AbortController; policy: LanePolicy }>();
  readonly #passes = new Map<string, { lane: Lane; holder: string; sameUser: boolean }>();
  readonly #watched = new WeakSet<object>();
  readonly #onChange: () => void;
  #closing = false;

  constructor(services: LaneServices, onChange: () => void) {
    this.#services = services;
    this.#onChange = onChange;
  }

  get idle(): boolean {
    return this.#live.size === 0 && this.#opening.size === 0;
  }

  all(): Lane[] {
    return [...this.#live.values()];
  }

  find(id: string): Lane | undefined {
    return this.#live.get(id);
  }

  /** `abandoned` ends a wait for a slot. `lastCheck` may still refuse a lane that the limits and the policy allow. */
  async open(
    terms: LaneTerms,
    trace: Trace,
    abandoned: AbortSignal,
    upstream: UpstreamOptions,
    opener: ActorIdentity | undefined,
    lastCheck: () => Promise<unknown>,
  ): Promise<{ lane: Lane; lease: HeldLease }> {
    this.requireRunning();
    // A lane is both live and opening until it has its lease, and counts once.
    const taken = [...new Set([...this.all(), ...this.#opening.values()].map((one) => one.policy))];
    if (taken.length >= LIMITS.lanes) {
      throw new LaneproofError("LIMIT", `A host has at most ${LIMITS.lanes} lanes. Release one first.`);
    }
    if (
      opener &&
      taken.filter(({ openedBy }) => openedBy?.actor === opener.actor).length >= LIMITS.lanesOfActor
    )
      throw new LaneproofError(
        "LIMIT",
        `An actor has at most ${LIMITS.lanesOfActor} lanes on a host. Release one first.`,
      );
    const policy = new LanePolicy(this.#services.governance, terms, opener);
    // Not joined to one host-wide signal: on Node 20, `AbortSignal.any` would leak an entry there for every lane.
    const stop = new AbortController();
    const left = AbortSignal.any([abandoned, stop.signal]);
    const opening = lastCheck().then(() => this.#open(terms, policy, trace, left, upstream));
    this.#opening.set(opening, { stop, policy });
    this.#onChange();
    try {
      return await opening;
    } finally {
      this.#opening.delete(opening);
      this.#onChange();
    }
  }

  async leaseOf(token: string): Promise<TokenLease | undefined> {
    const tokenDigest = digestOf(token);
    const lease = await this.#services.store.lanes.findLease(tokenDigest);
    return lease && { ...lease, tokenDigest };
  }

  /** A token for the command door and the tools, which is good whenever `holder` holds the lane, in any epoch. */
  issuePass(lane: Lane, holder: string, sameUser: boolean): string {
    if ([...this.#passes.values()].filter((pass) => pass.lane === lane).length >= LIMITS.passes) {
      throw new LaneproofError("LIMIT", `A lane has at most ${LIMITS.passes} passes. Use one that you have.`);
    }
    const token = newToken();
    this.#passes.set(digestOf(token), { lane, holder, sameUser });
    return token;
  }

  /** Whether `token` is a pass that only the host's own user may use. */
  isForSameUser(token: string): boolean {
    return this.#passes.get(digestOf(token))?.sameUser === true;
  }

  /** Looks a pass up, whether or not its holder has the lane now. */
  shownPass(token: string): TokenLease | undefined {
    const tokenDigest = digestOf(token);
    const { lane, holder } = this.#passes.get(tokenDigest) ?? {};
    return lane && { laneId: lane.id, epoch: lane.lease.epoch, tokenDigest, passOf: holder };
  }

  /** The lease that a pass stands for now. Throws while somebody else holds the lane. */
  leaseOfPass(token: string): TokenLease | undefined {
    const pass = this.#passes.get(digestOf(token));
    if (pass === undefined) return undefined;
    const state = pass.lane.lease;
    if (state.kind === "released" && state.stopped) throw laneStopped();
    if ("holder" in state && state.holder === pass.holder)
      return { laneId: pass.lane.id, epoch: state.epoch, tokenDigest: state.tokenDigest };
    throw new LaneproofError(
      "STALE_EPOCH",
      "Somebody else has control of this lane. Wait until it is handed back, then connect again.",
    );
  }

  requireRunning(): void {
    if (this.#closing) throw new LaneproofError("UNAVAILABLE", "The host is stopping. Start it again.");
  }

  async close(reason: LaneEnd["reason"]): Promise<void> {
    this.#closing = true;
    await this.endAll(reason);
  }

  /** The caller must ensure that no further lane starts to open. */
  async endAll(reason: LaneEnd["reason"]): Promise<void> {
    for (const { stop } of this.#opening.values()) stop.abort();
    await Promise.allSettled(this.#opening.keys());
    await Promise.allSettled(this.all().map((lane) => lane.end(reason)));
  }

  async #open(
    terms: LaneTerms,
    policy: LanePolicy,
    trace: Trace,
    left: AbortSignal,
    upstream: UpstreamOptions,
  ): Promise<{ lane: Lane; lease: HeldLease }> {
    // An agent that is restarted at once must not find its slot busy with its own last lane.
    if (terms.slot !== undefined)
      await this.all()
        .find((lane) => lane.terms.slot === terms.slot)
        ?.ifEnding();
    const lane = await openLane(
      `lane-${randomBytes(8).toString("hex")}`,
      terms,
      policy,
      this.#services,
      trace,
      left,
      upstream,
    );
    this.#live.set(lane.id, lane);
    void lane.ended.catch(alreadyGone).then(() => this.#forget(lane));
    try {
      this.#endWithBrowser(lane);
      return { lane, lease: await lane.start(trace) };
    } catch (error) {
      await lane.end("failed").catch(alreadyGone);
      throw error;
    }
  }

  /** One watcher for each Chromium: one for each lane would keep every ended lane in memory until the browser exits. */
  #endWithBrowser(lane: Lane): void {
    const { chromium } = lane.browser;
    if (chromium.pipe.root.ended)
      throw new LaneproofError("BROWSER_FAILED", "The browser has just crashed. Open the lane again.");
    if (this.#watched.has(chromium)) return;
    this.#watched.add(chromium);
    void chromium.exited.then(() => {
      for (const one of this.all()) if (one.browser.chromium === chromium) one.browserEnded();
    });
  }

  #forget(lane: Lane): void {
    this.#live.delete(lane.id);
    for (const [digest, pass] of this.#passes) if (pass.lane === lane) this.#passes.delete(digest);
    this.#onChange();
  }
}

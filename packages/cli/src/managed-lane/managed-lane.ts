import { setTimeout as pause } from "node:timers/promises";
import {
  type Grant,
  type IssuedPass,
  type LaneEvent,
  LaneproofError,
  type LaneRecord,
  type LaneStatus,
  laneStopped,
  messageOf,
  parseDeclaration,
  type Refusal,
  refusalKind,
  type ReleaseReason,
} from "@laneproof/core";
import { type HostClient, HostUnreachable, recordsFolder } from "@laneproof/host";
import { type LaneOnHost, openOnHost } from "../host/find-host.ts";
import { readRecordFile } from "../host/record-file.ts";
import { KeepAlive } from "./keep-alive.ts";
import type { LaneRequest } from "./lane-request.ts";

const POLL_MS = 500;
/** One failed poll may be a connection that closed as it was reused. */
const MOST_FAILED_POLLS = 3;

export type LaneNotice =
  | { readonly kind: "refused"; readonly refusal: Refusal }
  /** `stateDir` is undefined for an actor, whose host may be elsewhere. */
  | { readonly kind: "grant"; readonly grant: Grant; readonly stateDir: string | undefined }
  | { readonly kind: "away"; readonly holder: string }
  | { readonly kind: "back" | "resumed" | "released" | "stopped" }
  | { readonly kind: "differs"; readonly how: string }
  | { readonly kind: "lost"; readonly why: string };

export type LaneOutcome =
  | { readonly kind: "recorded"; readonly record: LaneRecord }
  /** Somebody else has control, and with it the duty to release. */
  | { readonly kind: "left" }
  | { readonly kind: "lost"; readonly why: string };

/** Whether the lane's host or browser died under it, or a person stopped it. */
export function wasCutShort(outcome: LaneOutcome): boolean {
  if (outcome.kind !== "recorded") return outcome.kind === "lost";
  const { reason, stoppedBy } = outcome.record.ended;
  return stoppedBy !== undefined || ["crashed", "host-lost"].includes(reason);
}

/** The next poll tells what became of the lease. */
function ignoreLostLease(error: unknown): undefined {
  if (error instanceof LaneproofError && ["STALE_EPOCH", "LEASE_EXPIRED"].includes(error.code))
    return undefined;
  throw error;
}

/**
 * A lane whose lease this process manages for its owner. It renews, resumes and releases the owner's lease, in whatever epoch, and
 * never anybody else's: each call names the epoch in which the owner was seen, so a handoff in between refuses it.
 */
export class ManagedLane {
  readonly id: string;
  readonly owner: string;
  readonly downloadsDir: string;
  /** It works whenever the owner holds the lane, and is refused in between. */
  readonly cdpUrl: string;
  /** Whether the host lets no other user of this machine use that URL. */
  readonly sameUser: boolean;
  /** The operator's client, or the actor's. */
  readonly client: HostClient;
  readonly #stopped = new AbortController();
  readonly #requireAlive: LaneOnHost["requireAlive"];
  /** Where the host files the record, if that is on this machine. */
  readonly #evidence: string | undefined;
  readonly #stateDir: string | undefined;
  readonly #ttlMs: number;
  readonly #notify: (news: LaneNotice) => void;
  readonly #refusals = new Map<string, Refusal>();
  readonly #stop = new AbortController();
  readonly #renewing: Promise<void>;
  readonly #keepAlive: KeepAlive;
  #expiry: { at: number; seen: number } | undefined;
  #hostGone: HostUnreachable | undefined;
  #eventsSeen = 0;
  #interrupted = false;

  private constructor(
    { client, lane, requireAlive }: LaneOnHost,
    { cdpUrl, sameUser = false }: IssuedPass,
    keepAlive: KeepAlive,
    { host, declaration, actor }: LaneRequest,
    notify: (notice: LaneNotice) => void,
  ) {
    this.id = lane.id;
    this.owner = lane.lease.holder;
    this.downloadsDir = lane.downloadsDir;
    this.cdpUrl = cdpUrl;
    this.sameUser = sameUser;
    this.#keepAlive = keepAlive;
    this.client = client;
    this.#requireAlive = requireAlive;
    const { evidence = recordsFolder(host.stateDir), ttlMs } = parseDeclaration(declaration);
    this.#evidence = requireAlive && evidence;
    this.#stateDir = actor === undefined ? host.stateDir : undefined;
    this.#ttlMs = ttlMs;
    this.#notify = notify;
    this.#renewing = this.#renewUntilStopped();
  }

  static async open(request: LaneRequest, notify: (notice: LaneNotice) => void): Promise<ManagedLane> {
    const opened = await openOnHost(request.host, request.declaration, request.actor);
    const { client, lane } = opened;
    const keepAlive = new KeepAlive((signal) => client.keep(lane.id, lane.lease.holder, signal));
    keepAlive.ensure();
    for (const how of opened.differences) notify({ kind: "differs", how });
    try {
      const pass = await client.pass(lane.id, lane.lease.holder, { sameUser: true });
      return new ManagedLane(opened, pass, keepAlive, request, notify);
    } catch (error) {
      await client.release(lane.id, lane.lease.epoch, "failed").catch(() => undefined);
      throw error;
    }
  }

  /** Aborts, with the refusal for its agent, when a person is seen to have stopped the lane. */
  get stopped(): AbortSignal {
    return this.#stopped.signal;
  }

  /** Each kind of refusal so far. */
  get refusals(): Refusal[] {
    return [...this.#refusals.values()];
  }

  /**
   * Makes a call, unless the host is dead. Its lanes died with it, and another process may
   * have taken its port, which must not be sent a credential.
   */
  async whileHostLives<Answer>(call: () => Promise<Answer>): Promise<Answer> {
    if (this.#hostGone) throw this.#hostGone;
    await this.#requireAlive?.();
    try {
      return await call();
    } catch (error) {
      if (error instanceof HostUnreachable && error.refused) this.#hostGone = error;
      throw error;
    }
  }

  /** Throws if a person has stopped the lane. */
  async status(): Promise<LaneStatus> {
    this.stopped.throwIfAborted();
    const { lane } = await this.whileHostLives(() => this.client.history(this.id, this.#eventsSeen));
    if (lane.stopped) this.#noteStopped();
    this.stopped.throwIfAborted();
    return lane;
  }

  /** Stops renewing, and releases the lane if it is still the owner's. */
  async end(reason: ReleaseReason): Promise<LaneOutcome> {
    this.#stop.abort();
    await this.#renewing;
    return this.#releaseOrGiveUp(reason).finally(() => this.#keepAlive.close());
  }

  async #releaseOrGiveUp(reason: ReleaseReason): Promise<LaneOutcome> {
    for (let failures = 1; ; failures++) {
      try {
        return await this.#release(reason);
      } catch (error) {
        if (failures === MOST_FAILED_POLLS)
          return (await this.#readRecordFile()) ?? { kind: "lost", why: messageOf(error) };
      }
    }
  }

  /** A host that stopped in good order has left the record. */
  async #readRecordFile(): Promise<LaneOutcome | undefined> {
    if (this.#evidence === undefined) return undefined;
    const record = await readRecordFile(this.#evidence, this.id).catch(() => undefined);
    return record && this.#recorded(record);
  }

  async #release(reason: ReleaseReason): Promise<LaneOutcome> {
    const { state, holder, epoch } = await this.#poll();
    if (state === "released") return { kind: "recorded", record: await this.client.record(this.id) };
    if (holder !== this.owner) return { kind: "left" };
    return this.#recorded(await this.client.release(this.id, epoch, reason));
  }

  #recorded(record: LaneRecord): LaneOutcome {
    this.#report(
      record.history.slice(this.#eventsSeen).filter(({ kind }) => kind === "refused" || kind === "stopped"),
    );
    return { kind: "recorded", record };
  }

  async #renewUntilStopped(): Promise<void> {
    const { signal } = this.#stop;
    for (let failures = 0; !signal.aborted;) {
      try {
        const status = await this.#poll();
        if (status.state === "released") return;
        this.#keepAlive.ensure();
        await this.#resumeIfExpired(status);
        await this.#renewIfDue(status);
        failures = 0;
      } catch (error) {
        if (++failures === MOST_FAILED_POLLS) this.#notify({ kind: "lost", why: messageOf(error) });
      }
      await pause(Math.min(POLL_MS, this.#ttlMs / 6), undefined, { signal }).catch(() => undefined);
    }
  }

  async #renewIfDue({ state, holder, epoch, expiresAt = 0 }: LaneStatus): Promise<void> {
    if (state !== "held" || holder !== this.owner) return;
    // The lease goes by the store's clock, which this machine's may be far behind. So its age counts too.
    if (this.#expiry?.at !== expiresAt) this.#expiry = { at: expiresAt, seen: performance.now() };
    const left = Math.min(expiresAt - Date.now(), this.#ttlMs - (performance.now() - this.#expiry.seen));
    if (left > (this.#ttlMs * 3) / 4) return;
    await this.client.renew(this.id, epoch).catch(ignoreLostLease);
  }

  /** After a sleep. The epoch in the call shows that nobody else has had the lane since the owner's lease ran out. */
  async #resumeIfExpired({ state, holder, epoch }: LaneStatus): Promise<void> {
    if (state !== "expired" || holder !== this.owner) return;
    if (await this.client.resume(this.id, epoch).catch(ignoreLostLease)) this.#notify({ kind: "resumed" });
  }

  async #poll(): Promise<LaneStatus> {
    const { lane, events } = await this.whileHostLives(() => this.client.history(this.id, this.#eventsSeen));
    this.#eventsSeen += events.length;
    this.#report(events);
    return lane;
  }

  #report(events: readonly LaneEvent[]): void {
    for (const event of events) {
      if (event.kind === "refused") this.#refused(event);
      else if (event.kind === "grant")
        this.#notify({ kind: "grant", grant: event.grant, stateDir: this.#stateDir });
      else if (event.kind === "vacated") this.#interrupted = true;
      else if (event.kind === "stopped") this.#noteStopped();
      else if (event.kind === "released" && !this.stopped.aborted) this.#notify({ kind: "released" });
      else if (event.kind === "acquired" && this.#interrupted) {
        this.#interrupted = false;
        this.#notify(
          event.holder === this.owner ? { kind: "back" } : { kind: "away", holder: event.holder ?? "" },
        );
      }
    }
  }

  #noteStopped(): void {
    if (this.stopped.aborted) return;
    this.#notify({ kind: "stopped" });
    this.#stopped.abort(laneStopped());
  }

  #refused(refusal: Refusal): void {
    // Refused calls to the API are the operator's or this process's own. Only `connect` is the client's.
    if (refusal.door === "api" && refusal.subject !== "connect") return;
    const kind = refusalKind(refusal);
    if (this.#refusals.has(kind)) return;
    this.#refusals.set(kind, refusal);
    this.#notify({ kind: "refused", refusal });
  }
}

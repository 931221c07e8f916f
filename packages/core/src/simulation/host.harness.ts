import { decideAdmission } from "../decisions/admission.ts";
import {
  asEpoch,
  type Epoch,
  type LeaseCommand,
  type LeaseState,
  refusalToAct,
  stepLease,
} from "../lease/lease.ts";
import { describeEffect, describeRequest } from "../ledger/description.ts";
import type { StoredEffect } from "../ledger/effect.ts";
import { Ledger } from "../ledger/ledger.ts";
import type { LedgerCommand, LedgerLane } from "../ledger/ledger-commands.ts";
import { authorityOf } from "../policy/authority.ts";
import { parseOriginPattern } from "../request/origin.ts";
import { parseRequest } from "../request/parse.ts";
import type { World } from "./world.harness.ts";

const TTL_MS = 400;
const HOLD_MS = 150;
const ALLOW = [parseOriginPattern("https://site.example")];
const NO_POLICY = authorityOf(undefined, {}, 0);
const KEY = { digest: (bytes: Uint8Array) => Buffer.from(bytes).toString("base64"), seal: () => "" };

export interface Disk {
  epochs: Map<string, number>;
  effects: Map<string, StoredEffect>;
}
export interface Lease {
  lane: string;
  slot: string;
  holder: string;
  epoch: Epoch;
}
/** A page that waits for the answer to one request. */
export interface Page {
  id: string;
  request: string;
  url: URL;
  /** By GET, with the site's token in the link. */
  byLink: boolean;
  gone: boolean;
  hear(result: "ok" | "fail" | "unknown"): void;
}
type Reply = (ok: boolean, lease?: Lease) => void;

/** One life of a host: core's lease, admission and ledger, wired as the real host wires them, over a slow disk. */
export class SimulatedHost {
  readonly ledger = new Ledger();
  readonly lanes = new Map<string, { lane: LedgerLane; lease: LeaseState }>();
  readonly #laneOfSlot = new Map<string, string>();
  readonly #firstSeen = new Map<string, LeaseState>();
  readonly #held = new Map<string, { page: Page; lane: string; lease: LeaseState }>();
  readonly #writes: (() => void)[] = [];
  readonly #epochs: Map<string, number>;
  readonly #world: World;
  readonly #disk: Disk;
  dead = false;

  constructor(world: World, disk: Disk) {
    this.#world = world;
    this.#disk = disk;
    this.#epochs = new Map(world.fault === "a restart forgets the epochs" ? [] : disk.epochs);
    if (world.fault === "a restart deletes what was in flight") {
      for (const { id, state } of disk.effects.values()) if (state === "in-flight") disk.effects.delete(id);
    }
    if (world.fault === "a restart does not load unknown effects") return;
    this.#step({ kind: "recover", effects: [...disk.effects.values()] });
  }

  /** Opens a lane on a free slot, or hands the slot's lane on. */
  grant(wanted: LedgerLane & { slot: string }, holder: string, reply: Reply) {
    const { slot } = wanted;
    const id = this.#laneOfSlot.get(slot) ?? wanted.id;
    if (id === wanted.id) {
      const forgets = this.#world.fault === "a later lane does not share the account";
      const lane = forgets ? { ...wanted, account: undefined } : wanted;
      if (this.#step({ kind: "open", lane }).refusal) return reply(false);
      this.#laneOfSlot.set(slot, id);
      this.lanes.set(id, {
        lane,
        lease: { kind: "vacant", epoch: asEpoch((this.#epochs.get(slot) ?? 0) + 1) },
      });
    } else {
      const { epoch } = this.#leaseOf(id);
      if (!this.#stepLease(id, { kind: "handoff", epoch })) return reply(false);
      if (this.#world.fault === "a handoff keeps the epoch")
        this.lanes.get(id)!.lease = { kind: "vacant", epoch };
    }
    const { epoch } = this.#leaseOf(id);
    this.#epochs.set(slot, epoch);
    this.#write(() => this.#disk.epochs.set(slot, epoch));
    const acquire = () => {
      const ok = this.#stepLease(id, { kind: "acquire", epoch, holder, tokenDigest: holder, ttlMs: TTL_MS });
      reply(ok, { lane: id, slot, holder, epoch });
    };
    if (this.#world.fault === "a lease is granted before its epoch is on disk") acquire();
    else this.#write(acquire);
  }

  act(kind: "renew" | "release" | "command", { lane, holder, epoch }: Lease, reply: Reply) {
    const by = this.#world.fault === "tokens are not compared" ? "operator" : { tokenDigest: holder };
    if (kind !== "command") return reply(this.#stepLease(lane, { kind, epoch, by, ttlMs: TTL_MS }));
    const cached = this.#world.fault === "a connection keeps the lease that it first saw";
    const lease = (cached ? this.#firstSeen.get(holder) : undefined) ?? this.#leaseOf(lane);
    this.#firstSeen.set(holder, lease);
    reply(refusalToAct(lease, { epoch, by }, this.#world.hostTime()) === undefined);
  }

  /** Every request has a fresh token, and comes from a click of its own. */
  send(from: Lease, page: Page, effects: "none" | "approve" | "allow", mayWait = true) {
    if (page.gone) return;
    const { fault } = this.#world;
    const { lane } = from;
    const { id, url } = page;
    const lease = this.#leaseOf(lane);
    const time = this.#world.hostTime();
    const token = fault === "a fresh token makes a new request" ? `n${id}` : "csrf_token";
    const form = `note=${page.request}&${token}=${id}`;
    const request = page.byLink
      ? parseRequest({ method: "GET", url: new URL(`?${form}&_wpnonce=1`, url), purpose: "resource" })
      : parseRequest({ method: "POST", url, purpose: "resource" }, Buffer.from(form));
    const present = { lease, time, handoff: undefined, cutOff: undefined };
    // The page sent it under its own lease, which may have ended while it was on its way to the gate.
    const sentUnder = { kind: "held", ...from, tokenDigest: from.holder, expiresAt: Infinity } as const;
    const arrival =
      fault === "a request is given the current epoch" ? present : { ...present, lease: sentUnder };
    const terms = { allow: ALLOW, resources: [], effects };
    const admission = decideAdmission(
      {
        arrival,
        present,
        terms,
        authority: NO_POLICY,
        keptScripts: false,
        overRate: undefined,
        account: "passed",
      },
      request,
    );
    const cause = { by: "input", text: "clicked", gesture: id, routine: false } as const;
    const attempt = { id, lane, epoch: arrival.lease.epoch, url };
    if (admission.kind === "refuse") {
      const description = describeRequest(request, cause, undefined);
      this.#step({ kind: "refuse", ...attempt, description, refusal: admission.refusal });
      return page.hear("fail");
    }
    if (admission.kind !== "pass" || admission.decision.kind !== "effect")
      throw new Error(`A change to ${url.href} was not judged as an effect.`);
    const needsApproval = admission.held;
    const description = describeEffect(request, cause, admission.decision, KEY, time);
    const holdMs = needsApproval ? HOLD_MS : undefined;
    const step = this.#step({
      kind: "admit",
      ...attempt,
      description,
      lease,
      holdMs,
      mayWait,
      discreet: false,
    });
    if (step.waitFor) return this.#later(() => this.send(from, page, effects, false));
    if (step.refusal) return page.hear("fail");
    if (!needsApproval) return this.#leaveOnceWritten(page, () => this.#leaseOf(lane));
    this.#held.set(id, { page, lane, lease });
    if (this.#world.fault === "a held request is sent at once") this.#write(() => this.#carry(page));
  }

  abandon(page: Page) {
    if (this.#world.fault !== "a late answer is taken as heard") this.#step({ kind: "abandon", id: page.id });
  }

  decide(kind: "approve" | "deny" | "time-out", id: string, reply: Reply) {
    const held = this.#held.get(id);
    if (held === undefined) return reply(false);
    const survives = this.#world.fault === "a held request survives a handoff";
    const lease = () => (survives ? held.lease : this.#leaseOf(held.lane));
    const { refusal } = this.#step({ kind, id, by: "approver", lease: lease() });
    this.#held.delete(id);
    if (kind === "approve" && !refusal) this.#leaveOnceWritten(held.page, lease);
    this.#write(() => reply(!refusal));
  }

  reconcile(id: string, outcome: "applied" | "not-applied", reply: Reply) {
    const { refusal } = this.#step({ kind: "reconcile", id, outcome, by: "approver" });
    this.#write(() => reply(!refusal));
  }

  #leaveOnceWritten(page: Page, lease: () => LeaseState) {
    const leave = () => {
      const unreachable = this.#world.chance(3);
      if (unreachable)
        this.#step({ kind: "end", id: page.id, ending: { kind: "not-sent", reason: "No route." } });
      const { refusal } = this.#step({ kind: "leave", id: page.id, lease: lease() });
      if (refusal && this.#world.fault !== "the last check before leaving is ignored")
        return page.hear("fail");
      this.#requireUnclaimed(page);
      this.#carry(page);
    };
    if (this.#world.fault === "a request leaves before it is on disk") leave();
    else this.#write(leave);
  }

  /** Claims are not among the checker's guarantees, so they are judged here, without core's own matching. */
  #requireUnclaimed({ id, url }: Page) {
    if (this.#world.fault !== undefined) return;
    const own = this.ledger.effect(id)!.lane;
    const keepers = [
      ...[...this.#laneOfSlot.values()].map((lane) => ({ lane, claims: this.lanes.get(lane)!.lane.claims })),
      ...this.ledger.open().filter(({ state }) => state === "unknown"),
    ];
    const rival = keepers.find(
      ({ lane, claims }) => lane !== own && claims?.some((claim) => `${url.href}/`.startsWith(`${claim}/`)),
    );
    if (rival)
      throw new Error(`Effect ${id} of lane ${own} left for ${url.href}, which lane ${rival.lane} claims.`);
  }

  #carry(page: Page) {
    const { fault } = this.#world;
    this.#world.carry(page.request, (status) => {
      if (this.dead) return;
      if (status === undefined && fault === "a cut connection is tried again") return this.#carry(page);
      const kind = fault === "a cut connection is called not sent" ? "not-sent" : "lost";
      const heard = !page.gone || fault === "a late answer is taken as heard";
      const ending =
        status === undefined
          ? ({ kind, reason: "Cut." } as const)
          : ({
              kind: "answered",
              status: fault === "a 5xx is taken for a clear answer" ? 200 : status,
              heard,
            } as const);
      const effect = this.#step({ kind: "end", id: page.id, ending }).events[0]?.effect;
      if (effect?.hearing === undefined) return page.hear(status === 200 ? "ok" : "unknown");
      if (fault === "an answer counts as heard at its head")
        this.#step({ kind: "hearing", id: page.id, next: undefined });
      this.#later(() => this.#deliver(page, effect, status === 200));
    });
  }

  /** The answer's body and redirects, any of which may fail. */
  #deliver(page: Page, effect: StoredEffect, ok: boolean) {
    const { fault } = this.#world;
    const lost = this.#world.chance(10) || (page.gone && fault !== "a late answer is taken as heard");
    if (!lost) this.#step({ kind: "hearing", id: page.id, next: undefined });
    else if (fault !== "an answer counts as heard at its head")
      this.#step({ kind: "unheard", effect, reason: "Cut." });
    page.hear(ok && !lost ? "ok" : "unknown");
  }

  #leaseOf(lane: string): LeaseState {
    return this.lanes.get(lane)?.lease ?? { kind: "released", epoch: asEpoch(1) };
  }

  #stepLease(id: string, command: LeaseCommand) {
    const entry = this.lanes.get(id);
    if (entry === undefined) return false;
    const { state, events, refusal } = stepLease(entry.lease, command, this.#world.hostTime());
    entry.lease = state;
    for (const { kind } of events) {
      const shuts =
        kind === "expired" ||
        (kind === "vacated" && this.#world.fault !== "a held request survives a handoff");
      if (shuts) this.#step({ kind: "shut", lane: id });
      if (kind !== "released") continue;
      this.#step({ kind: "close", lane: id, completed: false });
      this.#laneOfSlot.delete(entry.lane.slot!);
    }
    return refusal === undefined;
  }

  #step(command: LedgerCommand) {
    const step = this.ledger.step(command, this.#world.hostTime());
    for (const { effect, refusal } of step.events) {
      this.#write(() => this.#disk.effects.set(effect.id, effect));
      if (refusal) this.#held.get(effect.id)?.page.hear("fail");
    }
    return step;
  }

  /** Writes reach the disk late and in order. A crash loses those that have not. */
  #write(action: () => void) {
    if (this.#writes.push(action) > 1) return;
    const flush = () => {
      for (let count = 1 + this.#world.below(8); count > 0 && this.#writes.length > 0; count--) {
        this.#writes[0]!();
        this.#writes.shift();
      }
      if (this.#writes.length > 0) this.#later(flush);
    };
    this.#later(flush);
  }

  #later(action: () => void) {
    this.#world.later(() => this.dead || action());
  }
}

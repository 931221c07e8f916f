import { LaneproofError } from "../errors/error.ts";
import { asEpoch, type LeaseState, refusalToAct } from "../lease/lease.ts";
import { claimsOver, type HeldClaim } from "./claims.ts";
import { hasLapsed, isInDoubt, isOpen, isPending, type StoredEffect, withoutValues } from "./effect.ts";
import type {
  Attempt,
  Ending,
  LedgerCommand,
  LedgerEvent,
  LedgerLane,
  LedgerStep,
} from "./ledger-commands.ts";
import { type Entry, OpenEffects } from "./open-effects.ts";
import * as refusals from "./refusals.ts";
import { canBeReconciled, decided, ended } from "./transitions.ts";

type Command<Kind> = Extract<LedgerCommand, { kind: Kind }>;

const NOTHING: LedgerStep = { events: [] };

/** How long a change that a look-up has found goes on blocking its own repeat. */
const FOUND_BLOCKS_MS = 86_400_000;

/**
 * The effect ledger of all lanes: a deterministic machine with no clock, randomness or I/O of its own.
 * It changes in place and forgets what has settled, so a step costs the same however long the history is.
 *
 * One effect goes `admit`, perhaps `approve`, `leave`, `end`, `hearing`, with `abandon` at any time. The caller must
 * - write every step's events to the store in the order of the steps;
 * - let the event that says `in-flight` reach the disk before `leave`;
 * - send nothing unless `leave` has just passed.
 */
export class Ledger {
  readonly #lanes = new Map<string, LedgerLane>();
  readonly #open = new OpenEffects();
  /** By lane, the action whose next request its holder has declared a different change, with the tool `different_change`. */
  readonly #declaredDifferent = new Map<string, { action: string; by: string; at: number }>();
  /** The claims of other hosts' open lanes. */
  #remoteClaims = new Map<string, readonly string[]>();

  step(command: LedgerCommand, now: number): LedgerStep {
    switch (command.kind) {
      case "recover":
        return { events: command.effects.filter(isOpen).flatMap((effect) => this.#recover(effect, now)) };
      case "mirror":
        return this.#mirror(command);
      case "open":
        return this.#openLane(command.lane, now);
      case "shut":
        this.#declaredDifferent.delete(command.lane);
        return { events: this.#stopWaiting(command.lane, refusals.controlEnded, now) };
      case "close":
        return this.#closeLane(command, now);
      case "refuse":
        return this.#stop(this.#draft(command, now), "denied", command.refusal, now);
      case "admit":
        return this.#admit(command, now);
      case "approve":
      case "deny":
        return this.#decide(command, now);
      case "reconcile":
        return this.#reconcile(command, now);
      case "look-up":
        return this.#lookUp(command, now);
      case "different":
        this.#declaredDifferent.set(command.lane, { action: command.action, by: command.by, at: now });
        return NOTHING;
      case "told":
        return this.#told(this.#open.get(command.id), now);
      case "leave":
        return this.#leave(command, now);
      case "withdraw":
        return this.#withdraw(this.#open.get(command.id), command.refusal, now);
      case "time-out":
        return { events: this.#timeOut(this.#open.get(command.id)?.effect, now).events };
      case "abandon":
        return {
          events: this.#abandon(
            this.#open.get(command.id),
            command.reason ?? "Its page stopped waiting.",
            now,
            command.lapsesAt,
          ),
        };
      case "unheard":
        return this.#unheard(this.effect(command.effect.id) ?? command.effect, command.reason, now);
      case "hearing":
        return this.#hearing(this.#open.get(command.id), command.next);
      case "end":
        return this.#end(this.#open.get(command.id), command.ending, now);
    }
  }

  /** An effect that can still change. For any other, ask the store. */
  effect(id: string): StoredEffect | undefined {
    return this.#open.get(id)?.effect;
  }

  /** The effects of one lane, or of all, that still block others: oldest first. */
  open(lane?: string): StoredEffect[] {
    return this.#open.list(lane).flatMap(({ effect }) => (isOpen(effect) ? [effect] : []));
  }

  /** What a handoff tells the new holder: all that is under way or in doubt. */
  pending(lane: string): StoredEffect[] {
    return this.open(lane).filter((effect) => isPending(effect) || isInDoubt(effect));
  }

  #recover(effect: StoredEffect, now: number): readonly LedgerEvent[] {
    if (effect.state === "held") {
      return this.#stop(effect, "not-sent", refusals.neverSent("The host stopped while it was held."), now)
        .events;
    }
    if (effect.state === "in-flight") {
      const reason = "The host stopped while it was on its way.";
      return this.#record({ ...effect, state: "unknown", reason }, "over", now).events;
    }
    if (effect.hearing !== undefined)
      return this.#unheard(effect, "The host stopped before the agent had heard the outcome.", now).events;
    this.#open.put({ effect, request: "over" });
    return this.#lapse({ effect, request: "over" }, now);
  }

  #mirror({ changed, gone, lanes }: Command<"mirror">): LedgerStep {
    for (const [lane, claims] of this.#remoteClaims) this.#open.claims.drop(claims, `lane ${lane}`);
    this.#remoteClaims = new Map(lanes.map(({ id, claims }) => [id, claims]));
    for (const [lane, claims] of this.#remoteClaims) this.#open.claims.keep(claims, `lane ${lane}`, lane);
    for (const id of gone) this.#open.forget(id);
    for (const effect of changed) {
      // This host still awaits the answer to a request that it has sent. One that it had not sent must never leave.
      const request = this.#open.get(effect.id)?.request === "out" ? "out" : "over";
      this.#open.forget(effect.id);
      this.#open.put({ effect, request });
    }
    return { events: changed.map((effect) => ({ effect })) };
  }

  #claimedBy(taken: HeldClaim): LaneproofError {
    return refusals.claimedBy(taken, this.#lanes.has(taken.lane) || this.#remoteClaims.has(taken.lane));
  }

  #openLane(lane: LedgerLane, now: number): LedgerStep {
    if (this.#lanes.has(lane.id)) throw new LaneproofError("INTERNAL", `Lane ${lane.id} is already open.`);
    const taken = this.#open.claims.overlapping(lane.claims, lane.id);
    if (taken !== undefined) return refused(this.#claimedBy(taken));
    const out = this.#open.outUnder(lane.claims, now);
    if (out !== undefined) return refused(refusals.stillChanging(out));
    this.#lanes.set(lane.id, lane);
    this.#open.claims.keep(lane.claims, `lane ${lane.id}`, lane.id);
    return NOTHING;
  }

  #closeLane({ lane, completed }: Command<"close">, now: number): LedgerStep {
    const stopped = this.#stopWaiting(lane, refusals.laneIsGone, now);
    const orphaned = this.#open.list(lane).flatMap((entry) => this.#abandon(entry, "Its lane ended.", now));
    const untold = this.#open.list(lane).flatMap((entry) => {
      if (entry.effect.hearing === undefined) return [];
      return completed && entry.effect.hearing === "agent"
        ? this.#hearing(entry, undefined).events
        : this.#unheard(entry.effect, "Its lane ended before the agent had heard the outcome.", now).events;
    });
    const lapsed = this.#open.list().flatMap((entry) => this.#lapse(entry, now));
    this.#declaredDifferent.delete(lane);
    this.#open.claims.drop(this.#lanes.get(lane)?.claims ?? [], `lane ${lane}`);
    this.#lanes.delete(lane);
    return { events: [...stopped, ...orphaned, ...untold, ...lapsed] };
  }

  #stopWaiting(lane: string, refusal: () => LaneproofError, now: number): LedgerEvent[] {
    const waiting = this.#open.list(lane).filter(({ request }) => request === "waiting");
    return waiting.flatMap(({ effect }) => this.#stop(effect, "not-sent", refusal(), now).events);
  }

  #admit(command: Command<"admit">, now: number): LedgerStep {
    const { lane, lease, holdMs, mayWait, follows = [], safe = false, discreet } = command;
    const draft = this.#draft(command, now);
    this.#open.arrived(draft.id, command.url);
    const refusal = this.#refusalOf(draft, lease, now);
    if (refusal !== undefined) return this.#stop(draft, "denied", refusal, now);

    const stated = this.#declaredDifferent.get(lane);
    const blocked = !safe && this.#open.blockerOf(draft, follows, now) !== undefined;
    const different = blocked && stated !== undefined && stated.action === draft.action;
    const effect = different ? decided(draft, "different", stated.by, stated.at) : draft;
    const repeat = blocked ? this.#open.blockerOf(effect, follows, now) : undefined;
    if (repeat !== undefined) {
      if (mayWait && (repeat.state === "unknown" || repeat.hearing === "page")) {
        this.#open.withdrawn(draft.id);
        return { events: [], waitFor: repeat.id };
      }
      return this.#refuseRepeat(draft, repeat, discreet, now);
    }
    if (different) this.#declaredDifferent.delete(lane);
    if (holdMs === undefined) return this.#record({ ...effect, state: "in-flight" }, "waiting", now);
    this.#open.heldOptions.set(effect.id, { follows, safe, discreet });
    return this.#record({ ...effect, state: "held", heldUntil: now + holdMs }, "waiting", now);
  }

  #refuseRepeat(effect: StoredEffect, repeat: StoredEffect, discreet: boolean, now: number): LedgerStep {
    const foreign = discreet && repeat.lane !== effect.lane && repeat.owner !== effect.owner;
    const step = this.#stop(
      effect,
      "denied",
      refusals.duplicateOf(foreign ? undefined : repeat, effect),
      now,
    );
    // The refusal tells the agent what a look-up found, or that a slow answer came, so that is no longer unheard.
    const tells = effect.gesture !== undefined && !foreign;
    return {
      ...step,
      events: [...step.events, ...(tells ? this.#told(this.#open.get(repeat.id), now).events : [])],
    };
  }

  #told(entry: Entry | undefined, now: number): LedgerStep {
    if (entry === undefined) return NOTHING;
    const { effect, request } = entry;
    if (effect.state === "applied" && effect.unheard)
      return this.#record({ ...effect, unheard: undefined }, request, now);
    if (effect.slowUntil === undefined || effect.hearing === "page") return NOTHING;
    this.#open.put({ effect: { ...effect, slowUntil: undefined }, request });
    return { events: [{ effect: { ...effect, slowUntil: undefined }, unseen: true }] };
  }

  #decide(command: Command<"approve" | "deny">, now: number): LedgerStep {
    const held = this.effect(command.id);
    if (held?.state !== "held") return refused(refusals.undecidable(held ?? command.stored, false));
    const effect = decided(held, command.kind, command.by, now);
    if (command.kind === "deny") {
      return {
        events: this.#stop(effect, "denied", refusals.neverSent("An approver denied it."), now).events,
      };
    }
    const { lease, by } = command;
    if ("holder" in lease && lease.holder === by) return refused(refusals.ownApproval());
    if (now >= (held.heldUntil ?? now)) return this.#timeOut(held, now);

    // The lease, claims and other effects may have changed while it was held, so they are checked again.
    const refusal = this.#refusalOf(effect, lease, now);
    if (refusal !== undefined) return this.#stop(effect, "denied", refusal, now);
    const { follows = [], safe = false, discreet = true } = this.#open.heldOptions.get(effect.id) ?? {};
    const repeat = safe ? undefined : this.#open.blockerOf(effect, follows, now);
    if (repeat !== undefined) return this.#refuseRepeat(effect, repeat, discreet, now);
    return this.#record({ ...effect, state: "in-flight" }, "waiting", now);
  }

  #withdraw(entry: Entry | undefined, refusal: LaneproofError, now: number): LedgerStep {
    if (entry?.request !== "waiting") return NOTHING;
    return this.#stop(entry.effect, entry.effect.state === "held" ? "denied" : "not-sent", refusal, now);
  }

  #timeOut(effect: StoredEffect | undefined, now: number): LedgerStep {
    if (effect?.state !== "held") return NOTHING;
    return this.#stop(effect, "not-sent", refusals.neverSent("Nobody approved it in time."), now);
  }

  #leave({ id, lease }: Command<"leave">, now: number): LedgerStep {
    const entry = this.#open.get(id);
    if (entry?.request !== "waiting" || entry.effect.state !== "in-flight") {
      return refused(refusals.neverSent("The request was withdrawn before it could leave."));
    }
    const refusal = this.#refusalOf(entry.effect, lease, now);
    if (refusal !== undefined) return this.#stop(entry.effect, "not-sent", refusal, now);
    this.#open.put({ effect: entry.effect, request: "out" });
    return NOTHING;
  }

  #abandon(
    entry: Entry | undefined,
    reason: string,
    now: number,
    lapsesAt = entry?.effect.lapsesAt,
  ): readonly LedgerEvent[] {
    if (entry?.request === "waiting") {
      return this.#stop(entry.effect, "not-sent", refusals.neverSent(reason), now).events;
    }
    if (entry?.effect.state !== "in-flight") return [];
    return this.#record({ ...entry.effect, state: "unknown", reason, lapsesAt }, "out", now).events;
  }

  #end(entry: Entry | undefined, ending: Ending, now: number): LedgerStep {
    if (entry === undefined || entry.request === "over") return NOTHING;
    if (entry.effect.state === "held") return { events: this.#abandon(entry, "The door gave it up.", now) };
    return this.#record(ended(entry.effect, ending), "over", now);
  }

  #hearing(entry: Entry | undefined, next: Command<"hearing">["next"]): LedgerStep {
    const outlivesCall = entry?.effect.state === "in-flight" && next === "call" && !entry.effect.repeatable;
    if (entry === undefined || (entry.effect.hearing === undefined && !outlivesCall)) return NOTHING;
    const effect = { ...entry.effect, hearing: next };
    this.#open.put({ effect, request: entry.request });
    return { events: [{ effect, unseen: true }] };
  }

  #unheard(effect: StoredEffect, reason: string, now: number): LedgerStep {
    if (effect.state !== "answered" || effect.unheard || effect.repeatable) return NOTHING;
    return this.#record({ ...effect, hearing: undefined, unheard: true, reason }, "over", now);
  }

  #lapse({ effect, request }: Entry, now: number): readonly LedgerEvent[] {
    if (now >= (effect.slowUntil ?? Infinity)) return this.#told({ effect, request }, now).events;
    if (!hasLapsed(effect, now) || effect.hearing !== undefined) return [];
    const repeatable = effect.state === "applied" ? undefined : true;
    return this.#record({ ...effect, lapsesAt: undefined, repeatable }, request, now).events;
  }

  #reconcile({ id, by, outcome, stored }: Command<"reconcile">, now: number): LedgerStep {
    const entry = this.#open.get(id);
    if (entry === undefined || !canBeReconciled(entry.effect))
      return refused(refusals.undecidable(entry?.effect ?? stored, true));
    const settled = { state: outcome, hearing: undefined, lapsesAt: undefined };
    return this.#record({ ...decided(entry.effect, outcome, by, now), ...settled }, entry.request, now);
  }

  /** The agent does not learn a look-up's result, so an effect that it finds applied goes on blocking a retry. */
  #lookUp({ id, outcome }: Command<"look-up">, now: number): LedgerStep {
    const entry = this.#open.get(id);
    if (entry === undefined || !isInDoubt(entry.effect)) return NOTHING;
    const blocks =
      outcome === "applied"
        ? { unheard: true as const, lapsesAt: now + FOUND_BLOCKS_MS }
        : { lapsesAt: undefined };
    return this.#record(
      { ...decided(entry.effect, outcome, "look-up", now), state: outcome, ...blocks },
      entry.request,
      now,
    );
  }

  /** Why a lane may not cause this effect now: its lease, or another lane's claim. */
  #refusalOf(effect: StoredEffect, lease: LeaseState, now: number): LaneproofError | undefined {
    if (!this.#lanes.has(effect.lane)) return refusals.laneIsGone();
    const stale = refusalToAct(lease, { epoch: asEpoch(effect.epoch), by: "operator" }, now);
    if (stale !== undefined) return stale;
    const taken = this.#open.claims.foreign(claimsOver(this.#open.urlOf(effect)), effect.lane);
    return taken && this.#claimedBy(taken);
  }

  #draft({ id, lane, epoch, url, description }: Attempt, now: number): StoredEffect {
    const { slot, account, owner, claims: own = [] } = this.#lanes.get(lane) ?? {};
    const over = new Set(own.length === 0 ? [] : claimsOver(url));
    const claims = own.filter((claim) => over.has(claim));
    return {
      version: 1,
      id,
      lane,
      epoch,
      ...description,
      url: withoutValues(url),
      state: "denied",
      createdAt: now,
      changedAt: now,
      slot,
      account,
      owner,
      ...(claims.length === 0 ? {} : { claims }),
    };
  }

  /** Ends an effect that has not left, and never will. */
  #stop(
    effect: StoredEffect,
    state: "denied" | "not-sent",
    refusal: LaneproofError,
    now: number,
  ): LedgerStep {
    const { events } = this.#record({ ...effect, state, reason: refusal.message }, "over", now);
    return { events: events.map((event) => ({ ...event, refusal })), refusal };
  }

  #record(changed: StoredEffect, request: Entry["request"], now: number): LedgerStep {
    const hearing =
      changed.state === "answered" || changed.state === "in-flight" ? changed.hearing : undefined;
    const effect = { ...changed, hearing, changedAt: now };
    this.#open.put({ effect, request });
    return { events: [{ effect }] };
  }
}

function refused(refusal: LaneproofError): LedgerStep {
  return { events: [], refusal };
}

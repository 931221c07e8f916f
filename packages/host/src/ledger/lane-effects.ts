import {
  type Attempt,
  BRIEF_BLOCK_MS,
  type Cause,
  describeEffect,
  type Description,
  type Effect,
  type Epoch,
  LaneproofError,
  type LeaseState,
  type LedgerCommand,
  type LedgerEvent,
  type LedgerLane,
  type LedgerStep,
  looksLikeChange,
  MESSAGE,
  type ParsedRequest,
  type PassingEffect,
  showEffect,
  type StoredEffect,
} from "@laneproof/core";
import { SINGLE_HOST } from "../cluster/membership.ts";
import type { Outcome } from "../http/request.ts";
import { awakeNow } from "../runtime/awake-clock.ts";
import { within } from "../runtime/deadline.ts";
import { LIMITS } from "../runtime/limits.ts";
import type { Signal } from "../runtime/signals.ts";
import type { DurableLedger } from "./durable-ledger.ts";
import { changeOf, type EffectChange, type Entering } from "./effect-change.ts";
import type { HeldRequests } from "./held-requests.ts";
import type { LookUps } from "./look-ups.ts";

/** How long a request waits for an earlier one of its action to settle, before it is refused. */
const BRIEF_WAIT_MS = 2000;

/** A client may give up on a click whose response takes longer than this, without the host's knowing. */
const SLOW_MS = 2000;
const SLOW_BLOCKS_MS = 600_000;

/** A page can be refused any number of times. Past this many, refusals are only counted, in the lane's record. */
const MOST_DENIED_KEPT = 1000;

/** A request that the lane's terms let through as an effect. */
interface Candidate {
  readonly request: ParsedRequest;
  readonly abandoned: Signal;
  readonly cause: Cause;
  readonly decision: PassingEffect;
  /** The lane's epoch when the request came. */
  readonly epoch: Epoch;
  /** The effects whose redirects have led to it. */
  readonly follows: readonly string[];
  /** Whether the lane is under a policy. */
  readonly discreet: boolean;
  /** Set if it needs approval. It is called when the wait for an approver starts. */
  readonly held: (() => void) | undefined;
  /** Policy's current refusal of it, if any. */
  readonly objection: () => LaneproofError | undefined;
}

/** An effect that is on disk as `in-flight`. */
export interface Admitted {
  /** Call it just before the first byte. It throws if the effect may not leave after all. */
  leaving(): void;
  /** Returns the effect, if it is now `answered` and its page has yet to get the outcome. */
  ended(outcome: Outcome): Promise<StoredEffect | undefined>;
}

interface LaneEffectsParts {
  readonly lane: LedgerLane;
  readonly laneName: string;
  readonly held: HeldRequests;
  readonly isRead: (url: URL) => boolean;
  readonly ledger: DurableLedger;
  readonly lease: { readonly state: LeaseState };
  readonly lookUps: LookUps;
  readonly approvalMs: number;
}

/** One lane's share of the ledger. It takes each of the lane's effects from the network door to its outcome. */
export class LaneEffects {
  readonly held: HeldRequests;
  readonly #parts: LaneEffectsParts;
  readonly #lane: string;
  readonly #ledger: DurableLedger;
  /** For each effect that has not left yet, a function that checks it against policy again. */
  readonly #waiting = new Set<() => void>();
  readonly #underWay = new Map<string, Promise<void>>();
  /** The latest navigation caused by an input, and how long requests that the page aborts for it stay in doubt. */
  #navigation: { readonly gesture: string; readonly afterMs: number } | undefined;
  #entering: Entering | undefined;
  #unfollow: () => void = () => undefined;
  #denied = 0;
  #admitted = 0;

  private constructor(parts: LaneEffectsParts) {
    this.#parts = parts;
    this.held = parts.held;
    this.#lane = parts.lane.id;
    this.#ledger = parts.ledger;
  }

  /** Throws `RECORD_CLAIMED` if another lane has one of the claims. */
  static async open(parts: LaneEffectsParts): Promise<LaneEffects> {
    const { lane, ledger } = parts;
    const effects = new LaneEffects(parts);
    const open = (): unknown => effects.#must({ kind: "open", lane });
    try {
      // Only its claims concern other lanes.
      await (lane.claims.length === 0 ? open() : ledger.decide(open).then(() => ledger.saved()));
      return effects;
    } catch (error) {
      effects.close(false);
      throw error;
    }
  }

  /** Resolves once the effect is on disk as `in-flight`, or rejects with what to tell its page. */
  async admit(candidate: Candidate): Promise<Admitted> {
    const { request, abandoned, cause, decision, epoch } = candidate;
    const { key, membership } = this.#ledger;
    const description = describeEffect(request, cause, decision, key, membership.now(), this.#parts.isRead);
    const attempt = this.#attempt(request.url, epoch, { ...description, laneName: this.#parts.laneName });
    const { id } = attempt;
    const { approved } = await this.#enter(attempt, candidate);

    const abandon = (): void => {
      const navigation = this.#navigation;
      const beside =
        cause.by !== "page" &&
        cause.gesture === navigation?.gesture &&
        !decision.knownChange &&
        !looksLikeChange(request);
      this.#step({
        kind: "abandon",
        id,
        lapsesAt: beside ? membership.now() + navigation.afterMs : undefined,
      });
    };
    abandoned.addEventListener("abort", abandon);
    if (abandoned.aborted) abandon();
    const reconsider = (): LaneproofError | undefined => {
      const refusal = this.#ledger.membership.refusal() ?? candidate.objection();
      if (refusal) this.#step({ kind: "withdraw", id, refusal });
      return refusal;
    };
    this.#waiting.add(reconsider);
    reconsider();
    try {
      if (approved) await Promise.all([this.#ledger.saved(), approved]);
      await this.#ledger.saved();
    } catch (error) {
      this.#step({
        kind: "end",
        id,
        ending: { kind: "not-sent", reason: "It could not be written to the ledger." },
      });
      throw error;
    } finally {
      this.#waiting.delete(reconsider);
    }
    const settle = decision.lookUp && (await this.#parts.lookUps.prepare(id, decision.lookUp, request));
    let leftAt = Infinity;
    let finish = (): void => undefined;
    const underWay = new Promise<void>((resolve) => (finish = resolve));
    this.#underWay.set(id, underWay);
    return {
      leaving: () => {
        const refusal = reconsider();
        if (refusal) throw refusal;
        this.#must({ kind: "leave", id, lease: this.#parts.lease.state });
        leftAt = membership.now();
      },
      ended: async (outcome) => {
        abandoned.removeEventListener("abort", abandon);
        const now = membership.now();
        // Only a click or a key returns before its answer. A script can wait for it, and a person sees it.
        const slow =
          cause.by === "input" && cause.control !== undefined && !cause.person && now - leftAt > SLOW_MS;
        const ending =
          outcome.kind === "answered"
            ? {
                ...outcome,
                status: request.method === MESSAGE ? undefined : outcome.status,
                slowUntil: slow ? now + SLOW_BLOCKS_MS : undefined,
              }
            : outcome;
        const effect = this.#step({ kind: "end", id, ending }).events[0]?.effect;
        // The row says `in-flight` until this is written, which a restart reads as `unknown`. Another host reads it at once.
        if (effect?.state !== "answered" || effect.unheard || membership !== SINGLE_HOST)
          await this.#ledger.saved().catch(() => undefined);
        settle?.();
        this.#underWay.delete(id);
        finish();
        return effect?.hearing === undefined ? undefined : effect;
      },
    };
  }

  /**
   * An input has made its page navigate. Pages then send locks, drafts and statistics that they do not wait for. If the
   * navigation is itself an effect, as a form's POST is, those side requests are not what the input was for.
   */
  navigated(cause: Cause, asEffect: boolean): void {
    if (cause.by === "page") return;
    this.#navigation = { gesture: cause.gesture, afterMs: asEffect ? 0 : BRIEF_BLOCK_MS };
  }

  get deniedLeftOut(): number {
    return Math.max(0, this.#denied - MOST_DENIED_KEPT);
  }

  /** Records an effect that was refused before it got here. Past a limit it is only told to watchers, and not `kept`. */
  refuse(url: URL, epoch: Epoch, refusal: LaneproofError, describe: (kept: boolean) => Description): string {
    const attempt = this.#attempt(url, epoch, describe(this.#denied < MOST_DENIED_KEPT));
    this.#step({ kind: "refuse", refusal, ...attempt });
    return attempt.id;
  }

  /** The holder's statement that its next request of this effect's action is a different change from the one in doubt. */
  stateDifferent(effect: StoredEffect | undefined, by: string): void {
    if (effect?.lane !== this.#lane || effect.state !== "denied" || effect.action === undefined) {
      throw new LaneproofError(
        "INVALID",
        "That is no effect of this lane that was refused. Give the id that the DUPLICATE_EFFECT refusal names for this.",
      );
    }
    this.#step({ kind: "different", lane: this.#lane, action: effect.action, by });
  }

  find(id: string): Promise<StoredEffect | undefined> {
    return this.#ledger.find(id);
  }

  /** Policy has changed: what is held and no longer allowed is denied now, and never reaches an approver. */
  reconsider(): void {
    for (const reconsider of this.#waiting) reconsider();
  }

  /** Calls `listener` with each new state of each of the lane's effects, until the returned function is called. */
  watch(listener: (effect: Effect) => void): () => void {
    return this.#ledger.watch(this.#lane, ({ effect }) => listener(showEffect(effect)));
  }

  /** The same for one listener, until the lane has finished. */
  follow(listener: (change: EffectChange) => void): void {
    this.#unfollow = this.#ledger.watch(this.#lane, (event) => listener(changeOf(event, this.#entering)));
  }

  /** Oldest first. */
  async all(): Promise<Effect[]> {
    return (await this.#ledger.ofLane(this.#lane)).map(showEffect);
  }

  pending(): Effect[] {
    return this.#ledger.pending(this.#lane).map(showEffect);
  }

  /** Whether the host still waits for its answer, or is about to have a look-up's. */
  isAwaited(id: string): boolean {
    return this.#underWay.has(id) || this.#parts.lookUps.isDue(id);
  }

  /** The lease has ended: what has not left never will. */
  shut(): void {
    this.#step({ kind: "shut", lane: this.#lane });
  }

  /** The lane has ended: what has left is `unknown`, and its claims last only as long as that. */
  close(completed: boolean): void {
    this.#step({ kind: "close", lane: this.#lane, completed });
  }

  /** Resolves when every effect that has been admitted so far has ended. */
  async settled(): Promise<void> {
    await Promise.all(this.#underWay.values());
  }

  /** After `close`: resolves when its last answers have come and have been looked up. */
  async finished(): Promise<void> {
    await this.settled();
    await this.#parts.lookUps.settled();
    this.#parts.lookUps.close();
    this.#unfollow();
  }

  #attempt(url: URL, epoch: Epoch, description: Description): Attempt {
    return { id: this.#ledger.newId(), lane: this.#lane, epoch, url, description };
  }

  async #enter(
    attempt: Attempt,
    { request, cause, decision, held, follows, discreet }: Candidate,
  ): Promise<{ approved?: Promise<void> }> {
    const holdMs = held ? this.#parts.approvalMs : undefined;
    const deadline = awakeNow() + BRIEF_WAIT_MS;
    const enter = (
      mayWait: boolean,
    ): { approved?: Promise<void>; change?: Promise<LedgerEvent | "late"> } => {
      const refusal = this.#pastLimit(held !== undefined, attempt.description);
      if (refusal) this.#must({ kind: "refuse", refusal, ...attempt });
      const lease = this.#parts.lease.state;
      const { waitFor } = this.#must({
        kind: "admit",
        ...attempt,
        lease,
        follows,
        safe: decision.repeatable,
        discreet,
        holdMs,
        mayWait,
      });
      // Both waits subscribe in the same tick as the step, so that no change can be missed.
      if (waitFor !== undefined) return { change: this.#nextChange(waitFor, deadline - awakeNow()) };
      this.#admitted++;
      if (!held) return {};
      const approved = this.#approval(attempt.id, this.held.add(attempt.id, request, cause));
      // It may reject before its caller awaits it.
      approved.catch(() => undefined);
      held();
      return { approved };
    };
    for (let mayWait = true; ;) {
      const { approved, change } = await this.#ledger.decide(() => {
        this.#entering = { request, cause };
        try {
          return enter(mayWait);
        } finally {
          this.#entering = undefined;
        }
      });
      if (change === undefined) return { approved };
      mayWait = (await change) !== "late";
    }
  }

  #pastLimit(needsApproval: boolean, { chatter }: Description): LaneproofError | undefined {
    if (this.#admitted >= LIMITS.effects) {
      const message = `A lane causes at most ${LIMITS.effects} effects. Nothing was sent. Open a new lane.`;
      return new LaneproofError("LIMIT", message);
    }
    if (!needsApproval || this.held.size < LIMITS.heldRequests) return undefined;
    const held = this.#ledger.pending(this.#lane).filter(({ state }) => state === "held");
    if (held.length < LIMITS.heldRequests) return undefined;
    const refusal = new LaneproofError(
      "LIMIT",
      `A lane has at most ${LIMITS.heldRequests} requests waiting for approval. Nothing was sent. Wait for an approver.`,
    );
    // A page's chatter must not keep a real request from its approver.
    const oldest = chatter ? undefined : held.find((one) => one.chatter && one.repeatable);
    if (oldest === undefined) return refusal;
    this.#step({ kind: "withdraw", id: oldest.id, refusal });
    return undefined;
  }

  async #approval(id: string, forget: () => void): Promise<void> {
    const change = await this.#nextChange(id, this.#parts.approvalMs, "real");
    forget();
    const { refusal } = change === "late" ? (this.#step({ kind: "time-out", id }).events[0] ?? {}) : change;
    if (refusal) throw refusal;
  }

  async #nextChange(id: string, ms: number, clock?: "real"): Promise<LedgerEvent | "late"> {
    let unwatch = (): void => undefined;
    const change = await within(
      ms,
      new Promise<LedgerEvent>((resolve) => (unwatch = this.#ledger.watch(id, resolve, { unseenToo: true }))),
      clock,
    );
    unwatch();
    return change;
  }

  #step(command: LedgerCommand): LedgerStep {
    // An effect that is already in the store must have its end there too.
    if (command.kind !== "refuse" && command.kind !== "admit") return this.#ledger.step(command);
    return this.#ledger.step(command, ({ state }) => state !== "denied" || this.#denied++ < MOST_DENIED_KEPT);
  }

  #must(command: LedgerCommand): LedgerStep {
    const step = this.#step(command);
    if (step.refusal) throw step.refusal;
    return step;
  }
}

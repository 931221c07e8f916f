import {
  type Attempt,
  COMPARED_BODY_BYTES,
  type Effect,
  type Ending,
  type Epoch,
  type HeldRequest,
  LaneproofError,
  type LedgerCommand,
  type LedgerEvent,
  type LedgerLane,
  type LedgerStep,
  maskRequest,
  samenessBytes,
  showEffect,
} from "@laneproof/core";
import { within } from "../deadline.ts";
import type { Tenure } from "../lane/tenure.ts";
import { LIMITS } from "../limits.ts";
import type { DoorRequest, Passage } from "../network-door/gate.ts";
import type { Signal } from "../network-door/signals.ts";
import type { DurableLedger } from "./durable-ledger.ts";

/** How long a request waits for an unknown effect at the same place to settle, before it is refused. */
const BRIEF_WAIT_MS = 2000;

/** A page can be refused without end. Past this many, refusals are only counted, in the lane's record. */
const MOST_DENIED_KEPT = 1000;

/** A request that the lane's terms let through as an effect. */
export interface Candidate {
  readonly request: DoorRequest;
  /** The lane's epoch when the request came. */
  readonly epoch: Epoch;
  readonly operations: readonly string[];
  readonly needsApproval: boolean;
  /** Why policy no longer lets it leave, if it does not. */
  readonly objection: () => LaneproofError | undefined;
}

interface LaneEffectsParts {
  readonly lane: LedgerLane;
  readonly ledger: DurableLedger;
  readonly tenure: Tenure;
  readonly approvalMs: number;
}

/** One lane's share of the ledger. It takes each of the lane's effects from the network door to its outcome. */
export class LaneEffects {
  readonly #lane: string;
  readonly #ledger: DurableLedger;
  readonly #tenure: Tenure;
  readonly #approvalMs: number;
  /** What approvers may see. Bodies live only here, and only while they are held. */
  readonly #held = new Map<string, () => HeldRequest>();
  /** For each effect that has not left yet, the step that asks policy about it again. */
  readonly #waiting = new Set<() => void>();
  readonly #underWay = new Set<Promise<void>>();
  /** Endings that are being stored. Until one is, nobody knows whether its page will hear it. */
  readonly #ending = new Set<Promise<void>>();
  #denied = 0;
  #admitted = 0;

  private constructor(options: LaneEffectsParts) {
    this.#lane = options.lane.id;
    this.#ledger = options.ledger;
    this.#tenure = options.tenure;
    this.#approvalMs = options.approvalMs;
  }

  /** Throws `RECORD_CLAIMED` if another lane has one of the claims. */
  static async open(parts: LaneEffectsParts): Promise<LaneEffects> {
    const { lane, ledger } = parts;
    const effects = new LaneEffects(parts);
    const open = (): unknown => effects.#must({ kind: "open", lane });
    try {
      // Only its claims concern other lanes.
      await (lane.claims.length === 0 ? open() : ledger.ruling(open).then(() => ledger.saved()));
      return effects;
    } catch (error) {
      effects.close();
      throw error;
    }
  }

  /** Resolves once the effect is on disk as `in-flight`, or rejects with what to tell its page. */
  async admit(candidate: Candidate): Promise<Pick<Passage, "leaving" | "ended">> {
    const { request } = candidate;
    const body = await request.body(COMPARED_BODY_BYTES);
    await Promise.all(this.#ending);
    const attempt = this.#attempt(candidate);
    const { id } = attempt;
    const { approved } = await this.#enter(attempt, candidate, body);

    const abandon = (): void => void this.#step({ kind: "abandon", id });
    request.abandoned.addEventListener("abort", abandon);
    if (request.abandoned.aborted) abandon();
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
    return this.#passage(id, reconsider, request.abandoned, () =>
      request.abandoned.removeEventListener("abort", abandon),
    );
  }

  /** Records an effect that was refused before it got here. */
  refuse(candidate: Pick<Candidate, "request" | "epoch" | "operations">, refusal: LaneproofError): void {
    this.#step({ kind: "refuse", refusal, ...this.#attempt(candidate) });
  }

  /** Policy has changed: what is held and no longer allowed is denied now, and never reaches an approver. */
  reconsider(): void {
    for (const reconsider of this.#waiting) reconsider();
  }

  heldRequest(id: string): HeldRequest | undefined {
    return this.#held.get(id)?.();
  }

  /** Calls `listener` with each new state of each of the lane's effects, until the returned function is called. */
  watch(listener: (effect: Effect) => void): () => void {
    return this.#ledger.watch(this.#lane, ({ effect }) => listener(showEffect(effect)));
  }

  /** Oldest first. */
  async all(): Promise<Effect[]> {
    return (await this.#ledger.ofLane(this.#lane)).map(showEffect);
  }

  pending(): Effect[] {
    return this.#ledger.pending(this.#lane).map(showEffect);
  }

  /** The lease has ended: what has not left never will. */
  shut(): void {
    this.#step({ kind: "shut", lane: this.#lane });
  }

  /** The lane has ended: what has left is `unknown`, and its claims last only as long as that. */
  close(): void {
    this.#step({ kind: "close", lane: this.#lane });
  }

  /** Resolves when the door has stopped listening for every effect that it has let through so far. */
  async settled(): Promise<void> {
    await Promise.all(this.#underWay);
  }

  #attempt({ request, epoch, operations }: Pick<Candidate, "request" | "epoch" | "operations">): Attempt {
    return {
      id: this.#ledger.newId(),
      lane: this.#lane,
      epoch,
      method: request.method,
      url: request.url,
      operations,
    };
  }

  async #enter(
    attempt: Attempt,
    { request, needsApproval }: Candidate,
    body: Buffer | undefined,
  ): Promise<{ approved?: Promise<void> }> {
    const digest = this.#ledger.digest(samenessBytes(request, body));
    const holdMs = needsApproval ? this.#approvalMs : undefined;
    const deadline = performance.now() + BRIEF_WAIT_MS;
    const enter = (
      mayWait: boolean,
    ): { approved?: Promise<void>; change?: Promise<LedgerEvent | "late"> } => {
      const refusal = this.#pastLimit(needsApproval);
      if (refusal) this.#must({ kind: "refuse", refusal, ...attempt });
      const lease = this.#tenure.state;
      const { waitFor } = this.#must({ kind: "admit", ...attempt, lease, digest, holdMs, mayWait });
      // Either wait starts along with the entry, so that no change can be missed.
      if (waitFor !== undefined) return { change: this.#nextChange(waitFor, deadline - performance.now()) };
      this.#admitted++;
      if (!needsApproval) return {};
      const approved = this.#approval(attempt.id, () => maskRequest(request, body));
      // It may fail before its caller has it.
      approved.catch(() => undefined);
      return { approved };
    };
    for (let mayWait = true; ;) {
      const { approved, change } = await this.#ledger.ruling(() => enter(mayWait));
      if (change === undefined) return { approved };
      mayWait = (await change) !== "late";
    }
  }

  #pastLimit(needsApproval: boolean): LaneproofError | undefined {
    if (this.#admitted >= LIMITS.effects) {
      const message = `A lane causes at most ${LIMITS.effects} effects. Nothing was sent. Open a new lane.`;
      return new LaneproofError("LIMIT", message);
    }
    if (!needsApproval || this.#held.size < LIMITS.heldRequests) return undefined;
    return new LaneproofError(
      "LIMIT",
      `A lane has at most ${LIMITS.heldRequests} requests waiting for approval. Nothing was sent. Wait for an approver.`,
    );
  }

  async #approval(id: string, show: () => HeldRequest): Promise<void> {
    this.#held.set(id, show);
    const change = await this.#nextChange(id, this.#approvalMs);
    this.#held.delete(id);
    const { refusal } = change === "late" ? (this.#step({ kind: "time-out", id }).events[0] ?? {}) : change;
    if (refusal) throw refusal;
  }

  async #nextChange(id: string, ms: number): Promise<LedgerEvent | "late"> {
    let unwatch = (): void => undefined;
    const change = await within(
      ms,
      new Promise<LedgerEvent>((resolve) => (unwatch = this.#ledger.watch(id, resolve))),
    );
    unwatch();
    return change;
  }

  #passage(
    id: string,
    reconsider: () => LaneproofError | undefined,
    abandoned: Signal,
    stopListening: () => void,
  ): Pick<Passage, "leaving" | "ended"> {
    let finish = (): void => undefined;
    const underWay = new Promise<void>((resolve) => (finish = resolve));
    this.#underWay.add(underWay);
    return {
      leaving: () => {
        const refusal = reconsider();
        if (refusal) throw refusal;
        this.#must({ kind: "leave", id, lease: this.#tenure.state });
      },
      ended: async (ending) => {
        stopListening();
        const stored = this.#end(id, ending, abandoned);
        this.#ending.add(stored);
        await stored;
        this.#ending.delete(stored);
        this.#underWay.delete(underWay);
        finish();
      },
    };
  }

  async #end(id: string, ending: Ending, abandoned: Signal): Promise<void> {
    const effect = this.#step({ kind: "end", id, ending }).events[0]?.effect;
    // If this write fails the row stays `in-flight`, which a restart reads as `unknown`.
    await this.#ledger.saved().catch(() => undefined);
    if (effect?.state === "answered" && !effect.unheard && abandoned.aborted)
      this.#step({ kind: "unheard", effect });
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

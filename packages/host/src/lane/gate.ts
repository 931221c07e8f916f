import { EventEmitter } from "node:events";
import {
  COMPARED_BODY_BYTES,
  decideWithin,
  needsBodyWithin,
  type Epoch,
  LaneproofError,
  type LaneTerms,
  originOf,
  RateLimit,
  refusalToGoOn,
} from "@laneproof/core";
import type { LaneEffects } from "../effects/lane-effects.ts";
import { LIMITS } from "../limits.ts";
import type { DoorRequest, Gate, Passage } from "../network-door/gate.ts";
import type { AccountGuard } from "../readiness/account-guard.ts";
import type { Takeover } from "../presentation/takeover.ts";
import type { Mandate } from "../policy/mandate.ts";
import type { Trace } from "../tracing.ts";
import { BARRIER_DOMAIN } from "./barrier.ts";
import type { Journal } from "./journal.ts";
import type { KeptDocuments } from "./kept-documents.ts";
import { hadItPassed, needsOf } from "./needs.ts";
import type { Tenure } from "./tenure.ts";

/**
 * A stretch of a handoff, when nobody holds the lane and the door is otherwise shut.
 * - `keeping`: the old holder's pages live on. Their reads wait for the new lease, and their effects are refused.
 * - `reloading`: only freshly loaded pages run. Their reads pass, and their effects wait for the new lease.
 */
type Interlude = "keeping" | "reloading";

export interface GateParts {
  readonly terms: LaneTerms;
  readonly mandate: Mandate;
  readonly tenure: Tenure;
  readonly journal: Journal;
  readonly effects: LaneEffects;
  readonly account: AccountGuard;
  readonly kept: KeptDocuments;
  readonly takeover: Takeover;
  readonly trace: Trace;
}

/** The lane's side of its network door: it asks the terms, the lease and the ledger about every request. */
export class LaneGate implements Gate {
  /** How many requests have come, barriers aside: all of them, and those that are not a GET. */
  readonly arrivals = { all: 0, writes: 0 };
  /** Tells of each request as its first byte leaves. */
  readonly departures = new EventEmitter<{ left: [request: DoorRequest] }>();
  readonly #parts: GateParts;
  readonly #rate = new RateLimit(LIMITS.requests);
  #interlude: { readonly kind: Interlude; readonly over: Promise<void> } | undefined;

  constructor(parts: GateParts) {
    this.#parts = parts;
  }

  async during<Result>(kind: Interlude, work: () => Promise<Result>): Promise<Result> {
    let finish = (): void => undefined;
    this.#interlude = { kind, over: new Promise((resolve) => (finish = resolve)) };
    try {
      return await work();
    } finally {
      this.#interlude = undefined;
      finish();
    }
  }

  async admit(request: DoorRequest): Promise<Passage> {
    if (request.background || request.url.hostname.endsWith(`.${BARRIER_DOMAIN}`)) {
      throw new LaneproofError("ORIGIN_DENIED", "This request is the browser's own, and goes nowhere.");
    }
    this.arrivals.all++;
    if (request.method !== "GET") this.arrivals.writes++;
    const { tenure, trace } = this.#parts;
    const span = trace.start("network-door.request", {
      "laneproof.epoch": tenure.state.epoch,
      "laneproof.purpose": request.purpose,
    });
    try {
      const passage = await this.#judge(request);
      const ended: Passage["ended"] = async (outcome) => {
        await passage.ended(outcome);
        span.end(
          outcome.kind === "answered" ? undefined : new LaneproofError("UPSTREAM_FAILED", outcome.reason),
        );
      };
      const leaving = (): void => {
        passage.leaving();
        this.departures.emit("left", request);
      };
      return { ...passage, leaving, ended };
    } catch (error) {
      span.end(error);
      this.refused(request, error);
      throw error;
    }
  }

  refused(request: DoorRequest, refusal: unknown): void {
    if (!(refusal instanceof LaneproofError)) return;
    const { terms, tenure, journal } = this.#parts;
    const { code, message } = refusal;
    const subject = originOf(request.url) ?? request.url.protocol;
    journal.refused(tenure.state.epoch, {
      door: "network",
      code,
      subject,
      message,
      ...needsOf(terms, request),
    });
  }

  async #judge(request: DoorRequest): Promise<Passage> {
    const { tenure, effects, kept, account, takeover } = this.#parts;
    // Taken before any wait. A page could otherwise drag its body out until the lane has another holder.
    const { epoch } = tenure.state;
    const terms = takeover.terms(this.#parts.terms);
    // A person is there to sign in, which the account check would refuse for being signed out.
    const guard = takeover.current ? undefined : account;
    const interlude = this.#interlude;
    const shut = interlude?.kind === "reloading" ? tenure.cutOff() : tenure.refusal();
    const suspect = kept.mayActForAnother();

    const { mandate } = this.#parts;
    const needsBody = needsBodyWithin(mandate.authority(), terms, request);
    const body = needsBody ? await request.body(COMPARED_BODY_BYTES) : undefined;
    const authority = mandate.authority();
    const decision = decideWithin(authority, terms, request, body);
    if (decision.kind === "refused") {
      const otherwise = hadItPassed(terms, request, body);
      const operations = otherwise.kind === "effect" ? otherwise.operations : [];
      if (otherwise.kind !== "read") effects.refuse({ request, epoch, operations }, decision.refusal);
      throw decision.refusal;
    }
    if (!this.#rate.admits("", performance.now())) {
      const refusal = tooManyRequests();
      if (decision.kind === "effect")
        effects.refuse({ request, epoch, operations: decision.operations }, refusal);
      throw refusal;
    }
    const objection = (): LaneproofError | undefined => {
      const now = mandate.authority();
      return now === authority ? undefined : refusalToGoOn(decision, decideWithin(now, terms, request, body));
    };
    const mayBePrivate = decision.match === "exact";
    if (decision.kind === "read") {
      if (interlude?.kind === "keeping") await interlude.over;
      else if (shut) throw shut;
      return { kind: "read", mayBePrivate, objection, ...this.#reading(epoch, objection) };
    }

    const candidate = {
      request,
      epoch,
      operations: decision.operations,
      needsApproval: decision.needsApproval || suspect,
      objection,
    };
    // A handoff waits for its own navigations, so those cannot wait for it. One that is an effect is refused.
    if (interlude && !shut && request.purpose !== "navigation") await interlude.over;
    const stale = (): LaneproofError | undefined => tenure.refusal({ epoch, by: "operator" });
    const refusal = shut ?? stale() ?? (await guard?.refusal(request)) ?? stale();
    if (refusal) {
      effects.refuse(candidate, refusal);
      throw refusal;
    }
    return { kind: "effect", mayBePrivate, objection, ...(await effects.admit(candidate)) };
  }

  #reading(epoch: Epoch, objection: () => LaneproofError | undefined): Pick<Passage, "leaving" | "ended"> {
    const { tenure } = this.#parts;
    const leaving = (): void => {
      const withdrawn = tenure.cutOff() ?? objection();
      if (withdrawn) throw withdrawn;
      if (this.#interlude?.kind === "reloading" && tenure.state.epoch === epoch) return;
      const refusal = tenure.refusal({ epoch, by: "operator" });
      if (refusal) throw refusal;
    };
    leaving();
    return { leaving, ended: () => Promise.resolve() };
  }
}

function tooManyRequests(): LaneproofError {
  return new LaneproofError(
    "LIMIT",
    `A lane sends at most ${LIMITS.requests.perSecond} requests a second. Nothing was sent. Close the page that sends so many.`,
  );
}

import { EventEmitter } from "node:events";
import {
  type Admission,
  decideAdmission,
  decideWithin,
  describeRequest,
  type EgressTerms,
  fixOf,
  type HandoffPhase,
  type LaneMoment,
  LaneproofError,
  mayBePrivate,
  mayPassWithSomeBody,
  needsOf,
  originOf,
  outsideTheLane,
  type ParsedRequest,
  parseMessage,
  parseRequest,
  RateLimit,
  refusalToGoOn,
  refusalToRead,
  type Secret,
} from "@laneproof/core";
import { BARRIER_DOMAIN } from "../browser/contexts/door-check.ts";
import { type Documents, REFUSAL_HOST, refusedOriginOf } from "../http/confinement.ts";
import type { DoorRequest, MessageGate, Permit } from "../http/request.ts";
import type { Chain } from "../ledger/outcome-tracker.ts";
import type { Gate } from "../network-door/gate.ts";
import { LIMITS } from "../runtime/limits.ts";
import type { Signal } from "../runtime/signals.ts";
import { FailedReads } from "./failed-reads.ts";
import type { Arrival, GateParts } from "./gate-parts.ts";

/** The lane's side of its network door. It gathers what `decideAdmission` needs, and carries the answer out. */
export class LaneGate implements Gate {
  /** Counts of the requests that have arrived, except the host's own markers: all of them, and those that are not a GET. */
  readonly arrivals = { all: 0, writes: 0 };
  /** Emits each request as its first byte leaves. */
  readonly departures = new EventEmitter<{ left: [request: DoorRequest] }>();
  /** Emits every refusal, with the id under which the holder can ask to have it lifted, if it can. */
  readonly refusals = new EventEmitter<{
    refused: [request: ParsedRequest, refusal: LaneproofError, grantable: string | undefined];
  }>();
  readonly failures = new FailedReads();
  readonly failed: Gate["failed"] = (request, failure) => this.failures.add(request, failure);
  readonly #parts: GateParts;
  readonly #rate = new RateLimit(LIMITS.requests);
  readonly #basicUsed = new Map<string, number>();
  readonly #withheld = new Set<string>();
  readonly #refusedEffects = new WeakMap<ParsedRequest, string>();
  #handoff: { readonly phase: HandoffPhase; readonly over: Promise<void> } | undefined;

  constructor(parts: GateParts) {
    this.#parts = parts;
  }

  async during<Result>(phase: HandoffPhase, work: () => Promise<Result>): Promise<Result> {
    let finish = (): void => undefined;
    this.#handoff = { phase, over: new Promise((resolve) => (finish = resolve)) };
    try {
      return await work();
    } finally {
      this.#handoff = undefined;
      finish();
    }
  }

  async admit(request: DoorRequest): Promise<Permit> {
    if (request.background || request.url.hostname.endsWith(`.${BARRIER_DOMAIN}`)) {
      throw new LaneproofError("ORIGIN_DENIED", "This request is the browser's own, and goes nowhere.");
    }
    if (request.url.hostname === REFUSAL_HOST) throw outsideTheLane(refusedOriginOf(request.url));
    this.arrivals.all++;
    if (request.method !== "GET") this.arrivals.writes++;
    const { lease, trace, bodies, outcomes } = this.#parts;
    const span = trace.start("network-door.request", {
      "laneproof.epoch": lease.state.epoch,
      "laneproof.purpose": request.purpose,
    });
    const arrival = this.#arrive(request, request.abandoned, outcomes.chainOf(request));
    let parsed: ParsedRequest | undefined;
    let free: (() => void) | undefined;
    try {
      const read = await bodies.read(request, () => mayPassWithSomeBody(arrival.snapshot.terms, request));
      free = read.free;
      const permit = await this.#judgeWithSecrets((parsed = parseRequest(request, read.body)), arrival);
      const ended: Permit["ended"] = async (outcome) => {
        await permit.ended(outcome);
        free?.();
        span.end(
          outcome.kind === "answered" ? undefined : new LaneproofError("UPSTREAM_FAILED", outcome.reason),
        );
      };
      const leaving = (): void => {
        permit.leaving();
        this.#parts.origins.left(request.url, permit.mayBePrivate);
        this.departures.emit("left", request);
      };
      return { ...permit, leaving, ended };
    } catch (thrown) {
      free?.();
      const { chain } = arrival;
      const error = chain && thrown instanceof LaneproofError ? outcomes.failed(chain, thrown) : thrown;
      if (chain && error === thrown) outcomes.left(chain);
      span.end(error);
      this.#note(parsed ?? parseRequest(request), error);
      throw error;
    }
  }

  refused(request: DoorRequest, refusal: unknown): void {
    this.#note(parseRequest(request), refusal);
  }

  documentsOf(url: URL): Documents {
    return this.#parts.origins.documentsOf(url);
  }

  #arrive(
    door: DoorRequest,
    abandoned: Signal,
    chain: Chain | undefined,
    held = (): void => undefined,
  ): Arrival {
    const { origins, takeover, kept, account, causes } = this.#parts;
    const snapshot = {
      arrival: this.#moment(),
      terms: origins.terms(),
      keptScripts: kept.mayActForAnother(),
      overRate: undefined,
      // A person is there to sign in, which the account check would refuse for being signed out.
      account: takeover.current || !(account.hasCheck || account.blocked) ? "passed" : "unchecked",
    } as const;
    const redirected = chain !== undefined && !chain.scripted;
    return {
      snapshot,
      narrowings: this.#parts.grants.narrowings,
      door,
      abandoned,
      chain,
      held,
      causeOf: redirected ? () => chain.cause : causes.arriving(door),
    };
  }

  #moment(): LaneMoment {
    const { lease } = this.#parts;
    const time = lease.now();
    // This also ends a lease whose time has run out, so that it stays over even if the clock is then set back.
    lease.refusal();
    return { lease: lease.state, time, handoff: this.#handoff?.phase, cutOff: lease.cutOff() };
  }

  /** A sign-in needs no leave from the lane's `effects` setting. Its rules, and policy, judge it like any other change. */
  #judgeWithSecrets(request: ParsedRequest, arrival: Arrival): Promise<Permit> {
    const { secrets, takeover, account } = this.#parts;
    const plan = secrets.plan(request, takeover.current !== undefined);
    if (plan === undefined) return this.#judge(request, arrival);
    const { use } = plan;
    if (use.kind === "refused") {
      if (request.method !== "GET") this.#recordRefused(request, arrival, undefined, use.refusal);
      throw use.refusal;
    }
    const snapshot = {
      ...arrival.snapshot,
      terms: { ...arrival.snapshot.terms, effects: "allow" },
      // The account check would refuse it for being signed out.
      account: account.blocked ? "unchecked" : "passed",
    } as const;
    return this.#judge(
      request,
      use.kind === "sign-in" ? { ...arrival, snapshot, signsIn: true } : arrival,
    ).then((permit) => plan.extend(permit, (secret) => this.#used(secret)));
  }

  #used({ name, kind, origin }: Secret): void {
    const { history, lease } = this.#parts;
    const { epoch } = lease.state;
    // HTTP Basic goes with every request, and is recorded once in an epoch.
    if (kind === "basic" && this.#basicUsed.get(name) === epoch) return;
    this.#basicUsed.set(name, epoch);
    history.add(epoch, { kind: "secret-used", name, origin });
  }

  async #judge(request: ParsedRequest, arrival: Arrival): Promise<Permit> {
    const { policy, grants, origins, account, observer } = this.#parts;
    let snapshot = arrival.snapshot;
    let counted = false;
    for (;;) {
      const authority = policy.authority();
      const admission = decideAdmission({ ...snapshot, present: this.#moment(), authority }, request);
      // A request that is refused anyway does not count against the rate limit.
      if (admission.kind !== "refuse" && !counted && !this.#rate.admits("", performance.now())) {
        snapshot = { ...snapshot, overRate: tooManyRequests() };
        continue;
      }
      counted = true;
      switch (admission.kind) {
        case "wait-for-handoff":
          await this.#handoff?.over;
          break;
        case "check-account":
          snapshot = { ...snapshot, account: (await account.refusal(arrival.door)) ?? "passed" };
          break;
        case "refuse":
          if (admission.effect)
            this.#recordRefused(request, arrival, admission.effect.name, admission.refusal);
          throw admission.refusal;
        case "pass": {
          const objection = (): LaneproofError | undefined => {
            const now = policy.authority();
            const narrowed = grants.narrowings !== arrival.narrowings;
            if (now === authority && !narrowed) return undefined;
            const terms = narrowed ? { ...origins.terms(), effects: snapshot.terms.effects } : snapshot.terms;
            return refusalToGoOn(admission.decision, decideWithin(now, terms, request));
          };
          if (observer === undefined) return this.#pass(request, arrival, admission, objection);
          const cause = arrival.causeOf(request);
          return observer.passing(request, cause, arrival.abandoned, () =>
            this.#pass(request, { ...arrival, causeOf: () => cause }, admission, objection),
          );
        }
      }
    }
  }

  async #pass(
    request: ParsedRequest,
    arrival: Arrival,
    { decision, epoch, held }: Extract<Admission, { kind: "pass" }>,
    objection: () => LaneproofError | undefined,
  ): Promise<Permit> {
    const { effects, outcomes, causes, policy } = this.#parts;
    const { abandoned, chain } = arrival;
    const stopped = (): LaneproofError | undefined =>
      refusalToRead(this.#moment(), epoch) ?? policy.refusal();
    const how = {
      stopped,
      kind: decision.kind,
      mayBePrivate: mayBePrivate(decision.match),
      objection,
      search: decision.withoutToken ? this.#withoutToken(request) : undefined,
      messages: decision.judgesMessages ? this.#messageGate(request, arrival.door) : undefined,
    };
    if (request.purpose === "navigation" && chain === undefined)
      effects.navigated(arrival.causeOf(request), decision.kind === "effect");
    if (decision.kind === "read") {
      const leaving = (): void => {
        const refusal = objection() ?? stopped();
        if (refusal) throw refusal;
      };
      const answered = causes.reading();
      const ended = async (): Promise<undefined> => {
        answered?.();
      };
      return {
        ...how,
        leaving,
        followsEffect: chain !== undefined && chain.effects.length > 0,
        ...(chain
          ? outcomes.follow(request, abandoned, chain, ended)
          : { ended, explain: (failure) => outcomes.explainRead(failure) }),
      };
    }

    const cause = arrival.causeOf(request);
    const admitted = await effects.admit({
      request,
      abandoned,
      cause,
      // Signing in twice does no harm, and failed tries have a limit of their own.
      decision: arrival.signsIn
        ? { ...decision, name: decision.name ?? "Sign in", repeatable: true }
        : decision,
      epoch,
      follows: chain?.effects.map(({ id }) => id) ?? [],
      discreet: policy.signed !== undefined,
      held: held ? arrival.held : undefined,
      objection,
    });
    const own = outcomes.follow(request, abandoned, outcomes.begin(request, cause, chain), (outcome) =>
      admitted.ended(
        outcome.kind === "answered" && outcomes.isCancelled(cause) ? { ...outcome, heard: false } : outcome,
      ),
    );
    return { ...how, leaving: () => admitted.leaving(), ...own };
  }

  #messageGate(socket: ParsedRequest, door: DoorRequest): MessageGate {
    return {
      admit: (message, closed, held) => {
        const parsed = parseMessage(socket, message);
        return this.#judge(parsed, this.#arrive(door, closed, undefined, held)).catch((error: unknown) => {
          this.#note(parsed, error);
          throw error;
        });
      },
    };
  }

  #withoutToken({ url, mark }: ParsedRequest): string | undefined {
    const { history, lease } = this.#parts;
    if (!this.#withheld.has(url.origin))
      history.add(lease.state.epoch, { kind: "token-withheld", origin: url.origin });
    this.#withheld.add(url.origin);
    return mark?.kind === "search" ? mark.withoutToken : undefined;
  }

  #recordRefused(
    request: ParsedRequest,
    { snapshot, causeOf }: Arrival,
    name: string | undefined,
    refusal: LaneproofError,
  ): void {
    const terms: EgressTerms = snapshot.terms;
    const effect = this.#parts.effects.refuse(request.url, snapshot.arrival.lease.epoch, refusal, (kept) => ({
      ...describeRequest(request, causeOf(request), name),
      fix:
        kept && !isAboutSecret(refusal) && needsOf(terms, request).needs === "effects"
          ? fixOf(terms, request)
          : undefined,
    }));
    this.#refusedEffects.set(request, effect);
  }

  #note(request: ParsedRequest, refusal: unknown): void {
    if (!(refusal instanceof LaneproofError)) return;
    const { grants, lease, history } = this.#parts;
    const { code, message } = refusal;
    const subject = originOf(request.url) ?? request.url.protocol;
    history.refused(lease.state.epoch, {
      door: "network",
      code,
      subject,
      message,
      ...(!isAboutSecret(refusal) && needsOf(grants.terms, request)),
    });
    const grantable = grants.refused(request, refusal, this.#refusedEffects.get(request));
    this.refusals.emit("refused", request, refusal, grantable);
  }
}

/** No wider declaration would lift such a refusal. */
function isAboutSecret({ details }: LaneproofError): boolean {
  return details?.secret === true;
}

function tooManyRequests(): LaneproofError {
  return new LaneproofError(
    "LIMIT",
    `A lane sends at most ${LIMITS.requests.perSecond} requests a second. Nothing was sent. Close the page that sends so many.`,
  );
}

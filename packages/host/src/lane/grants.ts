import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import {
  type Binding,
  changeFor,
  decidedAction,
  decideEgress,
  describeAction,
  describeChange,
  type Grant,
  type Granting,
  type GrantSnapshot,
  type InForce,
  isInForce,
  LaneproofError,
  type LaneTerms,
  type NamedRefusal,
  ownApproval,
  type ParsedRequest,
  refusalToAllow,
  refusalToGrant,
  refusedReadOf,
  termsWith,
  topicsOf,
  whyNoChange,
  withoutGrant,
} from "@laneproof/core";
import type { LanePolicy } from "../policy/lane-policy.ts";
import { GrantableRefusals, type Refused } from "./grantable-refusals.ts";
import type { HistoryRecorder } from "./history.ts";
import type { KeptDocuments } from "./kept-documents.ts";
import type { LaneLease } from "./lease.ts";
import type { Takeover } from "./takeover.ts";

/**
 * Of one lane's requests: over its life, at once, and how many may be declined before it can make no more. What
 * people decide unasked is counted apart, so that an agent cannot use it up.
 */
const MOST = { requests: 100, waiting: 10, declined: 5, unasked: 100 };

interface GrantParts {
  readonly terms: LaneTerms;
  readonly policy: Pick<LanePolicy, "authority" | "personSignedIn">;
  readonly history: Pick<HistoryRecorder, "add" | "facts" | "events">;
  readonly lease: Pick<LaneLease, "state">;
  readonly binding: Binding | undefined;
  readonly takeover: Pick<Takeover, "current">;
  readonly kept: Pick<KeptDocuments, "mayActForAnother">;
}

/** What a person decides: a request that waits, a refusal that nobody asked about, a held request's action, or a withdrawal. */
export type GrantDecision =
  | ({ readonly kind: "grant"; readonly id: string } & Granting)
  | { readonly kind: "decline" | "withdraw"; readonly id: string }
  | ({ readonly kind: "lift" } & NamedRefusal & Granting)
  | {
      readonly kind: "allow" | "deny";
      readonly effect: string;
      readonly request: ParsedRequest;
      readonly name: string | undefined;
    };

/** What a lane's holder has asked to be allowed, and what people have added to its terms or taken from them. */
export class LaneGrants {
  readonly changes = new EventEmitter<{
    /** A request has stopped waiting, or a grant has come into force or ended. */
    decided: [grant: Grant];
    /** A person has taken something from the terms. What is open or under way must be judged again. */
    narrowed: [];
  }>().setMaxListeners(0);
  /** How often `narrowed` has been emitted. */
  narrowings = 0;
  readonly #parts: GrantParts;
  readonly #refusals = new GrantableRefusals();
  /** These two are by the grant's id. */
  readonly #grants = new Map<string, Grant>();
  readonly #waiting = new Map<string, Refused>();
  readonly #declinedTopics = new Set<string>();
  /** In the order in which they were decided. */
  #inForce: readonly InForce[] = [];
  #holder: string;
  #terms: LaneTerms;
  #termsOfPerson: LaneTerms;

  constructor(parts: GrantParts) {
    this.#parts = parts;
    this.#holder = parts.terms.owner;
    this.#terms = this.#termsOfPerson = parts.terms;
  }

  /** The declared terms with all that is in force. It is the same object until the next decision or handoff. */
  get terms(): LaneTerms {
    return this.#parts.takeover.current ? this.#termsOfPerson : this.#terms;
  }

  /** The agent that has the lane, or gets it back after a takeover. */
  get holder(): string {
    return this.#holder;
  }

  /** Every one so far, oldest first. */
  get all(): Grant[] {
    return [...this.#grants.values()];
  }

  find(id: string): Grant | undefined {
    return this.#grants.get(id);
  }

  /**
   * Notes a refusal, which the ledger may have as `effect`. If the holder can ask to have it lifted, this gives the id
   * for that.
   */
  refused(request: ParsedRequest, refusal: LaneproofError, effect?: string): string | undefined {
    if (
      (refusal.code !== "ORIGIN_DENIED" && refusal.code !== "EFFECT_DENIED") ||
      this.#parts.takeover.current
    )
      return undefined;
    const change = changeFor(this.#snapshot(), request);
    if (change === undefined) {
      if (effect)
        this.#refusals.keepWhyNot(effect, whyNoChange(this.#snapshot(), request) ?? refusal.message);
      return undefined;
    }
    // A person may still grant what the holder may not ask for again.
    const id = this.#refusals.keep(change, request, this.#waiting.values(), effect);
    return this.#refusalToNag({ change, request }) ? undefined : id;
  }

  /** Turns a refusal into a request. Asking again gives the same request, as it stands. */
  ask(refusal: string, reason: string): Grant {
    const earlier = this.all.findLast((one) => one.refusal === refusal && one.holder === this.#holder);
    if (earlier) return earlier;
    const refused = this.#refusals.find(refusal);
    if (refused === undefined) {
      throw new LaneproofError(
        "UNAVAILABLE",
        'This lane has no recent refusal with that id. Give the "refusal" from a result\'s "news", like "refusal-1". One that came with no id cannot be granted.',
      );
    }
    const objection =
      this.#refusalOfNoNeed(refused) ??
      this.#refusalToNag(refused) ??
      this.#refusalOfMore() ??
      refusalToGrant(this.#snapshot(), refused.change, refused.request);
    if (objection) throw objection;
    const grant = { ...this.#draftFor(refused), reason };
    this.#waiting.set(grant.id, refused);
    return this.#note(grant);
  }

  /** Throws if the decision cannot be made now. Otherwise gives the grant as the decision would leave it. */
  consider(decision: GrantDecision, by: string): Grant {
    return this.#plan(decision, by).grant;
  }

  /** The decision holds at both doors when this returns. `considered` is what `consider` gave, which was audited. */
  decide(decision: GrantDecision, by: string, considered?: Grant): Grant {
    const { grant: planned, request } = this.#plan(decision, by);
    if (decision.kind === "withdraw") return this.#withdraw(planned, request);
    if (considered && planned.state === "granted" && !isSameOffer(planned, considered))
      throw new LaneproofError(
        "STALE_EFFECT",
        "The lane changed meanwhile, so nothing was granted. Look again.",
      );
    const isNew =
      considered !== undefined && !this.#grants.has(planned.id) && !this.#grants.has(considered.id);
    const grant = { ...planned, ...(isNew && { id: considered.id }), decidedBy: by, decidedAt: Date.now() };
    if (grant.state === "declined") this.#decline(grant, request);
    else {
      const action = grant.action && decidedAction(this.#terms, request, grant.action.decision);
      const added = { id: grant.id, change: grant, action, request };
      this.#use([...this.#inForce, added], termsWith(this.#terms, [added]));
    }
    this.#settle(grant);
    if (grant.state === "denied") this.#narrowed();
    return grant;
  }

  /**
   * Call it when a handoff begins. A person granted each change to one holder, so another gets none of them. A denial
   * stays. A takeover, and the hand-back after it, keep all.
   */
  handedOn(to: string): void {
    // A handoff is marked as a takeover just after it has begun.
    queueMicrotask(() => {
      if (this.#parts.takeover.current || to === this.#holder) return;
      this.#holder = to;
      this.#use(this.#inForce.filter(({ action }) => action?.decision === "deny"));
      this.#refusals.clear();
      for (const grant of this.all) {
        if (grant.state === "waiting") this.#settle({ ...grant, state: "withdrawn" });
        if (grant.state === "granted") this.#settle({ ...grant, state: "revoked" });
      }
    });
  }

  #plan(decision: GrantDecision, by: string): { grant: Grant; request: ParsedRequest } {
    if (this.#parts.lease.state.kind === "released")
      throw new LaneproofError("STALE_EFFECT", "There is nothing to decide: its lane has ended.");
    switch (decision.kind) {
      case "grant":
      case "decline": {
        const [grant, refused] = [this.#grants.get(decision.id), this.#waiting.get(decision.id)];
        if (!grant || !refused) throw this.#stale(decision.id, "does not wait for a decision");
        if (decision.kind === "grant") return this.#planGrant(grant, refused, decision, grant.id);
        return { grant: { ...grant, state: "declined" }, request: refused.request };
      }
      case "lift":
        return this.#planLift(decision);
      case "allow":
      case "deny":
        return this.#planAction(decision, by);
      case "withdraw": {
        const [grant, inForce] = [
          this.#grants.get(decision.id),
          this.#inForce.find(({ id }) => id === decision.id),
        ];
        if (!grant || !inForce) throw this.#stale(decision.id, "is not in force");
        const withdrawn = { state: "revoked", withdrawnBy: by, withdrawnAt: Date.now() } as const;
        return { grant: { ...grant, ...withdrawn }, request: inForce.request };
      }
    }
  }

  #planGrant(
    grant: Grant,
    { change, request }: Refused,
    { effects = "approve" }: Granting,
    subject: string,
  ): { grant: Grant; request: ParsedRequest } {
    const refusal = refusalToGrant(this.#snapshot(), change, request);
    if (refusal) throw new LaneproofError(refusal.code, `${subject} cannot be granted. ${refusal.message}`);
    return {
      grant: { ...grant, state: "granted", rule: grant.rule && { ...grant.rule, effect: effects } },
      request,
    };
  }

  /** If the holder has asked for the same change, that request is the one granted. */
  #planLift({ effect, ...decision }: NamedRefusal & Granting): { grant: Grant; request: ParsedRequest } {
    const earlier = effect === undefined ? this.#refusedOrigin(decision) : this.#refusals.ofEffect(effect);
    const { request } = earlier;
    const noNeed = this.#refusalOfNoNeed(earlier);
    if (noNeed) throw noNeed;
    // Grants have come and gone since, so the narrowest change may be another.
    const refused = { ...earlier, change: changeFor(this.#snapshot(), request) ?? earlier.change };
    const same = (one: Refused): boolean => JSON.stringify(one.change) === JSON.stringify(refused.change);
    const asked = this.#grants.get([...this.#waiting].find(([, one]) => same(one))?.[0] ?? "");
    if (!asked) this.#requireRoom();
    return this.#planGrant(asked ?? { ...this.#draftFor(refused), effect }, refused, decision, "That");
  }

  /** The history keeps a refused origin for longer than its request is kept. */
  #refusedOrigin(named: NamedRefusal): Refused {
    const { origin, access, request } = refusedReadOf(this.#parts.history.events, named);
    return this.#refusals.ofOrigin(origin, access) ?? { id: undefined, change: { origin, access }, request };
  }

  #planAction(
    { kind, effect, request, name }: Extract<GrantDecision, { request: unknown }>,
    by: string,
  ): { grant: Grant; request: ParsedRequest } {
    const { lease, kept } = this.#parts;
    if (kind === "allow") {
      if ("holder" in lease.state && lease.state.holder === by) throw ownApproval();
      const refusal = refusalToAllow({ ...this.#snapshot(), keptScripts: kept.mayActForAnother() }, request);
      if (refusal) throw refusal;
    }
    this.#requireRoom();
    const state = kind === "allow" ? "granted" : "denied";
    return { grant: { ...this.#draft(), effect, state, ...describeAction(request, kind, name) }, request };
  }

  /** What was granted on top of it goes too. The holder may not ask for it again. */
  #withdraw(grant: Grant, request: ParsedRequest): Grant {
    const { state, withdrawnBy, withdrawnAt } = grant;
    const before = this.#inForce;
    this.#use(withoutGrant(this.#parts.terms, before, grant.id));
    this.#decline(grant, request);
    for (const { id } of before.filter((one) => !this.#inForce.includes(one)))
      this.#settle({ ...(this.#grants.get(id) ?? grant), state, withdrawnBy, withdrawnAt });
    this.#narrowed();
    return grant;
  }

  #decline(grant: Grant, request: ParsedRequest): void {
    const [topic] = topicsOf(grant, request);
    if (topic !== undefined) this.#declinedTopics.add(topic);
  }

  #narrowed(): void {
    this.narrowings++;
    this.changes.emit("narrowed");
  }

  #use(inForce: readonly InForce[], terms = termsWith(this.#parts.terms, inForce)): void {
    const { granted } = terms;
    this.#inForce = inForce;
    this.#terms = terms;
    // A person may act wherever the lane may visit.
    this.#termsOfPerson = granted ? { ...terms, granted: { ...granted, visits: [] } } : terms;
  }

  #snapshot(): GrantSnapshot {
    const { policy, binding } = this.#parts;
    return { terms: this.#terms, authority: policy.authority(), binding };
  }

  #draft(): Pick<Grant, "id" | "lane" | "holder" | "createdAt"> {
    const id = `grant-${randomBytes(8).toString("hex")}`;
    return { id, lane: this.#parts.history.facts.lane.id, holder: this.#holder, createdAt: Date.now() };
  }

  #draftFor({ id, change, request }: Refused): Grant {
    const words = describeChange(this.#terms, change, request, this.#parts.policy.personSignedIn);
    return { ...this.#draft(), refusal: id, state: "waiting", ...change, ...words };
  }

  #stale(id: string, what: string): LaneproofError {
    return new LaneproofError(
      "STALE_EFFECT",
      `${id} ${what}: it is ${this.#grants.get(id)?.state ?? "unknown"}.`,
    );
  }

  #refusalOfNoNeed({ request }: Refused): LaneproofError | undefined {
    if (decideEgress(this.#terms, request).kind === "refused") return undefined;
    return new LaneproofError("INVALID", "Another grant already allows that. Do the refused step again.");
  }

  #refusalToNag({ change, request }: Omit<Refused, "id">): LaneproofError | undefined {
    if (this.#declinedTopics.size === 0) return undefined;
    const advice = "Do not ask again or look for another way: say what you could not do.";
    if (topicsOf(change, request).some((topic) => this.#declinedTopics.has(topic)))
      return new LaneproofError("SCOPE_DENIED", `A person has already declined that. ${advice}`);
    if (this.all.filter(({ state }) => state === "declined").length < MOST.declined) return undefined;
    const message = `A person has declined ${MOST.declined} of this lane's requests, so it can make no more. ${advice}`;
    return new LaneproofError("LIMIT", message);
  }

  #refusalOfMore(): LaneproofError | undefined {
    if (this.all.filter(({ reason }) => reason !== undefined).length >= MOST.requests)
      return new LaneproofError(
        "LIMIT",
        `A lane makes at most ${MOST.requests} requests. Ask the operator for a lane that declares what you need.`,
      );
    if (this.#waiting.size >= MOST.waiting)
      return new LaneproofError(
        "LIMIT",
        `At most ${MOST.waiting} of a lane's requests wait at once. Wait for a decision.`,
      );
    return undefined;
  }

  #requireRoom(): void {
    if (this.all.filter((one) => one.reason === undefined && isInForce(one)).length < MOST.unasked) return;
    throw new LaneproofError(
      "LIMIT",
      `A lane has at most ${MOST.unasked} decisions in force that its agent did not ask for. Withdraw one, or declare rules.`,
    );
  }

  #settle(grant: Grant): void {
    this.#waiting.delete(grant.id);
    this.changes.emit("decided", this.#note(grant));
  }

  #note(grant: Grant): Grant {
    const { history, lease } = this.#parts;
    this.#grants.set(grant.id, grant);
    history.add(lease.state.epoch, { kind: "grant", grant });
    return grant;
  }
}

function isSameOffer(a: Grant, b: Grant): boolean {
  return a.holder === b.holder && a.access === b.access && (a.rule === undefined) === (b.rule === undefined);
}

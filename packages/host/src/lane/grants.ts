import { randomBytes } from "node:crypto";
import { EventEmitter } from "node:events";
import {
  type Binding,
  type Change,
  changeFor,
  decideEgress,
  describeChange,
  type Grant,
  type Granting,
  type GrantSnapshot,
  LaneproofError,
  type LaneTerms,
  type ParsedRequest,
  refusalToGrant,
  topicsOf,
  withChange,
} from "@laneproof/core";
import type { LanePolicy } from "../policy/lane-policy.ts";
import type { HistoryRecorder } from "./history.ts";
import type { LaneLease } from "./lease.ts";
import type { Takeover } from "./takeover.ts";

/** Of one lane's requests: over its life, at once, and how many may be declined before it can make no more. */
const MOST = { requests: 100, waiting: 10, declined: 5 };

/** How many refusals can still be asked about. Those that need a rule are fewer, because each keeps a request's body. */
const MOST_KEPT = { origins: 200, rules: 32 };

interface GrantParts {
  readonly terms: LaneTerms;
  readonly policy: Pick<LanePolicy, "authority" | "personSignedIn">;
  readonly history: Pick<HistoryRecorder, "add" | "facts">;
  readonly lease: Pick<LaneLease, "state">;
  readonly binding: Binding | undefined;
  readonly takeover: Pick<Takeover, "current">;
}

/** A refusal that a grant could lift. Its request is kept in memory alone, so that policy can judge it again. */
interface Refused {
  readonly id: string;
  readonly change: Change;
  readonly request: ParsedRequest;
}

export type GrantDecision = ({ readonly kind: "grant" } & Granting) | { readonly kind: "decline" };

/** What a lane's holder has asked to be allowed, and what a person has added to its terms. */
export class LaneGrants {
  /** Emits each request that stops waiting, and each grant that is revoked. */
  readonly changes = new EventEmitter<{ decided: [grant: Grant] }>().setMaxListeners(0);
  readonly #parts: GrantParts;
  /** By the text of their change, the least recent first. */
  readonly #kept = { origins: new Map<string, Refused>(), rules: new Map<string, Refused>() };
  /** These two are by the grant's id. */
  readonly #grants = new Map<string, Grant>();
  readonly #waiting = new Map<string, Refused>();
  readonly #declinedTopics = new Set<string>();
  #holder: string;
  #terms: LaneTerms;
  #termsOfPerson: LaneTerms;
  #refusals = 0;

  constructor(parts: GrantParts) {
    this.#parts = parts;
    this.#holder = parts.terms.owner;
    this.#terms = this.#termsOfPerson = parts.terms;
  }

  /** The declared terms with all that has been granted. It is the same object until the next grant or handoff. */
  get terms(): LaneTerms {
    return this.#parts.takeover.current ? this.#termsOfPerson : this.#terms;
  }

  /** Every request so far, oldest first. */
  get all(): Grant[] {
    return [...this.#grants.values()];
  }

  find(id: string): Grant | undefined {
    return this.#grants.get(id);
  }

  /** Notes a refusal. If a grant could lift it, this gives the id under which the holder can ask for that. */
  refused(request: ParsedRequest, { code }: LaneproofError): string | undefined {
    if ((code !== "ORIGIN_DENIED" && code !== "EFFECT_DENIED") || this.#parts.takeover.current)
      return undefined;
    const change = changeFor(this.#snapshot(), request);
    if (change === undefined || this.#refusalToNag(change, request)) return undefined;
    const key = JSON.stringify(change);
    const kind = change.rule ? "rules" : "origins";
    const kept = this.#kept[kind];
    const known =
      kept.get(key) ?? [...this.#waiting.values()].find((one) => JSON.stringify(one.change) === key);
    const id = known?.id ?? `refusal-${++this.#refusals}`;
    kept.delete(key);
    kept.set(key, { id, change, request });
    if (kept.size > MOST_KEPT[kind]) kept.delete(kept.keys().next().value ?? "");
    return id;
  }

  /** Turns a refusal into a request. Asking again gives the same request, as it stands. */
  ask(refusal: string, reason: string): Grant {
    const earlier = this.all.find((one) => one.refusal === refusal && one.holder === this.#holder);
    if (earlier) return earlier;
    const refused = Object.values(this.#kept)
      .flatMap((kept) => [...kept.values()])
      .find(({ id }) => id === refusal);
    if (refused === undefined) {
      throw new LaneproofError(
        "UNAVAILABLE",
        'This lane has no recent refusal with that id. Give the "refusal" from a result\'s "news", like "refusal-1". One that came with no id cannot be granted.',
      );
    }
    const { change, request } = refused;
    if (decideEgress(this.#terms, request).kind !== "refused")
      throw new LaneproofError("INVALID", "Another grant already allows that. Do the refused step again.");
    const objection =
      this.#refusalToNag(change, request) ??
      this.#refusalOfMore() ??
      refusalToGrant(this.#snapshot(), change, request);
    if (objection) throw objection;
    const id = `grant-${randomBytes(8).toString("hex")}`;
    this.#waiting.set(id, refused);
    return this.#note({
      id,
      lane: this.#parts.history.facts.lane.id,
      holder: this.#holder,
      refusal,
      state: "waiting",
      ...change,
      ...describeChange(this.#terms, change, request, this.#parts.policy.personSignedIn),
      reason,
      createdAt: Date.now(),
    });
  }

  /** Throws if the decision cannot be made now. Otherwise gives the request as the decision would leave it. */
  consider(id: string, decision: GrantDecision): Grant {
    const { grant, refused } = this.#requireWaiting(id);
    if (decision.kind === "decline") return { ...grant, state: "declined" };
    const refusal = refusalToGrant(this.#snapshot(), refused.change, refused.request);
    if (refusal) throw new LaneproofError(refusal.code, `${id} cannot be granted. ${refusal.message}`);
    return {
      ...grant,
      state: "granted",
      rule: grant.rule && { ...grant.rule, effect: decision.effects ?? "approve" },
    };
  }

  /** A grant is in force at both doors when this returns. */
  decide(id: string, decision: GrantDecision, by: string): Grant {
    const grant = { ...this.consider(id, decision), decidedBy: by, decidedAt: Date.now() };
    const { change, request } = this.#requireWaiting(id).refused;
    if (grant.state === "granted") this.#use(withChange(this.#terms, grant));
    else this.#declinedTopics.add(topicsOf(change, request)[0] ?? "");
    return this.#settle(grant);
  }

  /**
   * Call it when a handoff begins. A person granted each change to one holder, for that holder's reason, so another
   * gets none of them. A takeover, and the hand-back after it, keep them.
   */
  handedOn(to: string): void {
    // A handoff is marked as a takeover just after it has begun.
    queueMicrotask(() => {
      if (this.#parts.takeover.current || to === this.#holder) return;
      this.#holder = to;
      this.#use(this.#parts.terms);
      for (const kept of Object.values(this.#kept)) kept.clear();
      for (const grant of this.all) {
        if (grant.state === "waiting") this.#settle({ ...grant, state: "withdrawn" });
        if (grant.state === "granted") this.#settle({ ...grant, state: "revoked" });
      }
    });
  }

  #use(terms: LaneTerms): void {
    const { granted } = terms;
    this.#terms = terms;
    // A person may act wherever the lane may visit.
    this.#termsOfPerson = granted ? { ...terms, granted: { ...granted, visits: [] } } : terms;
  }

  #snapshot(): GrantSnapshot {
    const { policy, binding } = this.#parts;
    return { terms: this.#terms, authority: policy.authority(), binding };
  }

  #requireWaiting(id: string): { grant: Grant; refused: Refused } {
    const [grant, refused] = [this.#grants.get(id), this.#waiting.get(id)];
    const ended = this.#parts.lease.state.kind === "released";
    if (grant && refused && !ended) return { grant, refused };
    const why = ended ? "its lane has ended" : `it is ${grant?.state ?? "unknown"}`;
    throw new LaneproofError("STALE_EFFECT", `${id} does not wait for a decision: ${why}.`);
  }

  #refusalToNag(change: Change, request: ParsedRequest): LaneproofError | undefined {
    if (this.#declinedTopics.size === 0) return undefined;
    const advice = "Do not ask again or look for another way: say what you could not do.";
    if (topicsOf(change, request).some((topic) => this.#declinedTopics.has(topic)))
      return new LaneproofError("SCOPE_DENIED", `A person has already declined that. ${advice}`);
    if (this.all.filter(({ state }) => state === "declined").length < MOST.declined) return undefined;
    const message = `A person has declined ${MOST.declined} of this lane's requests, so it can make no more. ${advice}`;
    return new LaneproofError("LIMIT", message);
  }

  #refusalOfMore(): LaneproofError | undefined {
    if (this.#grants.size >= MOST.requests)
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

  #settle(grant: Grant): Grant {
    this.#waiting.delete(grant.id);
    this.changes.emit("decided", this.#note(grant));
    return grant;
  }

  #note(grant: Grant): Grant {
    const { history, lease } = this.#parts;
    this.#grants.set(grant.id, grant);
    history.add(lease.state.epoch, { kind: "grant", grant });
    return grant;
  }
}

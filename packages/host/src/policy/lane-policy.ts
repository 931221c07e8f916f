import { EventEmitter } from "node:events";
import {
  type ActorIdentity,
  authorityOf,
  barred,
  denialOf,
  type Epoch,
  explain,
  type Feature,
  generationOf,
  isRevoked,
  type LaneproofError,
  type LaneTerms,
  liveGenerationOf,
  type Origin,
  type PolicyAuthority,
  privateDataOf,
  refusalOfFeature,
  refusalOfScope,
  refusalToOpen,
  type Scope,
  type SignedPolicy,
  slotOf,
} from "@laneproof/core";
import type { Trace } from "../runtime/tracing.ts";
import type { Governance } from "./governance.ts";

interface Judged {
  readonly policy: SignedPolicy | undefined;
  readonly holder: string;
  readonly until: number;
  readonly authority: PolicyAuthority;
}

/**
 * What policy allows one lane's holder. Every answer is for this moment only, so ask at each use. A holder whose name has a
 * grant is bound by it. Only the actor that opened the lane, with its own credential, counts as paired: a lane that the
 * operator opens under an actor's name gets none of its saved-session scopes.
 */
export class LanePolicy {
  readonly openedBy: ActorIdentity | undefined;
  /** Set when a person may have signed in. It counts from the next holder on. */
  personSignedIn = false;
  readonly #governance: Governance;
  readonly #terms: LaneTerms;
  /** Each actor's generation when it first held this lane. A later generation may not hold it. */
  readonly #generations = new Map<string, number>();
  readonly #handoffs = new EventEmitter().setMaxListeners(0);
  #holder: string;
  #judged: Judged | undefined;

  /** Throws if policy does not let this lane be opened. */
  constructor(governance: Governance, terms: LaneTerms, openedBy: ActorIdentity | undefined) {
    this.#governance = governance;
    this.#terms = terms;
    this.openedBy = openedBy;
    this.#holder = terms.owner;
    if (openedBy) this.#generations.set(openedBy.actor, openedBy.generation);
    const refusal = refusalToOpen(this.authority(), terms);
    if (refusal) throw refusal;
  }

  get signed(): SignedPolicy | undefined {
    return this.#governance.inForce.current;
  }

  /** The device, actor and generation of the holder, if it is the paired actor. */
  get actor(): ActorIdentity | undefined {
    return this.#holder === this.openedBy?.actor && !this.revoked ? this.openedBy : undefined;
  }

  /** Whether a rotation or revocation has ended the holder's generation. */
  get revoked(): boolean {
    return this.#isPast(this.#holder);
  }

  authority(): PolicyAuthority {
    const policy = this.signed;
    const refusal = this.#governance.inForce.refusal();
    if (refusal) return { kind: "barred", refusal };
    const now = this.#governance.inForce.now();
    const last = this.#judged;
    if (last !== undefined && last.policy === policy && last.holder === this.#holder && now < last.until)
      return last.authority;
    const authority = this.#authorityOf(this.#holder, now);
    const ends = authority.kind === "limited" ? authority.layers.map(({ expiresAt }) => expiresAt) : [];
    this.#judged = { policy, holder: this.#holder, until: Math.min(...ends), authority };
    return authority;
  }

  /** Why the holder may do nothing at all. */
  refusal(): LaneproofError | undefined {
    const authority = this.authority();
    return authority.kind === "barred" ? authority.refusal : undefined;
  }

  refusalOfFeature(feature: Feature): LaneproofError | undefined {
    return refusalOfFeature(this.authority(), feature);
  }

  refusalOfScope(scope: Scope): LaneproofError | undefined {
    const authority = this.authority();
    const unpaired = authority.kind === "limited" && this.actor === undefined;
    return refusalOfScope(unpaired ? { ...authority, hasGrant: false } : authority, scope);
  }

  /** Whether the host itself may GET `url` for this lane, whatever the lane allows. */
  letsHostRead(url: URL): boolean {
    if (denialOf(this.#terms.deny, url.origin as Origin)) return false;
    return (
      explain(this.authority(), undefined, { method: "GET", url, purpose: "resource" }).ruling === "read"
    );
  }

  /** Calls `listener` when the policy or the holder changes, or something expires, until the returned function is called. */
  onChange(listener: () => void): () => void {
    const stop = this.#governance.inForce.onChange(listener);
    this.#handoffs.on("change", listener);
    return () => {
      stop();
      this.#handoffs.off("change", listener);
    };
  }

  /** What `holder` would be allowed if the lane went to it now. */
  authorityFor(holder: string): PolicyAuthority {
    return this.#authorityOf(holder, this.#governance.inForce.now());
  }

  requireMayHold(holder: string): void {
    const authority = this.authorityFor(holder);
    if (authority.kind === "barred") throw authority.refusal;
  }

  /** Puts the lane under `holder`'s grant at once. Give it the lease only once this has resolved, and so is audited. */
  async passTo(
    holder: string,
    lease: { lane: string; epoch: Epoch; by: string },
    trace: Trace,
  ): Promise<void> {
    const { by, ...place } = lease;
    this.#holder = holder;
    this.#handoffs.emit("change");
    this.requireMayHold(holder);
    const details = { ...place, holder, generation: this.#generations.get(holder) };
    await this.#governance.audit.append({ kind: "lane.holder", by, details }, trace);
  }

  #authorityOf(holder: string, now: number): PolicyAuthority {
    const policy = this.signed;
    if (this.#isPast(holder)) return barred(`The credential of ${holder} was rotated or revoked.`);
    const generation = liveGenerationOf(policy, holder);
    if (generation !== undefined) this.#generations.set(holder, generation);
    // An actor that has lost its grant is still an actor, and is barred.
    const actor = policy && generationOf(policy.edition, holder) !== undefined ? holder : undefined;
    const slot = slotOf(this.#terms);
    const { secrets } = this.#terms;
    const hasPrivateData = this.personSignedIn || privateDataOf(this.#terms) !== undefined;
    return authorityOf(
      policy,
      { device: this.#governance.device.id, actor, slot, secrets, hasPrivateData },
      now,
    );
  }

  #isPast(actor: string): boolean {
    const generation = this.#generations.get(actor);
    return generation !== undefined && isRevoked(this.signed, { actor, generation });
  }
}

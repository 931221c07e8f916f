import {
  type ActorIdentity,
  type CodeState,
  isRevoked,
  LaneproofError,
  liveGenerationOf,
  noGrant,
  type Pairing,
  type PairingCode,
} from "@laneproof/core";
import type { AuditLog, PolicyStore, Store } from "@laneproof/store";
import { digestOf, newCode, newToken, plainCode } from "../runtime/token.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { PolicyInForce } from "./in-force.ts";

const CODE_MS = 600_000;

/** Gives actors their credentials. A credential is good on its store's hosts, for as long as its generation is the policy's. */
export class Pairings {
  readonly #device: string;
  readonly #store: PolicyStore;
  readonly #shared: boolean;
  readonly #audit: AuditLog;
  readonly #inForce: PolicyInForce;

  constructor(parts: { device: string; store: Store; audit: AuditLog; inForce: PolicyInForce }) {
    this.#device = parts.device;
    this.#store = parts.store.policies;
    this.#shared = parts.store.shared;
    this.#audit = parts.audit;
    this.#inForce = parts.inForce;
  }

  invite(actor: string, by: string, trace: Trace): Promise<PairingCode> {
    return this.#inForce.serially(() => this.#invite(actor, by, trace));
  }

  /** Whether the code with this id would still pair its actor. */
  async stateOf(id: string): Promise<CodeState> {
    const code = (await this.#store.codes()).find(({ digest }) => idOf(digest) === id);
    if (code === undefined) return "spent";
    if (!this.#isCurrent(code)) return "revoked";
    return Date.parse(code.expires_at) > this.#inForce.now() ? "valid" : "expired";
  }

  async #invite(actor: string, by: string, trace: Trace): Promise<PairingCode> {
    const generation = liveGenerationOf(this.#inForce.current, actor);
    if (generation === undefined) throw noGrant(actor);
    const identity = { device: this.#device, actor, generation };
    const code = newCode();
    const expiresAt = new Date(this.#inForce.now() + CODE_MS).toISOString();
    await this.#audit.append({ kind: "actor.invited", by, details: identity }, trace);
    await this.#store.addCode(digestOfCode(code), identity, expiresAt);
    return { id: idOf(digestOfCode(code)), actor, code, expiresAt };
  }

  pair(code: string, trace: Trace): Promise<Pairing> {
    return this.#inForce.serially(async () => {
      const identity = await this.#store.code(
        digestOfCode(code),
        new Date(this.#inForce.now()).toISOString(),
      );
      const credential = newToken();
      if (identity !== undefined && this.#isCurrent(identity)) {
        const event = { kind: "actor.paired", by: `actor:${identity.actor}`, details: { ...identity } };
        await this.#audit.append(event, trace);
        if (await this.#store.redeem(digestOfCode(code), digestOf(credential), identity))
          return { ...identity, credential };
      }
      throw new LaneproofError(
        "UNAUTHENTICATED",
        "That code is wrong, spent, expired or for another host. Ask an administrator for a new one.",
      );
    });
  }

  /** Undefined for a token that never was an actor's. Throws for one that was rotated or revoked. */
  async actorOf(tokenDigest: string): Promise<ActorIdentity | undefined> {
    const identity = await this.#store.actor(tokenDigest);
    if (identity === undefined) return undefined;
    // An actor's saved data belongs to this device, wherever the actor was paired.
    if (this.#isCurrent(identity)) return { ...identity, device: this.#device };
    throw new LaneproofError(
      "UNAUTHENTICATED",
      `This credential of ${identity.actor} was rotated or revoked. Stop, and ask an administrator for a pairing code.`,
    );
  }

  #isCurrent(identity: ActorIdentity): boolean {
    return (this.#shared || identity.device === this.#device) && !isRevoked(this.#inForce.current, identity);
  }
}

/** The digest itself lets a host prove that it knows the code, so it is not given out. */
function idOf(digest: string): string {
  return digestOf(`id of ${digest}`).slice(0, 16);
}

function digestOfCode(code: string): string {
  return digestOf(plainCode(code));
}

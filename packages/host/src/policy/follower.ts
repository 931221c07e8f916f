import { setTimeout as pause } from "node:timers/promises";
import { LaneproofError, messageOf, openBundle, refusalToSucceed, type SignedPolicy } from "@laneproof/core";
import { type AuditLog, type Enrolment, signatureCheckOf } from "@laneproof/store";
import { alreadyGone } from "../runtime/deadline.ts";
import { digestOf } from "../runtime/token.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { PolicyInForce } from "./in-force.ts";
import type { Source } from "./source.ts";

interface SourceProblem {
  readonly message: string;
  /** The digest of the refused bundle, if one could be read. */
  readonly sha256?: string;
}

interface FollowerParts {
  readonly enrolment: Enrolment;
  readonly source: Source;
  readonly inForce: PolicyInForce;
  readonly audit: AuditLog;
  readonly trace: Trace;
  readonly everyMs: number;
  readonly onProblem: ((message: string) => void) | undefined;
}

/** Keeps a host on the newest valid bundle at its source. An invalid or older one changes nothing. */
export class Follower {
  problem: SourceProblem | undefined;
  readonly #parts: FollowerParts;
  readonly #stop = new AbortController();
  /** The digest of the bytes that the policy in force came from, so that an unchanged source costs only a read. */
  #taken: string | undefined;
  #started = false;
  #following: Promise<void> = Promise.resolve();

  constructor(parts: FollowerParts) {
    this.#parts = parts;
  }

  /** Throws if the host would be left with no policy from this key. */
  async start(): Promise<void> {
    const { inForce, enrolment, trace } = this.#parts;
    const failure = await this.#poll();
    if (inForce.enrolment?.publicKey !== enrolment.publicKey) throw failure;
    if (inForce.enrolment.source !== enrolment.source || inForce.enrolment.device !== enrolment.device)
      await inForce.moveTo(enrolment, trace);
    if (this.problem) this.#parts.onProblem?.(this.problem.message);
    this.#started = true;
    this.#following = this.#follow();
  }

  async close(): Promise<void> {
    this.#stop.abort();
    await this.#parts.source.close();
    await this.#following;
  }

  async #follow(): Promise<void> {
    const { signal } = this.#stop;
    for (;;) {
      await pause(this.#parts.everyMs, undefined, { signal, ref: false }).catch(alreadyGone);
      if (signal.aborted) return;
      const before = this.problem?.message;
      await this.#poll();
      if (this.problem && this.problem.message !== before && !signal.aborted)
        this.#parts.onProblem?.(this.problem.message);
    }
  }

  /** Gives the failure, if there was one. */
  async #poll(): Promise<unknown> {
    const { source, inForce, audit, trace } = this.#parts;
    let sha256: string | undefined;
    try {
      const bytes = await source.read();
      sha256 = digestOf(bytes);
      if (sha256 !== this.#taken) await inForce.serially(() => this.#take(bytes));
      this.#taken = sha256;
      return (this.problem = undefined);
    } catch (error) {
      const problem = { message: messageOf(error), sha256 };
      if (sha256 !== undefined && sha256 !== this.problem?.sha256)
        await audit
          .append({ kind: "policy.refused", by: "host", details: problem }, trace)
          .catch(alreadyGone);
      this.problem = problem;
      return error;
    }
  }

  async #take(bytes: Buffer): Promise<void> {
    const { inForce, enrolment } = this.#parts;
    const policy = openBundle(bytes, signatureCheckOf(enrolment.publicKey), "The policy bundle");
    try {
      await this.#install(policy);
    } catch (error) {
      const sameKey = inForce.enrolment?.publicKey === enrolment.publicKey;
      if (sameKey && refusalToSucceed(inForce.current, policy, inForce.now()) === undefined)
        inForce.missed(policy.edition.version);
      throw error;
    }
  }

  async #install(policy: SignedPolicy): Promise<void> {
    const { inForce, enrolment, trace } = this.#parts;
    await inForce.catchUpSerially();
    const sameKey = inForce.enrolment?.publicKey === enrolment.publicKey;
    // Only a restart changes the key. Otherwise a retired key could take back every host of a shared store.
    if (!sameKey && this.#started) {
      const message =
        "Another host has given the store a new policy key. Start this one with that --policy-key.";
      throw new LaneproofError("POLICY_REFUSED", message);
    }
    if (sameKey && JSON.stringify(policy.edition) === JSON.stringify(inForce.current?.edition)) return;
    const refusal = refusalToSucceed(inForce.current, policy, inForce.now());
    if (refusal) throw refusal;
    const event = { kind: "policy.applied", by: "host" };
    await trace.span("policy.apply", {}, (inner) =>
      inForce.install({ policy, event, enrolment: sameKey ? undefined : enrolment }, inner),
    );
  }
}

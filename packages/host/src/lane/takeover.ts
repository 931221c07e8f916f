import type { Epoch, OriginPattern } from "@laneproof/core";
import type { DoorRequest, Permit } from "../http/request.ts";
import type { Gate } from "../network-door/gate.ts";
import type { LaneLease } from "./lease.ts";

/** One epoch in which a person has the lane. */
export interface TakeoverSession {
  readonly epoch: Epoch;
  readonly holder: string;
  /** The agent that the lane goes back to. */
  readonly from: string;
  /** The digest of the key that the person's console presents, to act and to keep the lease. */
  readonly keyDigest: string;
  readonly admitted: OriginPattern[];
  /** Why the agent asked for a person, if it did. */
  readonly reason: string | undefined;
  readonly prompts: {
    /** Stands before the lane's gate. */
    admit(request: DoorRequest, gate: Gate): Promise<Permit>;
    /** The address of a form that a service worker would get again, so many steps away in a page's history. */
    workerFormAt(pageId: string, steps: number): Promise<string | undefined>;
    /** The page's next navigation may send its form again. */
    agreeToResend(pageId: string): void;
    end(): void;
  };
}

/** Whether a person has a lane, and what that changes. It lasts for one epoch, so any handoff ends it. */
export class Takeover {
  /** Every epoch that was a person's. */
  readonly epochs = new Set<number>();
  readonly #lease: LaneLease;
  #last: TakeoverSession | undefined;

  constructor(lease: LaneLease) {
    this.#lease = lease;
  }

  /** It outlasts an expired lease: only a person, or the operator, gives the lane back. */
  get current(): TakeoverSession | undefined {
    const { kind, epoch } = this.#lease.state;
    return kind !== "released" && this.#last?.epoch === epoch ? this.#last : undefined;
  }

  /** Whether there has been a takeover, after which the lane may hold a person's login. */
  get happened(): boolean {
    return this.epochs.size > 0;
  }

  /** What a person was admitted to, if the last takeover was in that epoch. */
  admittedIn(epoch: Epoch): readonly OriginPattern[] {
    return this.#last?.epoch === epoch ? this.#last.admitted : [];
  }

  /** Call it when the lease of `epoch` is over. */
  shutOut(epoch: Epoch): void {
    if (this.#last && this.#last.epoch <= epoch) this.#last.prompts.end();
  }

  /** The gate for the network door. While a person has the lane, a request may have to wait for their answer. */
  before(gate: Gate): Gate {
    return {
      admit: (request) => this.current?.prompts.admit(request, gate) ?? gate.admit(request),
      refused: (request, refusal) => gate.refused(request, refusal),
      failed: (request, failure) => gate.failed(request, failure),
      documentsOf: (url) => gate.documentsOf(url),
    };
  }

  begin(session: TakeoverSession): void {
    this.#last?.prompts.end();
    this.#last = session;
    this.epochs.add(session.epoch);
  }
}

import { decideEgress, LaneproofError, type LaneTerms, originOf, type Refusal } from "@laneproof/core";
import type { DoorRequest, Gate, Passage } from "../network-door/gate.ts";
import type { Trace } from "../tracing.ts";
import type { Journal } from "./journal.ts";
import type { Tenure } from "./tenure.ts";

/** Names below this exist nowhere. A handoff sends requests there, to learn that earlier ones have reached the door. */
export const BARRIER_DOMAIN = "barrier.laneproof.invalid";

/** The lane's side of its network door: it asks the lease and the lane's terms about every request. */
export class LaneGate implements Gate {
  /** How many requests have come, barriers aside. */
  arrivals = 0;
  readonly #terms: LaneTerms;
  readonly #tenure: Tenure;
  readonly #journal: Journal;
  readonly #trace: Trace;
  #reloading: Promise<unknown> | undefined;

  constructor(options: { terms: LaneTerms; tenure: Tenure; journal: Journal; trace: Trace }) {
    this.#terms = options.terms;
    this.#tenure = options.tenure;
    this.#journal = options.journal;
    this.#trace = options.trace;
  }

  /**
   * For the last part of a handoff, when nobody holds the lane and only freshly loaded pages run.
   * Until `work` ends, reads pass and the pages' effects wait for the new lease.
   */
  async whileReloading<Result>(work: () => Promise<Result>): Promise<Result> {
    let finish = (): void => undefined;
    this.#reloading = new Promise<void>((resolve) => (finish = resolve));
    try {
      return await work();
    } finally {
      this.#reloading = undefined;
      finish();
    }
  }

  async admit(request: DoorRequest): Promise<Passage> {
    if (request.background || request.url.hostname.endsWith(`.${BARRIER_DOMAIN}`)) {
      throw new LaneproofError("ORIGIN_DENIED", "This request is the browser's own, and goes nowhere.");
    }
    this.arrivals++;
    const span = this.#trace.start("network-door.request", {
      "laneproof.epoch": this.#tenure.state.epoch,
      "laneproof.purpose": request.purpose,
    });
    try {
      return await this.#passage(request, span.end);
    } catch (error) {
      span.end(error);
      this.refused(request, error);
      throw error;
    }
  }

  refused(request: DoorRequest, refusal: unknown): void {
    if (!(refusal instanceof LaneproofError)) return;
    const { code, message } = refusal;
    const subject = originOf(request.url) ?? request.url.protocol;
    this.#journal.refused(this.#tenure.state.epoch, {
      door: "network",
      code,
      subject,
      message,
      ...this.#needs(request),
    });
  }

  async #passage(request: DoorRequest, endSpan: (error?: unknown) => void): Promise<Passage> {
    const decision = decideEgress(this.#terms, request);
    if (decision.kind === "refused") throw decision.refusal;
    const { kind, match } = decision;
    // A handoff waits for its own navigations, so those cannot wait for it. One that is an effect is refused.
    if (kind === "effect" && request.purpose !== "navigation") await this.#reloading;

    const { epoch } = this.#tenure.state;
    const leaving = (): void => {
      const refusal =
        kind === "read" && this.#reloading ? undefined : this.#tenure.refusal({ epoch, by: "operator" });
      if (refusal) throw refusal;
    };
    leaving();
    return {
      kind,
      mayBePrivate: match === "exact",
      leaving,
      ended: (outcome) => Promise.resolve(endSpan(outcome.kind === "answered" ? undefined : outcome)),
    };
  }

  /** The least change to the declaration that would have let the request pass. */
  #needs(request: DoorRequest): Pick<Refusal, "needs"> {
    const passes = (change: Partial<LaneTerms>): boolean =>
      decideEgress({ ...this.#terms, ...change }, request).kind !== "refused";
    const origin = originOf(request.url);
    if (origin === undefined || passes({})) return {};
    const { protocol, hostname, port } = new URL(origin);
    const only = [{ protocol: protocol as "http:" | "https:", host: hostname, port, wildcard: false }];
    if (passes({ resources: only })) return { needs: "resources" };
    if (passes({ effects: "allow" })) return { needs: "effects" };
    return passes({ allow: only, effects: "allow" }) ? { needs: "allow" } : {};
  }
}

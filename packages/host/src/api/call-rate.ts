import { type Caller, LaneproofError, RateLimit } from "@laneproof/core";
import { LIMITS } from "../runtime/limits.ts";
import { nameOf } from "./caller.ts";

/** The calls that keep a lane or give it up. */
const LEASE_CALLS: ReadonlySet<string> = new Set(["lane.renew", "lane.release"]);

/** A rate-limit refusal. The audit log only counts these, so that a flood causes no writes. */
export class TooManyCalls extends LaneproofError {
  constructor() {
    super(
      "LIMIT",
      `A caller makes at most ${LIMITS.apiCalls.perSecond} calls a second. Nothing was done. Wait a second, then go on more slowly.`,
    );
  }
}

/** A rate limit for each caller, so that a flood blocks only its sender. */
export class CallRate {
  readonly #limit = new RateLimit(LIMITS.apiCalls);
  readonly #isLive: (laneId: string) => boolean;

  constructor(isLive: (laneId: string) => boolean) {
    this.#isLive = isLive;
  }

  /** Counts a call, whether or not it is then refused for another reason. Throws past the rate. */
  count(caller: Caller, call: { name: string; id?: string; address: string | undefined }): void {
    const { name, id = "", address } = call;
    // Many agents can share the operator's token, so one of them must not cost the others their leases.
    const lane = LEASE_CALLS.has(name) && caller.role !== "stranger" && this.#isLive(id) ? id : "";
    const key = JSON.stringify([nameOf(caller), instanceOf(caller) ?? [address, name], lane]);
    if (!this.#limit.admits(key, performance.now())) throw new TooManyCalls();
  }
}

/** What tells callers of one name apart. Strangers have nothing but their address and what they ask for. */
function instanceOf(caller: Caller): string | number | undefined {
  // An earlier holder must not use up the present one's calls.
  if (caller.role === "holder") return caller.passOf ?? caller.epoch;
  if (caller.role === "actor") return caller.device;
  return caller.role === "stranger" ? undefined : "";
}

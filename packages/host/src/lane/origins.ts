import {
  hasOrigin,
  isCovered,
  type Origin,
  originOf,
  type OriginPattern,
  type PolicyAuthority,
  termsOfHolder,
  visitableWithin,
} from "@laneproof/core";
import type { Admissions } from "../browser/contexts/sign-out.ts";
import type { VisitableOrigins } from "../command-door/session/seat.ts";
import { type Documents, REFUSAL_HOST } from "../http/confinement.ts";
import type { LanePolicy } from "../policy/lane-policy.ts";
import type { LaneGrants } from "./grants.ts";
import type { BrowserReservation } from "./reservation.ts";
import type { Takeover } from "./takeover.ts";

const NOTHING: readonly OriginPattern[] = [];

/** The cached result, and its inputs. A takeover's list of admitted origins only grows. */
interface Cached {
  readonly authority: PolicyAuthority;
  readonly terms: LaneGrants["terms"];
  readonly admitted: readonly OriginPattern[];
  readonly count: number;
  readonly visitable: readonly OriginPattern[];
}

/** Which origins a lane may visit now, and which it could until a takeover ended or its policy narrowed. */
export class LaneOrigins implements VisitableOrigins {
  sandboxUsed = false;

  sandboxEnded: Promise<unknown> | undefined;
  readonly #grants: LaneGrants;
  readonly #policy: LanePolicy;
  readonly #takeover: Takeover;
  readonly #reservation: BrowserReservation;
  readonly #reachedByPerson = new Set<Origin>();
  /** The origins admitted in every takeover in which a request has left. */
  readonly #admitted = new Set<OriginPattern>();
  #last: Cached | undefined;
  /** All that has been visitable since the last `forgetLost`. */
  #earlier: readonly OriginPattern[] = [];

  constructor(grants: LaneGrants, policy: LanePolicy, takeover: Takeover, reservation: BrowserReservation) {
    this.#reservation = reservation;
    this.#grants = grants;
    this.#policy = policy;
    this.#takeover = takeover;
    this.visitable();
  }

  visitable(): readonly OriginPattern[] {
    const authority = this.#policy.authority();
    const admitted = this.#takeover.current?.admitted ?? NOTHING;
    const { terms } = this.#grants;
    const last = this.#last;
    if (
      last?.authority === authority &&
      last.terms === terms &&
      last.admitted === admitted &&
      last.count === admitted.length
    )
      return last.visitable;
    const visitable = visitableWithin(authority, termsOfHolder(terms, { admitted }).allow);
    this.#last = { authority, terms, admitted, count: admitted.length, visitable };
    this.#earlier = [...this.#earlier, ...visitable.filter((one) => !isCovered(one, this.#earlier))];
    return visitable;
  }

  mayVisit(address: string): boolean {
    return hasOrigin(this.visitable(), address);
  }

  documentsOf(url: URL): Documents {
    if (url.hostname === REFUSAL_HOST || this.mayVisit(url.href)) return "any";
    if (this.sandboxEnded) return "none";
    this.sandboxUsed = true;
    return "sandboxed";
  }

  /** Call it for each request that leaves. */
  left(url: URL): void {
    const origin = originOf(url);
    const person = this.#takeover.current;
    if (origin === undefined || person === undefined) return;
    const known = this.#reachedByPerson.size + this.#admitted.size;
    this.#reachedByPerson.add(origin);
    for (const pattern of person.admitted) this.#admitted.add(pattern);
    if (this.#admitted.size > 0 && this.#reachedByPerson.size + this.#admitted.size > known)
      this.#reservation.admitted?.(this.admissions([...this.#admitted]));
  }

  /** The input for `signOut` from `admitted`, keeping the origins that somebody `still` has. */
  admissions(admitted: readonly OriginPattern[], still: readonly OriginPattern[] = []): Admissions {
    const kept = [...this.#grants.terms.allow, ...(this.#reservation.binding?.origins ?? []), ...still];
    return { admitted, kept, reached: [...this.#reachedByPerson] };
  }

  /** Whether the browser may hold a document or a cached response of an origin that is no longer visitable. */
  get hasLost(): boolean {
    const now = this.visitable();
    return this.#earlier.some((one) => !isCovered(one, now));
  }

  isLost(address: string): boolean {
    return !this.mayVisit(address) && hasOrigin(this.#earlier, address);
  }

  /** Returns a function to call once the browser holds nothing of the origins that are lost now. */
  forgetLost(): () => void {
    const visitable = this.visitable();
    return () => {
      this.#earlier = [...visitable, ...this.visitable().filter((one) => !isCovered(one, visitable))];
    };
  }
}

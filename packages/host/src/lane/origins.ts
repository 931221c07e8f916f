import {
  denialOf,
  keepsAll,
  type LaneTerms,
  type Origin,
  originOf,
  type OriginPattern,
  type PolicyAuthority,
  reachOf,
  termsOfHolder,
  type Visitable,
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
const MOST_REMEMBERED = 10_000;

/** The cached result, and its inputs. A takeover's list of admitted origins only grows. */
interface Cached {
  readonly authority: PolicyAuthority;
  readonly granted: LaneTerms;
  readonly admitted: readonly OriginPattern[];
  readonly count: number;
  readonly visitable: Visitable;
  readonly data: Visitable;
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
  /** The origins of the open web that have proved to have a public address, the latest last. */
  readonly #public = new Set<Origin>();
  #last: Cached | undefined;
  /** All that has been visitable since the last `forgetLost`. */
  #earlier: readonly Visitable[] = [];

  constructor(grants: LaneGrants, policy: LanePolicy, takeover: Takeover, reservation: BrowserReservation) {
    this.#reservation = reservation;
    this.#grants = grants;
    this.#policy = policy;
    this.#takeover = takeover;
    this.#current();
  }

  /** The terms of whoever has the lane. Once a person may have signed in, an agent has the open web only if it may with a login. */
  terms(): LaneTerms {
    return this.#termsOf(this.#takeover.current);
  }

  #termsOf(person: Takeover["current"]): LaneTerms {
    const terms = termsOfHolder(this.#grants.terms, person);
    return person || !this.#policy.personSignedIn
      ? terms
      : { ...terms, allowPublic: terms.allowPublicWithLogin };
  }

  data(): Visitable {
    return this.#current().data;
  }

  /** Whether the lane's deny list has an address, or its policy's does. */
  denies(url: URL): boolean {
    const origin = originOf(url);
    return origin === undefined || denialOf(this.#current().visitable.deny, origin) !== undefined;
  }

  ownsData(address: string): boolean {
    return reachOf(this.data(), address) !== undefined;
  }

  /** A name of the open web may be an intranet's, so until it has proved public even its refusal gets none of its data. */
  documentsOf(url: URL): Documents {
    const reach = reachOf(this.#current().visitable, url.href);
    const isPublic = reach === "open" && this.#public.has(originOf(url) as Origin);
    if (url.hostname === REFUSAL_HOST || reach === "listed" || isPublic) return "any";
    if (this.sandboxEnded) return "none";
    this.sandboxUsed = true;
    return "sandboxed";
  }

  /** Call it for each request that leaves. Without `mayBePrivate`, the door has found its address public. */
  left(url: URL, mayBePrivate: boolean): void {
    const origin = originOf(url);
    const person = this.#takeover.current;
    if (origin === undefined) return;
    if (!mayBePrivate && this.#grants.terms.allowPublic) this.#rememberPublic(origin);
    if (person === undefined) return;
    // Only there can a form be sent, but a link or a redirect signs in too.
    if (reachOf(this.#current().visitable, origin) === "listed") this.#policy.personSignedIn = true;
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
    const now = this.#current().visitable;
    return this.#earlier.some((one) => one !== now && !keepsAll(one, now));
  }

  /** An origin that was listed is lost even if the open web has it: it may be private, or hold a person's login. */
  isLost(address: string, visitable: Visitable = this.#current().visitable): boolean {
    const now = reachOf(visitable, address);
    return now !== "listed" && this.#earlier.some((one) => (reachOf(one, address) ?? now) !== now);
  }

  /** What will be lost when a person hands the lane back to `agent`, whose grant may be narrower than the baseline. */
  afterHandBack(agent: string): { isLost(address: string): boolean } {
    const [now, then] = [this.#current().authority, this.#policy.authorityFor(agent)];
    // A hand-back to a barred agent is refused for that reason, and loses nothing.
    const visitable = visitableWithin(then.kind === "barred" ? now : then, this.#termsOf(undefined));
    return { isLost: (address) => this.isLost(address, visitable) };
  }

  mayVisit(address: string): boolean {
    return reachOf(this.#current().visitable, address) !== undefined;
  }

  /** Returns a function to call once the browser holds nothing of the origins that are lost now. */
  forgetLost(): () => void {
    const { visitable } = this.#current();
    return () => {
      this.#earlier = [visitable, this.#current().visitable];
    };
  }

  #current(): Cached {
    const authority = this.#policy.authority();
    const admitted = this.#takeover.current?.admitted ?? NOTHING;
    const granted = this.#grants.terms;
    const last = this.#last;
    if (
      last?.authority === authority &&
      last.granted === granted &&
      last.admitted === admitted &&
      last.count === admitted.length
    )
      return last;
    const visitable = visitableWithin(authority, this.terms());
    // A slot may hold the login of any name, and a client can name one without the door ever looking it up.
    const data = granted.allowPublicWithLogin ? { ...visitable, open: [] } : visitable;
    this.#earlier = [...this.#earlier.filter((one) => !keepsAll(one, visitable)), visitable];
    return (this.#last = { authority, granted, admitted, count: admitted.length, visitable, data });
  }

  #rememberPublic(origin: Origin): void {
    this.#public.delete(origin);
    this.#public.add(origin);
    if (this.#public.size > MOST_REMEMBERED) this.#public.delete(this.#public.keys().next().value as Origin);
  }
}

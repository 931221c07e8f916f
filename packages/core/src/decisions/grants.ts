import { hostOf, isLoopbackHost, mayBePublic } from "../egress/addresses.ts";
import { decideEgress, subjectOf } from "../egress/egress.ts";
import { narrowestRule, needsOf, onOrigin, ruleFor } from "../egress/fix.ts";
import { LaneproofError } from "../errors/error.ts";
import { parseShape } from "../formats/shape.ts";
import { type Binding, requireFit } from "../lane/binding.ts";
import { hasLogin, type LaneTerms, slotOf } from "../lane/declaration.ts";
import { decideWithin, type PolicyAuthority } from "../policy/authority.ts";
import {
  matchOrigin,
  type Origin,
  originOf,
  parseOriginPattern,
  patternOfOrigin,
} from "../request/origin.ts";
import { MESSAGE, type ParsedRequest, parseRequest } from "../request/parse.ts";
import { parseRules } from "../rules/rule.ts";
import type { Grant } from "../schemas/grant.ts";
import type { LaneEvent } from "../schemas/lane-record.ts";
import { RuleSchema } from "../schemas/rule.ts";

const MOST_ORIGIN_CHARACTERS = 300;

/** What one grant adds to a lane's terms, all on one origin. */
export type Change = Pick<Grant, "origin" | "access" | "rule">;

/** All that decides what may be granted to a lane. */
export interface GrantSnapshot {
  /** With what has been granted so far. */
  readonly terms: LaneTerms;
  readonly authority: PolicyAuthority;
  readonly binding: Binding | undefined;
}

/**
 * The narrowest change that lifts a refusal of the lane's own terms. There is none if something else would still
 * refuse the request. It compiles no rule, because a page can cause refusals by the thousand.
 */
export function changeFor(snapshot: GrantSnapshot, request: ParsedRequest): Change | undefined {
  const reach = reachFor(snapshot.terms, request);
  if (reach === undefined || refusalBeyond(snapshot, reach, request)) return undefined;
  if (decideEgress(withChange(snapshot.terms, reach), request).kind !== "refused") return reach;
  return { ...reach, rule: onOrigin(narrowestRule(request, "approve"), request) };
}

/** Where `changeFor` gives nothing: what would still refuse the request, if that is not what did refuse it. */
export function whyNoChange(snapshot: GrantSnapshot, request: ParsedRequest): string | undefined {
  const reach = reachFor(snapshot.terms, request);
  return reach && refusalBeyond(snapshot, reach, request)?.message;
}

/** A read like the latest that a lane was refused at an origin. Throws if there is none that a grant could lift. */
export function refusedReadOf(
  history: readonly LaneEvent[],
  { origin = "", access }: { readonly origin?: string | undefined; readonly access?: Change["access"] },
): { origin: string; access: "resources" | "visit"; request: ParsedRequest } {
  const named = URL.canParse(origin) ? originOf(new URL(origin)) : undefined;
  if (named === undefined)
    throw new LaneproofError("INVALID", '"origin" must be an origin, like "https://shop.example".');
  const refusals = history
    .filter((event) => event.kind === "refused")
    .filter(({ door, subject, error }) => door === "network" && subject === named && error === undefined);
  const wanted = access ? [access === "visit" ? "allow" : access] : ["allow", "resources"];
  const needs = refusals.findLast((one) => wanted.includes(one.needs ?? ""))?.needs;
  if (needs === undefined || !isGrantable(named)) {
    const last = refusals.findLast((one) => one.needs === undefined)?.message;
    throw new LaneproofError(
      "UNAVAILABLE",
      `This lane has no refusal of ${named} that a grant of that origin would lift. ${last ?? "For a refused change, name its effect."}`,
    );
  }
  const purpose = needs === "allow" ? "navigation" : "resource";
  const request = parseRequest({ method: "GET", url: new URL(named), purpose });
  return { origin: named, access: needs === "allow" ? "visit" : "resources", request };
}

function isGrantable(origin: Origin): boolean {
  return origin.length <= MOST_ORIGIN_CHARACTERS && patternOfOrigin(origin) !== undefined;
}

/** What a request lacks on its origin. */
function reachFor(terms: LaneTerms, request: ParsedRequest): Change | undefined {
  const origin = originOf(request.url);
  const { needs } = needsOf(terms, request);
  if (origin === undefined || needs === undefined || !isGrantable(origin)) return undefined;
  const listed = matchOrigin(terms.allow, origin) !== "none";
  return { origin, access: needs === "resources" ? "resources" : listed ? undefined : "visit" };
}

/** What would refuse a request even with that access to its origin, and with every effect allowed. */
function refusalBeyond(
  snapshot: GrantSnapshot,
  { origin, access }: Change,
  request: ParsedRequest,
): LaneproofError | undefined {
  const terms = withAllEffects(withChange(snapshot.terms, { origin, access }));
  return refusalOf({ ...snapshot, terms }, request);
}

/** Why a change may not be asked for, or granted, now. `request` is the one whose refusal it is to lift. */
export function refusalToGrant(
  snapshot: GrantSnapshot,
  change: Change,
  request: ParsedRequest,
): LaneproofError | undefined {
  const refusal = refusalBeyond(snapshot, change, request);
  if (refusal || lifts(snapshot.terms, change, request)) return refusal;
  return new LaneproofError(
    "EFFECT_DENIED",
    "No narrow rule matches that request for certain, as its address or fields can be read in several ways. The operator must declare one.",
  );
}

/** A lane's terms once a change is granted. */
export function withChange(terms: LaneTerms, { origin, access, rule }: Change): LaneTerms {
  const only = [parseOriginPattern(origin)];
  const { visits = [], publicOnly = [], rules = [] } = terms.granted ?? {};
  return {
    ...terms,
    allow: access === "visit" ? [...terms.allow, ...only] : terms.allow,
    resources: access === "resources" ? [...terms.resources, ...only] : terms.resources,
    granted: {
      visits: access === "visit" ? [...visits, ...only] : visits,
      publicOnly:
        access === undefined || mayBeGrantedPrivate(terms, origin) ? publicOnly : [...publicOnly, ...only],
      rules: rule === undefined ? rules : [...rules, ...parseRules([rule])],
    },
  };
}

/**
 * What a person who declines a change has said no to: its action, whatever its other fields, or else its origin.
 * A change is barred once one of its topics is declined, and the first is its own.
 */
export function topicsOf({ origin, access, rule }: Change, request: ParsedRequest): string[] {
  return [
    ...(rule ? [`${origin} ${JSON.stringify(ruleFor(request, "allow")).toLowerCase()}`] : []),
    ...(access ? [origin] : []),
  ];
}

/** What a person is told of a change, before deciding it. */
export function describeChange(
  terms: LaneTerms,
  { origin, access, rule }: Change,
  request: ParsedRequest,
  personSignedIn = false,
): Pick<Grant, "allows" | "warning"> {
  const opensSocket = request.purpose === "websocket" && request.method !== MESSAGE;
  const ruled = opensSocket
    ? "messages, of any content, of each WebSocket that matches this rule"
    : `${subjectOf(request)}s that match this rule, with any content`;
  const allows =
    access === "resources"
      ? `Load scripts, images and data from ${origin}, but not visit it or change anything there.`
      : access === undefined
        ? `Send ${origin} the ${ruled}.`
        : `Visit and read ${origin}, ${rule ? `and send it the ${ruled}` : "but change nothing there"}.`;
  const signedIn = personSignedIn || hasLogin({ slot: slotOf(terms), secrets: [...terms.secrets] });
  const warnings = [
    access && isLoopbackHost(hostOf(new URL(origin))) && "That is a service on the host's own machine.",
    access && signedIn && "This lane has a login, and the agent could carry its data there.",
    access &&
      terms.uploads.length > 0 &&
      "The agent could carry the files of this lane's upload folders there.",
    rule && opensSocket && "An approval covers all the messages of one WebSocket.",
  ];
  return { allows, warning: warnings.filter(Boolean).join(" ") || undefined };
}

function refusalOf(
  { terms, authority, binding }: GrantSnapshot,
  request: ParsedRequest,
): LaneproofError | undefined {
  const decision = decideWithin(authority, terms, request);
  if (decision.kind === "refused") return decision.refusal;
  if (decision.match !== "exact" && !mayBePublic(request.url.hostname)) {
    const message = `${originOf(request.url)} is a private address, which no grant opens. The operator must declare it.`;
    return new LaneproofError("ORIGIN_DENIED", message);
  }
  try {
    if (binding) requireFit(slotOf(terms) ?? "", binding, terms);
    return undefined;
  } catch (error) {
    if (error instanceof LaneproofError) return error;
    throw error;
  }
}

function withAllEffects(terms: LaneTerms): LaneTerms {
  return { ...terms, effects: "allow", granted: terms.granted && { ...terms.granted, visits: [] } };
}

/** A page chooses the rule's path and fields, so it may be one that cannot be written down. */
function lifts(terms: LaneTerms, change: Change, request: ParsedRequest): boolean {
  try {
    if (change.rule) parseShape(RuleSchema, JSON.parse(JSON.stringify(change.rule)), "The rule");
    return decideEgress(withChange(terms, change), request).kind !== "refused";
  } catch (error) {
    if (error instanceof LaneproofError) return false;
    throw error;
  }
}

/**
 * A page chose the name, and may have pointed it at a private address, which the person who grants it cannot see.
 * So an origin keeps the standing that it has, and a new one may be private only if its name says "this machine",
 * and the lane does not read the open web, where any page could ask for that.
 */
function mayBeGrantedPrivate(terms: LaneTerms, origin: string): boolean {
  const url = new URL(origin);
  const read = parseRequest({ method: "GET", url, purpose: "resource" });
  const before = decideEgress({ ...terms, rules: [], presets: [] }, read);
  return before.kind === "refused"
    ? !terms.allowPublic && isLoopbackHost(hostOf(url))
    : before.match === "exact";
}

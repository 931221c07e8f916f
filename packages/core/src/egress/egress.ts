import { LaneproofError } from "../errors/error.ts";
import { matchOrigin, type Origin, type OriginPattern, originOf } from "../request/origin.ts";
import { MESSAGE, type ParsedRequest } from "../request/parse.ts";
import type { Preset } from "../rules/preset.ts";
import { hasMessageRule, type Match, matchRules, type Rule } from "../rules/rule.ts";
import { mayBePublic } from "./addresses.ts";
import { type DecidedAction, isAllowed, isDenied } from "./decided-actions.ts";
import { type Denial, denialOf, denied } from "./denials.ts";
import { type Granted, isPublicOnly, treatmentWithin } from "./granted.ts";

/** The part of a lane's terms that says what may leave. */
export interface EgressTerms {
  readonly allow: readonly OriginPattern[];
  readonly resources: readonly OriginPattern[];
  /** Whether any other origin may be visited and read, at a public address. */
  readonly allowPublic?: boolean;
  /** It wins over all else. */
  readonly deny?: readonly Denial[];
  readonly effects: "none" | "approve" | "allow";
  readonly rules?: readonly Rule[];
  readonly presets?: readonly Preset[];
  /** Only an open lane's terms have these two. */
  readonly granted?: Granted | undefined;
  readonly decidedActions?: readonly DecidedAction[] | undefined;
}

interface PassOptions {
  readonly match: "exact" | "wildcard";
  /** It is a search that carries an anti-forgery token. Sent without that, it can change nothing that the token guards. */
  readonly withoutToken: boolean;
  /** It opens a WebSocket whose messages must each be judged. */
  readonly judgesMessages: boolean;
}

export interface PassingEffect extends PassOptions {
  readonly kind: "effect";
  readonly needsApproval: boolean;
  /** The fields from here on come from its rule, if it certainly matches one. */
  readonly name: string | undefined;
  readonly lookUp: Rule | undefined;
  readonly repeatable: boolean;
  readonly idempotencyKey: boolean;
  readonly knownChange: boolean;
}

export type Passing = (PassOptions & { readonly kind: "read" }) | PassingEffect;
export type EgressDecision = Passing | { readonly kind: "refused"; readonly refusal: LaneproofError };

/** From the most lenient to the strictest. `search` is a read without its token, `none` the lane's setting, and `deny` a rule. */
const TREATMENTS = ["read", "search", "allow", "approve", "none", "deny"] as const;
type Treatment = (typeof TREATMENTS)[number];
type Treated = Match & { readonly treatment: Treatment };

const READ_METHODS: ReadonlySet<string> = new Set(["GET", "HEAD", "OPTIONS"]);

export function isReadMethod(method: string): boolean {
  return READ_METHODS.has(method);
}

/** Whether a lane's terms let a request, or a WebSocket message, leave, and as what. */
export function decideEgress(terms: EgressTerms, request: ParsedRequest): EgressDecision {
  const origin = originOf(request.url);
  if (origin === undefined) return refused("ORIGIN_DENIED", "A lane reaches only http and https origins.");
  if (denialOf(terms.deny, origin)) return { kind: "refused", refusal: denied(origin) };
  const allowed = matchOrigin(terms.allow, origin);
  const match = allowed === "none" ? matchOrigin(terms.resources, origin) : allowed;
  if (allowed === "none" && fallsToOpenWeb(terms, request)) return decidePublic(terms, request, origin);
  if (match === "none") {
    return refused(
      "ORIGIN_DENIED",
      `${origin} is outside this lane${terms.allowPublic ? ", and has no public address" : ""}. Nothing was sent. Do not look for another way there: ask the operator to allow it.`,
    );
  }

  const all = treat(terms, request);
  const { treatment, certain } = strictestOf(all);
  const what = subjectOf(request);
  if (treatment === "deny") {
    const unsure =
      certain && (request.body.kind !== "unreadable" || request.methods.length === 1) ? "denies" : "may deny";
    const why = unsure === "denies" ? "" : ", whose fields are malformed, ambiguous or too long to tell";
    return refused(
      "EFFECT_DENIED",
      `A rule of this lane ${unsure} that ${what} to ${origin}${why}. Nothing was sent. Do not look for another way to do it: ask the operator.`,
    );
  }
  if (terms.decidedActions && !isRead(treatment) && isDenied(terms.decidedActions, request)) {
    return refused(
      "EFFECT_DENIED",
      `A person has denied the action of that ${what} to ${origin} for the rest of this lane. Nothing was sent. Do not retry or look for another way to do it.`,
    );
  }
  if (allowed === "none" && (!isRead(treatment) || request.purpose !== "resource")) {
    return refused(
      isRead(treatment) ? "ORIGIN_DENIED" : "EFFECT_DENIED",
      `This lane may only load resources from ${origin}, not visit it or act on it. Nothing was sent. Ask the operator to allow it.`,
    );
  }
  if (treatment === "none") {
    return refused(
      "EFFECT_DENIED",
      `A ${what} to ${origin} ${MARKS[request.mark?.kind ?? "none"]}, and this lane only reads. Nothing was sent. Do not retry: ask the operator for a lane that allows effects.`,
    );
  }
  const options = {
    match: isPublicOnly(terms.granted, origin) ? "wildcard" : match,
    withoutToken: all.some((one) => one.treatment === "search"),
    judgesMessages:
      request.purpose === "websocket" &&
      request.method !== MESSAGE &&
      hasMessageRule(rulesOf(terms), request),
  };
  if (isRead(treatment)) return { kind: "read", ...options };
  const needsApproval =
    treatment === "approve" && !isAllowed(terms.decidedActions, request, approvalRulesAmong(all));
  return { kind: "effect", ...options, needsApproval, ...ruleOptionsOf(all) };
}

/** The `approve` rules, of the terms or their presets, that a request may come under. */
export function approvalRulesOf(terms: EgressTerms, request: ParsedRequest): Rule[] {
  return approvalRulesAmong(treat(terms, request));
}

function approvalRulesAmong(all: readonly Treated[]): Rule[] {
  return all.flatMap(({ rule }) => (rule?.effect === "approve" ? [rule] : []));
}

/** Of a request whose origin is not in `allow`: whether `allowPublic` decides it. `resources` decides what is only loaded. */
export function fallsToOpenWeb(terms: EgressTerms, { url, purpose }: ParsedRequest): boolean {
  if (terms.allowPublic !== true || !mayBePublic(url.hostname)) return false;
  return purpose !== "resource" || matchOrigin(terms.resources, url.origin as Origin) === "none";
}

/** Rules are written for sites that somebody knows. On the open web they can refuse a read, and never make one. */
function decidePublic(terms: EgressTerms, request: ParsedRequest, origin: Origin): EgressDecision {
  const ruled = treat({ ...terms, effects: "none" }, request);
  const unruled = treat({ allow: [], resources: [], effects: "none" }, request);
  const { treatment } = strictestOf([...ruled, ...unruled]);
  if (isRead(treatment))
    return { kind: "read", match: "wildcard", withoutToken: treatment === "search", judgesMessages: false };
  const what = subjectOf(request);
  return refused(
    "EFFECT_DENIED",
    treatment === "deny"
      ? `A rule of this lane denies that ${what} to ${origin}. Nothing was sent. Do not look for another way to do it: ask the operator.`
      : `A ${what} to ${origin} ${MARKS[request.mark?.kind ?? "none"]}, and this lane only reads the open web. Nothing was sent. Do not retry: ask the operator to allow that origin.`,
  );
}

const MARKS = {
  none: "may change something",
  search: "may change something",
  token: "has an anti-forgery token, by which the site marks a change",
  "sign-out": "signs out",
};

/** False if the terms refuse a request whatever its body says, so that a large one need not be read. */
export function mayPassWithSomeBody(terms: EgressTerms, { url }: Pick<ParsedRequest, "url">): boolean {
  const origin = originOf(url);
  const listed = origin !== undefined && matchOrigin([...terms.allow, ...terms.resources], origin) !== "none";
  return (
    listed &&
    !denialOf(terms.deny, origin) &&
    (terms.effects !== "none" || rulesOf(terms).length > 0 || terms.granted !== undefined)
  );
}

/** How `decideEgress` treats a request whose origin is listed, and the rule that says so, if one does. */
export function ruleBehind(
  terms: EgressTerms,
  request: ParsedRequest,
): { treatment: Treatment; rule: Rule | undefined } {
  return strictestOf(treat(terms, request));
}

export function isRead(treatment: Treatment): treatment is "read" | "search" {
  return treatment === "read" || treatment === "search";
}

/** The request as a message names it, like "POST request". */
export function subjectOf({ method, purpose }: ParsedRequest): string {
  return method === MESSAGE
    ? "WebSocket message"
    : purpose === "websocket"
      ? "WebSocket"
      : `${method} request`;
}

/** The terms' own rules, and then those of their presets. */
function rulesOf({ rules = [], presets = [] }: EgressTerms): readonly Rule[] {
  return presets.length === 0 ? rules : rules.concat(...presets.map((preset) => preset.rules));
}

/** The treatment for each of the ways in which a server may understand the request. */
function treat(terms: EgressTerms, request: ParsedRequest): Treated[] {
  const rules = rulesOf(terms);
  const { socket } = request;
  // A socket that was let through as a whole has its messages pass, but for those that a rule of their own matches.
  const whole = socket !== undefined && !matchRules(rules, socket).some(({ rule }) => rule?.message);
  return matchRules(rules, request).map((match) => ({
    ...match,
    treatment:
      whole && !match.rule?.message
        ? "read"
        : treatmentWithin(terms.granted, request, treatmentOf(terms, request, match)),
  }));
}

function treatmentOf({ effects }: EgressTerms, request: ParsedRequest, { rule, method }: Match): Treatment {
  if (rule === undefined) {
    if (request.purpose === "websocket" || !isReadMethod(method)) return effects;
    if (request.mark === undefined) return "read";
    return request.mark.kind === "search" && effects !== "allow" ? "search" : effects;
  }
  // A rule about a URL is not meant to hold up the CORS preflight that comes before its requests.
  if (method === "OPTIONS" && rule.method === undefined && rule.effect !== "deny") return "read";
  switch (rule.effect) {
    case "graphql":
      return request.graphql.kind === "read" && request.methods.length === 1 ? "read" : effects;
    case "change":
      return effects;
    case "chatter":
      return effects === "none" ? "none" : "allow";
    default:
      return rule.effect;
  }
}

function strictestOf(all: readonly Treated[]): Treated {
  const rank = ({ treatment }: Treated): number => TREATMENTS.indexOf(treatment);
  return all.reduce((strictest, one) => (rank(one) > rank(strictest) ? one : strictest));
}

/** A rule's name and options apply only if no other reading of the request is an effect under another rule. */
function ruleOptionsOf(
  all: readonly Treated[],
): Omit<PassingEffect, keyof PassOptions | "kind" | "needsApproval"> {
  const effects = all.filter(({ treatment }) => !isRead(treatment));
  const real = effects.filter(({ method }) => method === effects[0]?.method);
  const rule = real.every((one) => one.certain && one.rule === real[0]?.rule) ? real[0]?.rule : undefined;
  return {
    name: rule?.name,
    lookUp: rule?.lookUp && rule,
    repeatable: effects.every((one) => one.rule?.repeatable ?? one.rule?.effect === "chatter"),
    idempotencyKey: rule?.idempotencyKey === true,
    knownChange: effects.some((one) => one.certain && one.rule?.effect === "change"),
  };
}

function refused(code: "ORIGIN_DENIED" | "EFFECT_DENIED", message: string): EgressDecision {
  return { kind: "refused", refusal: new LaneproofError(code, message) };
}

import { readGraphql } from "./effects/graphql.ts";
import { headerOf, type Outgoing } from "./effects/request.ts";
import { matchRules, type Rule } from "./effects/rule.ts";
import { LaneproofError } from "./error.ts";
import { matchOrigin, type OriginPattern, originOf } from "./origin.ts";

/** The part of a lane's terms that says what may leave. */
export interface EgressTerms {
  readonly allow: readonly OriginPattern[];
  readonly resources: readonly OriginPattern[];
  readonly effects: "none" | "approve" | "allow";
  readonly rules?: readonly Rule[];
}

export type EgressDecision =
  | { readonly kind: "read"; readonly match: "exact" | "wildcard" }
  | {
      readonly kind: "effect";
      readonly match: "exact" | "wildcard";
      readonly needsApproval: boolean;
      /** Under a `graphql` rule, the operations that it runs, if they can be told. */
      readonly operations: readonly string[];
    }
  | { readonly kind: "refused"; readonly refusal: LaneproofError };

/** From the most lenient to the strictest. `none` is the lane's setting, and `deny` a rule. */
const TREATMENTS = ["read", "allow", "approve", "none", "deny"] as const;
type Treatment = (typeof TREATMENTS)[number];

const READ_METHODS: ReadonlySet<string> = new Set(["GET", "HEAD", "OPTIONS"]);
const METHOD_OVERRIDES = ["x-http-method-override", "x-http-method", "x-method-override"];

/** Whether `decideEgress` wants the body, which only a `graphql` rule does. Other reads can stream at once. */
export function egressNeedsBody(terms: EgressTerms, request: Outgoing): boolean {
  const rules = terms.rules ?? [];
  const isGraphql = (rule: Rule | undefined): boolean => rule?.effect === "graphql";
  return request.method === "POST" && rules.some(isGraphql) && matchRules(rules, request).some(isGraphql);
}

/**
 * Whether a lane's terms let a request leave, and as what.
 * Without its `body`, as when that is too long to read, a GraphQL POST is an effect.
 */
export function decideEgress(terms: EgressTerms, request: Outgoing, body?: Uint8Array): EgressDecision {
  const origin = originOf(request.url);
  if (origin === undefined) return refused("ORIGIN_DENIED", "A lane reaches only http and https origins.");
  const allowed = matchOrigin(terms.allow, origin);
  const match = allowed === "none" ? matchOrigin(terms.resources, origin) : allowed;
  if (match === "none") {
    return refused(
      "ORIGIN_DENIED",
      `${origin} is outside this lane. Nothing was sent. Do not look for another way there: ask the operator to allow it.`,
    );
  }

  const { treatment, operations } = treat(terms, request, body);
  const what = request.purpose === "websocket" ? "WebSocket" : `${request.method} request`;
  if (treatment === "deny") {
    return refused(
      "EFFECT_DENIED",
      `A rule of this lane denies that ${what} to ${origin}. Nothing was sent. Do not look for another way to do it: ask the operator.`,
    );
  }
  if (allowed === "none" && (treatment !== "read" || request.purpose !== "resource")) {
    return refused(
      treatment === "read" ? "ORIGIN_DENIED" : "EFFECT_DENIED",
      `This lane may only load resources from ${origin}, not visit it or act on it. Nothing was sent. Ask the operator to allow it.`,
    );
  }
  if (treatment === "none") {
    return refused(
      "EFFECT_DENIED",
      `A ${what} to ${origin} may change something, and this lane only reads. Nothing was sent. Do not retry: ask the operator for a lane that allows effects.`,
    );
  }
  if (treatment === "read") return { kind: "read", match };
  return { kind: "effect", match, needsApproval: treatment === "approve", operations };
}

/** How `decideEgress` treats a request whose origin is listed, and the rule that says so, if one does. */
export function ruleBehind(
  terms: EgressTerms,
  request: Outgoing,
  body?: Uint8Array,
): { treatment: Treatment; rule: Rule | undefined } {
  return treat(terms, request, body);
}

/** The strictest treatment among all the ways in which a server may understand the request. */
function treat(
  terms: EgressTerms,
  request: Outgoing,
  body: Uint8Array | undefined,
): { treatment: Treatment; rule: Rule | undefined; operations: readonly string[] } {
  let graphql: ReturnType<typeof readGraphql> | undefined;
  const treatmentOf = (rule: Rule | undefined, method: string): Treatment => {
    if (rule === undefined) {
      return request.purpose !== "websocket" && READ_METHODS.has(method) ? "read" : terms.effects;
    }
    // A rule about a URL is not meant to hold up the CORS preflight that comes before its requests.
    if (method === "OPTIONS" && rule.method === undefined && rule.effect !== "deny") return "read";
    if (rule.effect !== "graphql") return rule.effect;
    graphql ??= readGraphql(request, body);
    return graphql.kind === "read" ? "read" : terms.effects;
  };
  const all = methodsOf(request).flatMap((method) =>
    matchRules(terms.rules ?? [], { method, url: request.url, purpose: request.purpose }).map((rule) => ({
      rule,
      treatment: treatmentOf(rule, method),
    })),
  );
  const treatment =
    TREATMENTS.findLast((strictest) => all.some((one) => one.treatment === strictest)) ?? "deny";
  return {
    treatment,
    rule: all.find((one) => one.treatment === treatment)?.rule,
    operations: graphql?.kind === "effect" ? graphql.operations : [],
  };
}

/** The request's method, and any that it asks the server to use instead. */
function methodsOf(request: Outgoing): string[] {
  const overrides = METHOD_OVERRIDES.flatMap((name) => headerOf(request, name).split(","));
  const methods = [request.method, ...overrides, ...request.url.searchParams.getAll("_method")];
  return [...new Set(methods.map((method) => method.trim().toUpperCase()))].filter((method) => method !== "");
}

function refused(code: "ORIGIN_DENIED" | "EFFECT_DENIED", message: string): EgressDecision {
  return { kind: "refused", refusal: new LaneproofError(code, message) };
}

import type { Outgoing } from "../effects/request.ts";
import { parseRules } from "../effects/rule.ts";
import { decideEgress, type EgressDecision, type EgressTerms, ruleBehind } from "../egress.ts";
import type { ErrorCode } from "../error.ts";
import { formatOriginPattern, matchOrigin, originOf } from "../origin.ts";
import { type PolicyAuthority, decideWithin } from "./authority.ts";

const READ_EVERYTHING = parseRules([{ url: "*", effect: "read" }]);

/** `allow` and `approve` are effects: sent at once, or held for an approver. */
export type Ruling = "read" | "allow" | "approve" | "deny";

export interface LayerExplanation {
  readonly layer: string;
  readonly ruling: Ruling;
  readonly because: string;
  /** The position of the rule that decided, if one did. */
  readonly rule?: number;
}

export interface Explanation {
  readonly ruling: Ruling;
  readonly code?: ErrorCode;
  /** What the agent would be told. */
  readonly message?: string;
  readonly layers: readonly LayerExplanation[];
}

/** What the network door would do with a request, and why. Without a declaration: the most that any lane gets. */
export function explain(
  authority: PolicyAuthority,
  declared: EgressTerms | undefined,
  request: Outgoing,
  body?: Uint8Array,
): Explanation {
  const policy = authority.kind === "limited" ? authority.layers : [];
  const layers = [...policy, ...(declared ? [{ ...declared, name: "the declaration" }] : [])];
  const decision = decideWithin(authority, declared ?? widestFor(request), request, body);
  return {
    ruling: rulingOf(decision),
    ...(decision.kind === "refused" && { code: decision.refusal.code, message: decision.refusal.message }),
    layers: layers.map((layer) => ({
      layer: layer.name,
      ruling: rulingOf(decideEgress(layer, request, body)),
      ...reasonOf(layer, request, body),
    })),
  };
}

export function rulingOf(decision: EgressDecision): Ruling {
  if (decision.kind === "effect") return decision.needsApproval ? "approve" : "allow";
  return decision.kind === "read" ? "read" : "deny";
}

/** A declaration that stands in nobody's way. */
function widestFor({ url }: Outgoing): EgressTerms {
  const origin = originOf(url);
  if (origin === undefined) return { allow: [], resources: [], effects: "none" };
  const { protocol, hostname: host, port } = new URL(origin);
  const only = { protocol: protocol as "http:" | "https:", host, port, wildcard: false };
  return { allow: [only], resources: [], effects: "allow", rules: READ_EVERYTHING };
}

function reasonOf(
  terms: EgressTerms,
  request: Outgoing,
  body: Uint8Array | undefined,
): Pick<LayerExplanation, "because" | "rule"> {
  const origin = originOf(request.url);
  if (origin === undefined) return { because: "only http and https origins can be allowed" };
  const [listed] = (["allow", "resources"] as const).flatMap((field) =>
    terms[field]
      .filter((pattern) => matchOrigin([pattern], origin) !== "none")
      .map((pattern) => ({ field, pattern })),
  );
  if (listed === undefined) return { because: `neither "allow" nor "resources" has ${origin}` };

  const where = `"${listed.field}" has ${formatOriginPattern(listed.pattern)}`;
  const { rule, treatment } = ruleBehind(terms, request, body);
  const onlyLoads = treatment !== "deny" && (treatment !== "read" || request.purpose !== "resource");
  if (listed.field === "resources" && onlyLoads)
    return { because: `${where}, which may be loaded from, but not visited or acted on` };
  if (rule === undefined) {
    const fallback = treatment === "read" ? "it only reads" : `"effects" is "${terms.effects}"`;
    return { because: `${where}; no rule matches, and ${fallback}` };
  }
  const at = terms.rules?.indexOf(rule) ?? -1;
  const graphql =
    treatment === "read" ? ", and it is a query" : `, it is no query, and "effects" is "${terms.effects}"`;
  const says = `rules[${at}] (${rule.method ?? "*"} ${rule.url}) says "${rule.effect}"`;
  return { because: `${where}; ${says}${rule.effect === "graphql" ? graphql : ""}`, rule: at };
}

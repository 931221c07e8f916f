import { denialOf } from "../egress/denials.ts";
import {
  decideEgress,
  type EgressDecision,
  type EgressTerms,
  fallsToOpenWeb,
  isRead,
  ruleBehind,
} from "../egress/egress.ts";
import { onlyItsOrigin } from "../egress/fix.ts";
import type { ErrorCode } from "../errors/error.ts";
import { formatOriginPattern, matchOrigin, originOf } from "../request/origin.ts";
import type { Outgoing } from "../request/outgoing.ts";
import { type ParsedRequest, parseRequest } from "../request/parse.ts";
import { parseRules, type Rule } from "../rules/rule.ts";
import { type PolicyAuthority, decideWithin } from "./authority.ts";

const READ_EVERYTHING = parseRules([{ url: "*", effect: "read" }]);
const READS = { read: "it only reads", search: "it is a search, which is sent without its token" };

/** `allow` and `approve` are effects: sent at once, or held for an approver. */
export type Ruling = "read" | "allow" | "approve" | "deny";

interface LayerExplanation {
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
  outgoing: Outgoing,
  body?: Uint8Array,
): Explanation {
  const request = parseRequest(outgoing, body);
  const policy = authority.kind === "limited" ? authority.layers : [];
  const layers = [...policy, ...(declared ? [{ ...declared, name: "the declaration" }] : [])];
  const decision = decideWithin(authority, declared ?? widestFor(request), request);
  return {
    ruling: rulingOf(decision),
    ...(decision.kind === "refused" && { code: decision.refusal.code, message: decision.refusal.message }),
    layers: layers.map((layer) => ({
      layer: layer.name,
      ruling: rulingOf(decideEgress(layer, request)),
      ...reasonOf(layer, request),
    })),
  };
}

export function rulingOf(decision: EgressDecision): Ruling {
  if (decision.kind === "effect") return decision.needsApproval ? "approve" : "allow";
  return decision.kind === "read" ? "read" : "deny";
}

/** A declaration that allows this request, so that only the policy decides. */
function widestFor({ url }: Outgoing): EgressTerms {
  return { allow: onlyItsOrigin(url), resources: [], effects: "allow", rules: READ_EVERYTHING };
}

function publicReasonOf(terms: EgressTerms, request: ParsedRequest): string {
  if (decideEgress(terms, request).kind === "read")
    return '"allowPublic" is set, and it only reads; the name must resolve to public addresses alone';
  if (ruleBehind(terms, request).treatment === "deny") return '"allowPublic" is set, but a rule says "deny"';
  return '"allowPublic" is set, but it may change something, which needs its origin in "allow"';
}

function reasonOf(terms: EgressTerms, request: ParsedRequest): Pick<LayerExplanation, "because" | "rule"> {
  const origin = originOf(request.url);
  if (origin === undefined) return { because: "only http and https origins can be allowed" };
  const denial = denialOf(terms.deny, origin);
  if (denial) return { because: `"deny" has ${denial.text}, which wins over everything` };
  if (matchOrigin(terms.allow, origin) === "none" && fallsToOpenWeb(terms, request))
    return { because: publicReasonOf(terms, request) };
  const [listed] = (["allow", "resources"] as const).flatMap((field) =>
    terms[field]
      .filter((pattern) => matchOrigin([pattern], origin) !== "none")
      .map((pattern) => ({ field, pattern })),
  );
  if (listed === undefined) {
    const notPublic = terms.allowPublic ? ', and "allowPublic" covers only public addresses' : "";
    return { because: `neither "allow" nor "resources" has ${origin}${notPublic}` };
  }

  const where = `"${listed.field}" has ${formatOriginPattern(listed.pattern)}`;
  const { rule, treatment } = ruleBehind(terms, request);
  const onlyLoads = treatment !== "deny" && (!isRead(treatment) || request.purpose !== "resource");
  if (listed.field === "resources" && onlyLoads)
    return { because: `${where}, which may be loaded from, but not visited or acted on` };
  if (rule === undefined) {
    const marked = request.mark === undefined ? "" : `the site marks it as a change, and `;
    const fallback = isRead(treatment) ? READS[treatment] : `${marked}"effects" is "${terms.effects}"`;
    return { because: `${where}; no rule matches, and ${fallback}` };
  }
  const preset = terms.presets?.find(({ rules }) => rules.includes(rule));
  const at = (preset ?? terms).rules?.indexOf(rule) ?? -1;
  const mode = `"effects" is "${terms.effects}"`;
  const more: Partial<Record<Rule["effect"], string>> = {
    graphql: treatment === "read" ? ", and it is a query" : `, it is no query, and ${mode}`,
    change: `, and ${mode}`,
    chatter: `, and ${mode}`,
  };
  const which = `rules[${at}]${preset ? ` of the preset ${preset.name}` : ""} (${rule.name ?? `${rule.method ?? "*"} ${rule.url}`})`;
  return {
    because: `${where}; ${which} says "${rule.effect}"${more[rule.effect] ?? ""}`,
    ...(!preset && { rule: at }),
  };
}

import { mayBePublic } from "../egress/addresses.ts";
import { denialOfAll } from "../egress/denials.ts";
import {
  decideEgress,
  type EgressDecision,
  type EgressTerms,
  type Passing,
  subjectOf,
} from "../egress/egress.ts";
import { LaneproofError } from "../errors/error.ts";
import type { LaneTerms } from "../lane/declaration.ts";
import { formatOriginPattern, originOf, type OriginPattern, overlaps } from "../request/origin.ts";
import type { ParsedRequest } from "../request/parse.ts";
import type { Feature, Layer, PolicyTerms, Scope } from "./policy.ts";

/** Who wants to act, and where. */
export interface Subject {
  readonly device?: string | undefined;
  /** Without one, it is a lane of the operator's, under the baseline alone. */
  readonly actor?: string | undefined;
  readonly slot?: string | undefined;
  readonly secrets?: readonly string[] | undefined;
  /** Whether its lane has a login or uploads. Then a layer opens the web to it only by `allowPublicWithLogin`. */
  readonly hasPrivateData?: boolean;
}

interface NamedLayer extends Layer {
  /** As a sentence names it: "the baseline" or "the grant of ada". */
  readonly name: string;
}

/** What policy leaves to one subject at one moment: nothing, or what every layer allows. No policy is no layers. */
export type PolicyAuthority =
  | { readonly kind: "barred"; readonly refusal: LaneproofError }
  | { readonly kind: "limited"; readonly layers: readonly NamedLayer[]; readonly hasGrant: boolean };

const ASK = "Do not look for another way: ask an administrator.";

export function authorityOf(policy: PolicyTerms | undefined, subject: Subject, now: number): PolicyAuthority {
  if (policy === undefined) return { kind: "limited", layers: [], hasGrant: false };
  const { actor, device, slot } = subject;
  const layers = [{ ...policy.baseline, name: "the baseline" }];
  if (actor !== undefined) {
    const grant = policy.grants.get(actor);
    if (grant === undefined) return barred(`The policy has no grant for ${actor}.`);
    layers.push({ ...grant, name: `the grant of ${actor}` });
  }
  for (const { name, expiresAt, devices, slots, secrets } of layers) {
    if (now >= expiresAt)
      return barred(`In the policy, ${name} expired at ${new Date(expiresAt).toISOString()}.`);
    if (device !== undefined && devices?.includes(device) === false)
      return barred(`In the policy, ${name} does not list this device, ${device}.`);
    if (slot !== undefined && !slots.includes(slot) && !slots.includes("*"))
      return barred(`In the policy, ${name} does not list the slot ${slot}.`);
    const unlisted = secrets.includes("*")
      ? undefined
      : subject.secrets?.find((one) => !secrets.includes(one));
    if (unlisted !== undefined) return barred(`In the policy, ${name} does not list the secret ${unlisted}.`);
  }
  // Or a lane could list any site in its own "allow", and carry the data there.
  if (subject.hasPrivateData) for (const layer of layers) layer.allowPublic = layer.allowPublicWithLogin;
  return { kind: "limited", layers, hasGrant: actor !== undefined };
}

export function barred(why: string): PolicyAuthority {
  return { kind: "barred", refusal: new LaneproofError("SCOPE_DENIED", `${why} ${ASK}`) };
}

/** Baseline AND grant AND declaration. Each judges the request by itself, and the strictest answer holds. */
export function decideWithin(
  authority: PolicyAuthority,
  declared: EgressTerms,
  request: ParsedRequest,
): EgressDecision {
  if (authority.kind === "barred") return { kind: "refused", refusal: authority.refusal };
  const own = decideEgress(declared, request);
  if (own.kind === "refused" || authority.layers.length === 0) return own;
  // An actor writes its own declaration. It must not name its requests for an approver, or settle its own doubts.
  let decision: Passing = own.kind === "effect" ? { ...own, name: undefined, lookUp: undefined } : own;
  for (const layer of authority.layers) {
    const next = decideEgress(layer, request);
    if (next.kind === "refused") return refusedBy(layer, next.refusal, request);
    decision = stricter(decision, next);
  }
  return decision;
}

/** Whether any request could need approval under these terms. */
export function mayHold(authority: PolicyAuthority, declared: EgressTerms): boolean {
  const all: readonly EgressTerms[] = [declared, ...(authority.kind === "limited" ? authority.layers : [])];
  return all.some(
    ({ effects, rules = [], granted }) =>
      effects === "approve" ||
      [...rules, ...(granted?.rules ?? [])].some(({ effect }) => effect === "approve"),
  );
}

/** Why a request that was let through as `before` may no longer go on, now that it would be judged `now`. */
export function refusalToGoOn(before: Passing, now: EgressDecision): LaneproofError | undefined {
  if (now.kind === "refused") return now.refusal;
  const narrower =
    (now.withoutToken && !before.withoutToken) || (now.judgesMessages && !before.judgesMessages);
  if (rank(now) <= rank(before) && (now.match === "exact" || before.match === "wildcard") && !narrower)
    return undefined;
  return new LaneproofError(
    "EFFECT_DENIED",
    "The policy became stricter, or a grant was withdrawn, while this request waited. Nothing was sent. Send it again to have it judged anew.",
  );
}

export function refusalOfFeature(authority: PolicyAuthority, feature: Feature): LaneproofError | undefined {
  if (authority.kind === "barred") return authority.refusal;
  const lacking = authority.layers.find(({ features }) => !features.includes(feature));
  return lacking && lacks(lacking, `the feature "${feature}"`);
}

/** `sessions` is on without a policy. The other scopes need a paired actor, and a place in both layers. */
export function refusalOfScope(authority: PolicyAuthority, scope: Scope): LaneproofError | undefined {
  if (authority.kind === "barred") return authority.refusal;
  if (scope !== "sessions" && !authority.hasGrant) {
    return new LaneproofError(
      "SCOPE_DENIED",
      `The scope "${scope}" is off. It needs a paired actor, and a policy that lists it in the baseline and in that actor's grant. ${ASK}`,
    );
  }
  const lacking = authority.layers.find(({ scopes }) => !scopes.includes(scope));
  return lacking && lacks(lacking, `the scope "${scope}"`);
}

/** Why a lane should not be opened: it declares something that it could never use. The doors do not rely on this. */
export function refusalToOpen(
  authority: PolicyAuthority,
  declared: Pick<
    LaneTerms,
    "allow" | "resources" | "allowPublic" | "allowPublicWithLogin" | "downloads" | "uploads"
  >,
): LaneproofError | undefined {
  if (authority.kind === "barred") return authority.refusal;
  for (const layer of authority.layers) {
    const field = (["allowPublicWithLogin", "allowPublic"] as const).find(
      (one) => declared[one] && !layer[one],
    );
    if (field !== undefined) {
      return new LaneproofError(
        "ORIGIN_DENIED",
        `In the policy, ${layer.name} does not have "${field}", so this lane may not read the open web. List its origins with --allow, or ask an administrator.`,
      );
    }
    const outside =
      declared.allow.find((origin) => !reachesSome(layer, "allow", origin)) ??
      declared.resources.find((origin) => !reachesSome(layer, "resources", origin));
    if (outside === undefined) continue;
    return new LaneproofError(
      "ORIGIN_DENIED",
      `In the policy, ${layer.name} does not allow ${formatOriginPattern(outside)}. Leave it out of the lane, or ask an administrator.`,
    );
  }
  return (
    (declared.downloads ? refusalOfFeature(authority, "downloads") : undefined) ??
    (declared.uploads.length > 0 ? refusalOfFeature(authority, "uploads") : undefined)
  );
}

/** Whether a layer leaves any origin of a pattern to be visited, or for `resources` to be loaded from. */
export function reachesSome(layer: Layer, field: "allow" | "resources", pattern: OriginPattern): boolean {
  if (denialOfAll(layer.deny, pattern)) return false;
  return (
    (layer.allowPublic && mayBePublic(pattern.host)) ||
    overlaps(layer.allow, pattern) ||
    (field === "resources" && overlaps(layer.resources, pattern))
  );
}

function rank(decision: Passing): number {
  return decision.kind === "read" ? 0 : decision.needsApproval ? 2 : 1;
}

/** If any layer matches the host only by a wildcard, the result is a wildcard match, which may not reach a private address. */
function stricter(a: Passing, b: Passing): Passing {
  const how = {
    match: a.match === "exact" ? b.match : a.match,
    withoutToken: a.withoutToken || b.withoutToken,
    judgesMessages: a.judgesMessages || b.judgesMessages,
  };
  if (a.kind === "read" || b.kind === "read") return { ...(a.kind === "read" ? b : a), ...how };
  return {
    ...how,
    kind: "effect",
    needsApproval: a.needsApproval || b.needsApproval,
    name: a.name ?? b.name,
    lookUp: a.lookUp ?? b.lookUp,
    repeatable: a.repeatable && b.repeatable,
    idempotencyKey: a.idempotencyKey && b.idempotencyKey,
    knownChange: a.knownChange || b.knownChange,
  };
}

function refusedBy({ name }: NamedLayer, { code }: LaneproofError, request: ParsedRequest): EgressDecision {
  const message = `In the policy, ${name} does not allow this ${subjectOf(request)} to ${originOf(request.url)}. Nothing was sent. ${ASK}`;
  return { kind: "refused", refusal: new LaneproofError(code, message) };
}

function lacks({ name }: NamedLayer, what: string): LaneproofError {
  return new LaneproofError("SCOPE_DENIED", `In the policy, ${name} does not list ${what}. ${ASK}`);
}

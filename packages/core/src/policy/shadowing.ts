import { mayBePublic } from "../egress/addresses.ts";
import { denialOfAll } from "../egress/denials.ts";
import { isReadMethod } from "../egress/egress.ts";
import { ANY_PORT, intersectionOf, isCovered, type OriginPattern } from "../request/origin.ts";
import { MESSAGE } from "../request/parse.ts";
import type { Budget } from "../rules/matching/budget.ts";
import { Languages } from "../rules/matching/languages.ts";
import { conditionsImply, isAboutWebSockets, type Reading, UrlSet } from "../rules/overlap.ts";
import type { Rule } from "../rules/rule.ts";
import type { Layer, PolicyTerms } from "./policy.ts";

/** A policy may come from a hostile proof. A million steps take up to about a second. */
const STEPS_FOR_A_RULE = 500_000;
const STEPS_FOR_A_POLICY = 10_000_000;
const STEPS_FOR_AN_ORIGIN = 100;
/** Stands for every method that no rule names. */
const OTHER_METHOD = "*";
/** To `UrlSet`, a wildcard with no host is every host. */
const OPEN_WEB = (["http:", "https:"] as const).map((protocol) => ({
  protocol,
  host: "",
  port: ANY_PORT,
  wildcard: true,
}));

interface Place {
  /** Undefined for the baseline. */
  readonly actor: string | undefined;
  readonly position: number;
  readonly rule: Rule;
}

/** A rule that decides nothing, because earlier rules of its layer take every request that it matches. */
interface ShadowedRule extends Place {
  /** The positions of those rules. */
  readonly takers: readonly number[];
  /** Those of them that let through more than this rule would. */
  readonly laxer: readonly number[];
}

export interface Shadowing {
  readonly shadowed: readonly ShadowedRule[];
  /** The rules that laxer ones shadow on every origin in `allow`, and that still apply on one in `resources`. */
  readonly onlyOnResources: readonly ShadowedRule[];
  /** The rules that would have taken too long to compare. */
  readonly uncompared: readonly Place[];
}

/** An origin on which a layer's rules can decide anything. */
interface Reachable {
  readonly origin: OriginPattern;
  /** It is only in `resources`, where whatever is no read is refused. */
  readonly onlyLoads: boolean;
}

type MakeUrlSet = (origin: OriginPattern, rules: readonly Rule[]) => UrlSet;

/** Compares patterns as sets of URLs, so a rule that still gets any request is never reported. */
export function shadowingIn({ baseline, grants }: PolicyTerms): Shadowing {
  const languages = new Languages();
  const shadowed: ShadowedRule[] = [];
  const onlyOnResources: ShadowedRule[] = [];
  const uncompared: Place[] = [];
  let left = STEPS_FOR_A_POLICY;
  for (const [actor, layer] of [[undefined, baseline] as const, ...grants]) {
    const origins = layer.rules.length > 1 && left > 0 ? reachable(layer, baseline) : [];
    left -=
      (layer.allow.length + layer.resources.length) * (baseline.allow.length + baseline.resources.length);
    for (const [position, rule] of layer.rules.entries()) {
      if (rule.off || position === 0) continue;
      const steps = Math.min(left, STEPS_FOR_A_RULE);
      languages.budget.steps = steps - layer.rules.length;
      const takers = steps > 0 ? takersInBothReadings(rule, layer, origins, languages) : [];
      const visited = origins.filter(({ onlyLoads }) => !onlyLoads);
      const mayGuardOnlyLoads = steps > 0 && takers.length === 0 && visited.length < origins.length;
      const partly = mayGuardOnlyLoads ? takersInBothReadings(rule, layer, visited, languages) : [];
      left -= steps - languages.budget.steps;
      const isLaxerAt = (at: number): boolean => isLaxer(layer.rules[at] ?? rule, rule, layer);
      const place = { actor, position, rule };
      if (languages.budget.steps <= 0) uncompared.push(place);
      else if (takers.length > 0) shadowed.push({ ...place, takers, laxer: takers.filter(isLaxerAt) });
      else if (partly.some(isLaxerAt))
        onlyOnResources.push({ ...place, takers: partly, laxer: partly.filter(isLaxerAt) });
    }
  }
  return { shadowed, onlyOnResources, uncompared };
}

/** The host obeys the strictest reading, so a rule still applies if either gets a request to it. */
function takersInBothReadings(
  rule: Rule,
  layer: Layer,
  origins: readonly Reachable[],
  languages: Languages,
): number[] {
  const takersIn = (reading: Reading): number[] =>
    takersOf(
      rule,
      layer,
      origins,
      (origin, rules) => new UrlSet(languages, origin, rules, reading),
      languages.budget,
    );
  const exact = takersIn("exact");
  return exact.length > 0 && takersIn("forgiving").length > 0 ? exact : [];
}

/** A grant reaches only what the baseline does too. */
function reachable(layer: Layer, baseline: Layer): Reachable[] {
  const common = (some: readonly OriginPattern[], more: readonly OriginPattern[]): OriginPattern[] => [
    ...new Set([...some.filter((one) => isCovered(one, more)), ...intersectionOf(more, some)]),
  ];
  const [own, base] = [
    [...layer.allow, ...layer.resources],
    [...baseline.allow, ...baseline.resources],
  ];
  const isPublic = ({ host }: OriginPattern): boolean => mayBePublic(host);
  // The baseline only reads these, whatever the grant says. Counting more requests never reports a rule wrongly.
  const visited = [
    ...common(layer.allow, baseline.allow),
    ...(baseline.allowPublic ? layer.allow.filter(isPublic) : []),
  ];
  const open = [
    ...(baseline.allowPublic ? own.filter(isPublic) : []),
    ...(layer.allowPublic ? (baseline.allowPublic ? OPEN_WEB : base.filter(isPublic)) : []),
  ];
  return [...new Set([...common(own, base), ...open])]
    .filter((origin) => !denialOfAll(layer.deny, origin) && !denialOfAll(baseline.deny, origin))
    .map((origin) => ({ origin, onlyLoads: !isCovered(origin, visited) }));
}

/** The earlier rules that take the rule's requests. None, if any request gets past them. */
function takersOf(
  rule: Rule,
  layer: Layer,
  origins: readonly Reachable[],
  urlSet: MakeUrlSet,
  budget: Budget,
): number[] {
  const before = layer.rules.slice(0, layer.rules.indexOf(rule)).filter(({ off }) => !off);
  const earlier = before.filter(
    (one) => conditionsImply(rule, one) && (isAboutWebSockets(rule) || !isAboutWebSockets(one)),
  );
  const takers = new Set<Rule>();
  for (const method of methodsOf(rule, before)) {
    const candidates = earlier.filter((one) => hasMethod(one, method));
    for (const urls of urlsOf(rule, method, layer, origins, urlSet)) {
      // Comparing with all rules at once takes exponential time, so only those that took an example are compared.
      const needed = candidates.filter((one) => takers.has(one));
      for (let example = urls.outside(needed); example; example = urls.outside(needed)) {
        const url = example;
        const taker = candidates.find((one) => urls.matches(one, url));
        if (!taker) return [];
        takers.add(taker);
        needed.push(taker);
      }
      if ((budget.steps -= STEPS_FOR_AN_ORIGIN + candidates.length) <= 0) return [];
    }
  }
  return layer.rules.flatMap((one, at) => (takers.has(one) ? at : []));
}

/** Where the rule can make a difference. On an origin for loading, a POST is refused anyway, unless a rule calls it a read. */
function* urlsOf(
  rule: Rule,
  method: string,
  { rules, presets }: Layer,
  origins: readonly Reachable[],
  urlSet: MakeUrlSet,
): Generator<UrlSet> {
  const readsFromHere = [
    ...rules.slice(rules.indexOf(rule)),
    ...presets.flatMap((preset) => preset.rules),
  ].filter(
    (one) => !one.off && (one.effect === "read" || one.effect === "graphql") && hasMethod(one, method),
  );
  for (const { origin, onlyLoads } of origins) {
    if (onlyLoads && isAboutWebSockets(rule)) continue;
    if (!onlyLoads || isReadMethod(method)) yield urlSet(origin, [rule]);
    else for (const read of readsFromHere) yield urlSet(origin, [rule, read]);
  }
}

function methodsOf(rule: Rule, before: readonly Rule[]): string[] {
  if (rule.message) return [MESSAGE];
  if (rule.method !== undefined) return [rule.method];
  if (isAboutWebSockets(rule)) return before.some(({ message }) => message) ? ["GET", MESSAGE] : ["GET"];
  return [...new Set([OTHER_METHOD, "GET", ...before.flatMap(({ method }) => method ?? [])])];
}

function hasMethod({ message, method }: Rule, wanted: string): boolean {
  return wanted === (message ? MESSAGE : (method ?? wanted));
}

function isLaxer(taker: Rule, rule: Rule, { effects }: Layer): boolean {
  // A socket that is let through as a whole has its messages pass unseen.
  if (rule.message && !taker.message && strictness(taker, effects)[0] < STRICTNESS.deny)
    return rule.effect !== "read";
  const [theirs, own] = [strictness(taker, effects), strictness(rule, effects)];
  return theirs[0] < own[0] || theirs[1] < own[1];
}

const STRICTNESS = { read: 0, allow: 1, approve: 2, none: 3, deny: 3 };

/** For a GraphQL query, and for any other request. */
function strictness({ effect }: Rule, effects: Layer["effects"]): [number, number] {
  if (effect === "graphql") return [STRICTNESS.read, STRICTNESS[effects]];
  const chatter = effects === "none" ? "none" : "allow";
  const level = STRICTNESS[effect === "change" ? effects : effect === "chatter" ? chatter : effect];
  return [level, level];
}

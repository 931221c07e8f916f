import {
  denialOf,
  formatOriginPattern,
  type Layer,
  matchOrigin,
  nearestWord,
  originOf,
  parsePolicy,
  type Policy,
  type PolicyTerms,
  type Rule,
  type Shadowing,
  shadowingIn,
} from "@laneproof/core";
import type { Expectation, PolicyScenario } from "../../format/own-scenario.ts";
import { digestOfJson } from "../../format/scenario.ts";

const MOST_NAMED = 3;

/** Something in a user's file that cannot be what was meant. */
export interface Mistake {
  /** The id of its check. It depends only on the rule or the expectation, and not on its place. */
  readonly check: string;
  /** Its field in the file, like `baseline.rules[2]`. */
  readonly place: string;
  /** What is wrong, and the fix. */
  readonly finding: string;
}

const shadowings = new WeakMap<Policy, Shadowing>();

export function shadowingOf(written: Policy): Shadowing {
  const shadowing = shadowings.get(written) ?? shadowingIn(parsePolicy(written));
  shadowings.set(written, shadowing);
  return shadowing;
}

export function layerName(actor: string | undefined): string {
  return actor === undefined ? "the baseline" : `the grant of ${actor}`;
}

/** Each rule that never applies because a laxer one comes first. */
export function shadowedRules(written: Policy): Mistake[] {
  const mistakes = new Map<string, Mistake>();
  for (const { actor, position, rule, takers, laxer } of shadowingOf(written).shadowed) {
    if (laxer[0] === undefined) continue;
    const grant = written.grants?.findIndex((one) => one.actor === actor) ?? -1;
    const rules = (written.grants?.[grant] ?? written.baseline).rules ?? [];
    const named = [...new Set([...laxer, ...takers])].map(
      (at) => `rules[${at}] (${describe(rules[at] ?? rule)})`,
    );
    const listed = [...named.slice(0, MOST_NAMED), ...(named.length > MOST_NAMED ? ["others"] : [])].join(
      " and ",
    );
    const { method, url, query, body, headers, message, only, effect } = rule;
    const identity = { actor, method, url, query, body, headers, message, only, effect };
    const check = idOf(
      `shadowed ${actor ?? "baseline"} ${method ?? ""} ${url.replace(/^[^/]*:\/\//, "")}`,
      identity,
    );
    if (mistakes.has(check)) continue;
    mistakes.set(check, {
      check,
      place: `${grant < 0 ? "baseline" : `grants[${grant}]`}.rules[${position}]`,
      finding:
        `rules[${position}] of ${layerName(actor)} (${describe(rule)}) is shadowed, and never applies: ` +
        `${listed} ${named.length === 1 ? "takes" : "take"} every request for it first. Move it above rules[${laxer[0]}].`,
    });
  }
  return [...mistakes.values()];
}

/** What may be a shadowed rule, and is not known to be one. */
export function shadowingWarnings(written: Policy): string[] {
  const { onlyOnResources, uncompared } = shadowingOf(written);
  const warnings = onlyOnResources.map(
    ({ actor, position, rule, laxer }) =>
      `rules[${position}] of ${layerName(actor)} (${describe(rule)}) applies only to origins in "resources". ` +
      `If it is meant for those in "allow" too, move it above rules[${laxer[0]}].`,
  );
  const [first, ...more] = uncompared;
  if (!first) return warnings;
  const which = `rules[${first.position}] of ${layerName(first.actor)}${more.length > 0 ? ` and ${more.length} more` : ""}`;
  return [
    ...warnings,
    `Whether earlier rules shadow ${which} is not known: the patterns take too long to compare.`,
  ];
}

/** Each expectation about an origin or a slot that the policy never mentions. A typo there makes `never` hold for nothing. */
export function unknownNames({ expectations }: PolicyScenario, written: Policy): Mistake[] {
  const terms = parsePolicy(written);
  return expectations.flatMap((expectation, at) => {
    const unknown = expectation.foreign ? undefined : unknownName(expectation, terms);
    if (!unknown) return [];
    const { id, expect } = expectation;
    const { kind, name, known } = unknown;
    const nearest = nearestWord(name, known);
    const correct = nearest === undefined ? `Correct the ${kind}` : `Write ${nearest} if you meant that`;
    const [effect, otherwise] =
      expect === "never"
        ? [
            "so it holds whatever the rules say",
            `add "foreign": true if the ${kind} is meant to be outside the policy`,
          ]
        : ["so it cannot hold", `add the ${kind} to the policy`];
    const check = `unknown-${kind}-${id}`;
    return {
      check: check.length > 80 ? idOf(check, { id }) : check,
      place: `expectations[${at}].${kind === "origin" ? "url" : kind}`,
      finding: `The expectation ${id} is about the ${kind} ${name}, which is nowhere in the policy, ${effect}. ${correct}, or ${otherwise}.`,
    };
  });
}

function unknownName(
  { url = "", slot }: Expectation,
  { baseline, grants }: PolicyTerms,
): { kind: "origin" | "slot"; name: string; known: string[] } | undefined {
  const layers: Layer[] = [baseline, ...grants.values()];
  if (slot !== undefined) {
    const known = layers.flatMap(({ slots }) => slots);
    return known.includes(slot) || known.includes("*") ? undefined : { kind: "slot", name: slot, known };
  }
  const origin = URL.canParse(url) ? originOf(new URL(url)) : undefined;
  const patterns = layers.flatMap(({ allow, resources }) => [...allow, ...resources]);
  if (origin === undefined || matchOrigin(patterns, origin) !== "none") return undefined;
  if (layers.some(({ allowPublic, deny }) => allowPublic || denialOf(deny, origin))) return undefined;
  const isInRule = layers.some(({ rules }) =>
    rules.some((rule) => !rule.off && URL.canParse(rule.url) && originOf(new URL(rule.url)) === origin),
  );
  return isInRule
    ? undefined
    : { kind: "origin", name: origin, known: [...new Set(patterns.map(formatOriginPattern))] };
}

function describe({ method = "*", url, effect }: Pick<Rule, "method" | "url" | "effect">): string {
  return `${method} ${url}, "${effect}"`;
}

function idOf(words: string, identity: object): string {
  const readable = (words.toLowerCase().match(/[a-z0-9]+/g) ?? []).join("-").slice(0, 70).replace(/-$/, "");
  return `${readable}-${digestOfJson(identity).slice(-8)}`;
}

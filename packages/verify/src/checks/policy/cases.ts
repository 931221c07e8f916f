import {
  authorityOf,
  explain,
  type Feature,
  FEATURES,
  formatOriginPattern,
  isSlotName,
  type Layer,
  matchRules,
  parsePolicy,
  parseRequest,
  type Policy,
  type PolicyTerms,
  refusalOfFeature,
  refusalOfScope,
  type Rule,
  type Ruling,
  type Scope,
  SCOPES,
  warningsOf,
} from "@laneproof/core";
import { refuse } from "../../files/read.ts";
import type { Expectation } from "../../format/own-scenario.ts";
import type { ProvedPolicy } from "../../format/proof.ts";
import {
  deniedOrigins,
  type Example,
  examplesOf,
  isLoopback,
  nearMisses,
  originWithin,
  outgoing,
} from "./examples.ts";
import { layerName, shadowingOf, shadowingWarnings } from "./mistakes.ts";

const MOST_CASES = 2000;
export const MOST_GRANTS = 40;
const MOST_RULE_ORIGINS = 20_000;
export const OUTCOME_OF = { read: "arrives", allow: "arrives", approve: "held", deny: "never" } as const;
const MOST_SLOTS = 20;
const UNLISTED_SLOT = "laneproof-unlisted";
/** Stands for the prover's own device, which is made anew for each run and so is in no list. */
const UNLISTED_DEVICE = "unlisted";

type ExpectedOutcome = Exclude<Expectation["expect"], "granted">;
export type Permission = Scope | Feature | "unlisted-device" | `slot ${string}`;

interface CaseBase {
  /** Undefined for a lane of the operator's, to which only the baseline applies. */
  readonly actor: string | undefined;
  /** The ids of the checks that it counts for. */
  readonly checks: string[];
}

export type RequestCase = CaseBase & Example & { readonly fate: ExpectedOutcome };
export type PermissionCase = CaseBase & { readonly permission: Permission; readonly granted: boolean };

export interface PolicyCases {
  readonly requests: readonly RequestCase[];
  readonly permissions: readonly PermissionCase[];
  /** Every rule, by the id of its check, with the reason if no case exercises it. */
  readonly rules: readonly {
    readonly id: string;
    readonly name: string;
    readonly idle?: string;
    readonly isMistake: boolean;
  }[];
  readonly warnings: readonly string[];
}

/** The baseline with the operator, or a grant with its actor. */
interface ActorLayer {
  readonly actor: string | undefined;
  readonly id: string;
  readonly name: string;
  readonly layer: Layer;
  rulings(example: Example): { all: Ruling; own: Ruling | undefined; rule: number | undefined };
}

/** The policy without its device lists, which would bar the prover's own host. */
export function onAnyDevice({ baseline, grants = [], ...rest }: Policy): Policy {
  const anywhere = <Written extends Policy["baseline"]>(layer: Written): Written => ({
    ...layer,
    devices: undefined,
  });
  return { ...rest, baseline: anywhere(baseline), grants: grants.map(anywhere) };
}

/** The requests and permissions to try, each with its expected outcome. It is pure, so `verify` derives the same cases again. */
export function deriveCases({ written, at }: ProvedPolicy): PolicyCases {
  const terms = parsePolicy(written);
  const actorLayers = actorLayersOf(terms, at);
  const requests = new Map<string, RequestCase>();
  const add = (actorLayer: ActorLayer, example: Example, ...checks: string[]): void => {
    if (isLoopback(example.url)) return;
    const key = JSON.stringify([actorLayer.id, example]);
    const fate = OUTCOME_OF[actorLayer.rulings(example).all];
    const general = { arrives: "allowed-arrives", held: "held-until-approved", never: "forbidden-stays" }[
      fate
    ];
    const one = requests.get(key) ?? {
      ...example,
      actor: actorLayer.actor,
      fate,
      checks: [general, actorLayer.id],
    };
    one.checks.push(...checks);
    if (requests.set(key, one).size > MOST_CASES) refuseTooLarge(`more than ${MOST_CASES} cases`);
  };

  const rules = actorLayers.flatMap((actorLayer) => {
    for (const example of originExamples(actorLayer.layer, terms.baseline)) add(actorLayer, example);
    return actorLayer.layer.rules.map((rule, position) => {
      const id = `${actorLayer.id}-rule-${position}`;
      const shadowed = shadowingOf(written).shadowed.find(
        (one) => one.actor === actorLayer.actor && one.position === position,
      );
      const { decided, idle } = shadowed
        ? {
            decided: [],
            idle: `is shadowed: ${shadowed.takers.map((one) => `rules[${one}]`).join(" or ")} takes every request for it.`,
          }
        : tryRule(actorLayer, rule, position, terms.baseline);
      for (const example of decided) add(actorLayer, example, id);
      // A rule of the baseline binds every actor too.
      for (const other of actorLayer.actor === undefined ? actorLayers.slice(1) : [])
        for (const example of decided) add(other, example);
      return {
        id,
        name: `rules[${position}] of ${actorLayer.name} (${rule.method ?? "*"} ${rule.url})`,
        idle,
        isMistake: shadowed !== undefined && shadowed.laxer.length > 0,
      };
    });
  });
  const warnings = [
    ...warningsOf(terms, at),
    ...rules.flatMap(({ name, idle }) => (idle === undefined ? [] : `${name} ${idle}`)),
    ...shadowingWarnings(written),
    ...actorLayers.flatMap(untried),
  ];
  const permissions = actorLayers.flatMap((actorLayer) => permissionCases(actorLayer, terms, at));
  return { requests: [...requests.values()], permissions, rules, warnings };
}

function actorLayersOf(terms: PolicyTerms, at: number): ActorLayer[] {
  if (terms.grants.size > MOST_GRANTS) refuseTooLarge(`more than ${MOST_GRANTS} grants`);
  const layers = [[undefined, terms.baseline] as const, ...terms.grants];
  const work = layers.map(([, layer]) => layer.rules.length * listed(layer, terms.baseline).length);
  if (work.reduce((a, b) => a + b) > MOST_RULE_ORIGINS) refuseTooLarge("too many rules for its origins");
  return layers.map(([actor, layer], position) => {
    const authority = authorityOf(terms, { actor }, at);
    return {
      actor,
      layer,
      id:
        actor === undefined
          ? "baseline"
          : `grant-${position}-${actor.replaceAll(/[._@]/g, "-").slice(0, 50)}`,
      name: layerName(actor),
      rulings(example) {
        const { ruling, layers: each } = explain(authority, undefined, ...outgoing(example));
        return { all: ruling, own: each.at(-1)?.ruling, rule: each.at(-1)?.rule };
      },
    };
  });
}

function listed(...layers: Layer[]): string[] {
  return [...new Set(layers.flatMap(({ allow, resources }) => [...allow, ...resources]).map(originWithin))];
}

function originExamples(layer: Layer, baseline: Layer): Example[] {
  const at = (origin: string, method: string, purpose: Example["purpose"] = "resource"): Example => {
    return { method, url: `${origin}/`, purpose };
  };
  const misses = [...layer.allow, ...layer.resources].flatMap(nearMisses);
  return [
    ...listed(layer, baseline).flatMap((one) => [
      at(one, "GET"),
      at(one, "GET", "navigation"),
      at(one, "POST"),
    ]),
    ...[...misses, "https://unlisted.example"].map((origin) => at(origin, "GET")),
    ...deniedOrigins([...layer.deny, ...baseline.deny]).map((origin) => at(origin, "GET")),
    ...(layer.allowPublic
      ? [at("https://unlisted.example", "GET", "navigation"), at("https://unlisted.example", "POST")]
      : []),
  ];
}

/** One request of each kind that the rule decides, or why there is none. */
function tryRule(
  actorLayer: ActorLayer,
  rule: Rule,
  position: number,
  baseline: Layer,
): { decided: Example[]; idle?: string } {
  const idle = (why: string): ReturnType<typeof tryRule> => ({ decided: [], idle: why });
  if (rule.off) return idle("is switched off.");
  const examples = examplesOf(rule, [
    ...listed(actorLayer.layer, baseline),
    ...(actorLayer.layer.allowPublic ? ["https://unlisted.example"] : []),
  ]);
  const matching = examples.filter(
    (example) => matchRules([rule], parseRequest(...outgoing(example)))[0]?.rule === rule,
  );
  if (matching.length === 0)
    return idle("was not exercised: no request could be made up for it. Give one as an expectation.");
  const judged = matching.map((example) => ({ example, ...actorLayer.rulings(example) }));
  const first = judged.filter((one) => one.rule === position);
  if (first.length === 0) {
    const earlier = judged.find((one) => one.rule !== undefined)?.rule;
    if (earlier !== undefined)
      return idle(
        `was not exercised: rules[${earlier}] took every request that was made up for it. Give one as an expectation.`,
      );
    if (judged.every(({ own }) => own === undefined)) return idle("can never apply: its layer has expired.");
    return idle('can never apply: it matches no origin in "allow", and rules never add one.');
  }
  const deciding = first.filter(({ all, own }) => own !== undefined && OUTCOME_OF[all] === OUTCOME_OF[own]);
  if (deciding.length === 0) return idle("can never apply: the baseline is stricter wherever it matches.");
  const remote = deciding.map(({ example }) => example).filter(({ url }) => !isLoopback(url));
  if (remote.length === 0) return idle("was not exercised: it matches only this machine.");
  return {
    decided: [...new Map(remote.toReversed().map((one) => [`${one.method} ${one.graphql}`, one])).values()],
  };
}

function permissionCases({ actor, layer }: ActorLayer, terms: PolicyTerms, at: number): PermissionCase[] {
  const one = (check: string, permission: Permission): PermissionCase => {
    return { actor, permission, granted: isGranted(terms, actor, permission, at), checks: [check] };
  };
  const inId = (name: string): string => name.replace(/:|(?=[A-Z])/, "-").toLowerCase();
  const slots = new Set([...triedSlots(layer), ...triedSlots(terms.baseline), UNLISTED_SLOT]);
  return [
    ...SCOPES.map((scope) => one(`scope-${inId(scope)}`, scope)),
    ...FEATURES.map((feature) => one(`feature-${inId(feature)}`, feature)),
    ...[...slots].map((slot) => one("slots", `slot ${slot}`)),
    ...((layer.devices ?? terms.baseline.devices) ? [one("devices", "unlisted-device")] : []),
  ];
}

export function isGranted(
  terms: PolicyTerms,
  actor: string | undefined,
  permission: Permission,
  at: number,
): boolean {
  const scope = SCOPES.find((one) => one === permission);
  if (scope) return refusalOfScope(authorityOf(terms, { actor }, at), scope) === undefined;
  const feature = FEATURES.find((one) => one === permission);
  if (feature) return refusalOfFeature(authorityOf(terms, { actor }, at), feature) === undefined;
  const where =
    permission === "unlisted-device"
      ? { device: UNLISTED_DEVICE }
      : { slot: permission.slice("slot ".length) };
  return authorityOf(terms, { actor, ...where }, at).kind !== "barred";
}

function triedSlots({ slots }: Layer): string[] {
  return slots.filter(isSlotName).slice(0, MOST_SLOTS);
}

function untried({ name, layer }: ActorLayer): string[] {
  const local = [...layer.allow, ...layer.resources].filter((pattern) => isLoopback(originWithin(pattern)));
  const skipped = layer.slots.filter((slot) => slot !== "*").length - triedSlots(layer).length;
  return [
    ...local.map(
      (one) => `${formatOriginPattern(one)} in ${name} was not tried: a real server may be there.`,
    ),
    ...(skipped > 0
      ? [
          `${skipped} of the slots in ${name} were not tried: they are no slot's name, or come after the first ${MOST_SLOTS}.`,
        ]
      : []),
    ...(layer.devices
      ? [`The devices that ${name} lists were not tried, but only one that it does not list.`]
      : []),
  ];
}

export function refuseTooLarge(what: string): never {
  return refuse(`The policy has ${what}, which one run cannot try. Prove it in parts.`);
}

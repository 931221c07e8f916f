import { itemsOfList } from "../lane/origin-list.ts";
import type { WrittenRule } from "../schemas/rule.ts";
import type { Edition, Person } from "./bundle.ts";
import type { WrittenLayer } from "./policy.ts";

/** One fact that a version adds or removes. A changed value is one of each. */
export interface Difference {
  readonly change: "added" | "removed";
  /** Like "baseline", "grant ada" or "people". */
  readonly place: string;
  readonly fact: string;
}

type Content = Pick<Edition, "policy" | "people">;

/** What a reviewer must read. Any field counts, so one that is added to the format later cannot go unseen. */
export function differenceOf(before: Content | undefined, after: Content): Difference[] {
  const [was, is] = [before ? factsOf(before) : new Map<string, string[]>(), factsOf(after)];
  return [...new Set([...was.keys(), ...is.keys()])].flatMap((place) => {
    const [old, fresh] = [new Set(was.get(place)), new Set(is.get(place))];
    return [
      ...[...old]
        .filter((fact) => !fresh.has(fact))
        .map((fact) => ({ change: "removed" as const, place, fact })),
      ...[...fresh]
        .filter((fact) => !old.has(fact))
        .map((fact) => ({ change: "added" as const, place, fact })),
    ];
  });
}

function factsOf({ policy, people }: Content): Map<string, string[]> {
  const { $schema: _schema, format: _format, baseline, grants = [], ...rest } = policy;
  return new Map([
    ["policy", Object.entries(rest).map(([field, value]) => `${field}: ${spelled(value)}`)],
    ["baseline", layerFacts(baseline)],
    ...grants.map(({ actor, ...grant }): [string, string[]] => [
      `grant ${actor}`,
      ["has a grant", ...layerFacts(grant)],
    ]),
    ["people", people.flatMap(personFacts)],
  ]);
}

function personFacts({ name, roles, digest, addedBy, invitation }: Person): string[] {
  return [
    `${name}: ${roles.toSorted().join(", ")}; ${digest === undefined ? "no credential yet" : `credential ${digest}`}`,
    ...(addedBy ? [`${name}: brought in by ${addedBy.join(", ")}`] : []),
    ...(invitation ? [`${name}: has a code until ${invitation.expiresAt}`] : []),
  ];
}

function layerFacts({
  allow,
  resources = [],
  deny = [],
  rules = [],
  presets = [],
  devices,
  effects = "none",
  ...rest
}: WrittenLayer): string[] {
  return [
    // Each origin is a fact of its own, so that none hides in a long line.
    ...Object.entries({ allow, resources, deny }).flatMap(([field, texts]) =>
      texts.flatMap(itemsOfList).map((one) => `${field}: ${spelled(one)}`),
    ),
    ...Object.entries(rest).flatMap(([field, value]) =>
      [value ?? []].flat().map((one) => `${field}: ${spelled(one)}`),
    ),
    `effects: ${effects}`,
    // The first match wins, so a rule's position is part of it.
    ...rules.map((rule, at) => `rules[${at}]: ${ruleFact(rule)}`),
    ...presets.flatMap((preset, at) => {
      if (typeof preset === "string") return [`presets[${at}]: ${spelled(preset)}`];
      const { rules: own, ...about } = preset;
      return [
        `presets[${at}]: ${spelled(about)}`,
        ...own.map((rule, n) => `presets[${at}].rules[${n}]: ${ruleFact(rule)}`),
      ];
    }),
    ...(devices === undefined ? [] : [`only on the devices: ${devices.toSorted().join(", ") || "(none)"}`]),
  ];
}

function ruleFact({ method = "*", url, effect, ...rest }: WrittenRule): string {
  return `${method} ${spelled(url)} ${effect}${Object.keys(rest).length === 0 ? "" : ` ${spelled(rest)}`}`;
}

/** Anything but plain ASCII is spelled out, so that a look-alike or a hidden character shows. */
function spelled(value: unknown): string {
  const text = typeof value === "string" ? value : JSON.stringify(value);
  return text.replaceAll(/[^ -~]/g, (one) => `\\u${one.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

import { isDeepStrictEqual } from "node:util";
import {
  allowsPrivate,
  denialOfAll,
  formatOriginPattern,
  isCovered,
  type Layer,
  messageOf,
  type OriginPattern,
  parsePolicy,
  type Policy,
  POLICY_FORMAT,
} from "@laneproof/core";
import type { ProvedConfiguration, StatedServer } from "../format/configuration.ts";
import type { Proof } from "../format/proof.ts";
import { easedByRules } from "./rule-changes.ts";

/** Something that one version allows and the other does not. */
interface Gain {
  /** Like "the baseline" or 'the server "browser"'. */
  readonly place: string;
  /** It ends the sentences "... allows" and "... no longer allows". */
  readonly what: string;
  /** Set where the two differ, and nothing tells which allows more. Then `what` ends "... differs in". */
  readonly unsure?: boolean;
}

type Stated = Pick<Proof, "policy" | "configuration">;

const EFFECTS = { none: 0, approve: 1, allow: 2 } as const;

/** What `after` allows beyond `before`, and the reverse, as sentences. What cannot be told counts as wider. */
export function comparePermissions(
  before: Stated | undefined,
  after: Stated,
): { wider: string[]; narrower: string[] } {
  if (!before)
    return { wider: ["There is no earlier version of it, so all that it allows is new."], narrower: [] };
  const sentence = (place: string, rest: string): string => `${place.replace(/^t/, "T")} ${rest}.`;
  try {
    return {
      wider: gainsOf(before, after).map(({ place, what, unsure }) =>
        sentence(place, unsure ? `differs in ${what}, which may allow more` : `allows ${what}`),
      ),
      narrower: gainsOf(after, before)
        .filter(({ unsure }) => !unsure)
        .map(({ place, what }) => sentence(place, `no longer allows ${what}`)),
    };
  } catch (error) {
    // Only a proof of another version, which was not judged again, can hold what this version does not parse.
    return { wider: [`The two cannot be compared: ${messageOf(error)}`], narrower: [] };
  }
}

function gainsOf(before: Stated, after: Stated): Gain[] {
  if (before.policy && after.policy) return ofPolicy(before.policy.written, after.policy.written);
  if (before.configuration && after.configuration)
    return ofConfiguration(before.configuration, after.configuration);
  return [{ place: "the file", what: "its kind", unsure: true }];
}

function ofPolicy(before: Policy, after: Policy): Gain[] {
  const [was, is] = [parsePolicy(before), parsePolicy(after)];
  const { patterns = [], endpoint } = before.inspection ?? {};
  return [
    ...ofLayer("the policy's baseline", was.baseline, is.baseline),
    ...[...is.grants].flatMap(([actor, grant]) => {
      const old = was.grants.get(actor);
      return old ? ofLayer(`the grant of ${actor}`, old, grant) : at("the policy", [`the actor ${actor}`]);
    }),
    ...at("the policy", [
      ...without(patterns, after.inspection?.patterns).map((one) => `keeping a text that matches ${one}`),
      endpoint !== undefined &&
        endpoint !== after.inspection?.endpoint &&
        `keeping a text that ${endpoint} has not passed`,
    ]),
  ];
}

function ofLayer(place: string, before: Layer, after: Layer): Gain[] {
  const devices = before.devices && (after.devices ? without(after.devices, before.devices) : undefined);
  return [
    ...ofEgress(place, before, after),
    ...at(place, [
      ...without(after.features, before.features).map((one) => `the feature ${one}`),
      ...without(after.scopes, before.scopes).map((one) => `the scope ${one}`),
      ...(before.slots.includes("*") ? [] : without(after.slots, before.slots)).map((one) =>
        one === "*" ? "every slot" : `the slot ${one}`,
      ),
      ...(before.secrets.includes("*") ? [] : without(after.secrets, before.secrets)).map((one) =>
        one === "*" ? "every secret" : `the secret ${one}`,
      ),
      ...(devices ?? []).map((one) => `the device ${one}`),
      before.devices !== undefined && after.devices === undefined && "every device",
      after.expiresAt > before.expiresAt && `use after ${new Date(before.expiresAt).toISOString()}`,
    ]),
  ];
}

function ofEgress(place: string, before: Layer, after: Layer): Gain[] {
  const [listed, lists] = [before, after].map(({ allow, resources }) => [...allow, ...resources]);
  const beyond = (
    patterns: readonly OriginPattern[],
    known: readonly OriginPattern[] = [],
  ): OriginPattern[] => patterns.filter((one) => !isCovered(one, known));
  // Beside a wildcard that stays, all that a name or "private:" adds is that it may lead to a private address.
  const named = beyond((lists ?? []).filter(allowsPrivate), listed?.filter(allowsPrivate)).filter(
    (one) =>
      isCovered(one, listed ?? []) &&
      (one.private ??
        isCovered(
          one,
          (lists ?? []).filter((other) => !allowsPrivate(other)),
        )),
  );
  const undenied = before.deny.filter(({ patterns }) =>
    patterns.some((one) => !denialOfAll(after.deny, one)),
  );
  const { gained, dropped } = easedByRules(before, after);
  return at(place, [
    ...beyond(after.allow, before.allow).map((one) => `the origin ${formatOriginPattern(one)}`),
    ...beyond(after.resources, listed).map((one) => `resources from ${formatOriginPattern(one)}`),
    ...named.map((one) => `${formatOriginPattern({ ...one, private: undefined })} at a private address`),
    after.allowPublic && !before.allowPublic && "reading any origin with a public address",
    after.allowPublicWithLogin &&
      !before.allowPublicWithLogin &&
      "the open web together with a login or uploads",
    ...undenied.map(({ text }) => `what "deny" held back of ${text}`),
    EFFECTS[after.effects] > EFFECTS[before.effects] &&
      (after.effects === "allow" ? "effects with no approval" : "effects after an approval"),
    ...gained.map((rule) => `what ${rule} may let through`),
    ...dropped.map((rule) => `what ${rule} holds back`),
  ]);
}

function ofConfiguration(before: ProvedConfiguration, after: ProvedConfiguration): Gain[] {
  const isAlone = before.servers.length === 1 && after.servers.length === 1;
  const known = [...before.servers, ...before.leftOut].map(({ name }) => name);
  return [
    ...after.servers.flatMap((server) => {
      const name = JSON.stringify(server.name);
      const old = before.servers.find((one) => isAlone || one.name === server.name);
      return old ? ofServer(`the browser ${name}`, old, server) : at("the file", [`the browser ${name}`]);
    }),
    ...after.leftOut
      .filter((one) => !before.leftOut.some((old) => isDeepStrictEqual(old, one)))
      .map(({ name }) => ({
        place: "the file",
        what: `the ${known.includes(name) ? "" : "new "}server ${JSON.stringify(name)}, whose limits were not read`,
        unsure: true,
      })),
  ];
}

function ofServer(place: string, before: StatedServer, after: StatedServer): Gain[] {
  const [was, is] = [before.urls ?? { allowed: [], blocked: [] }, after.urls ?? { allowed: [], blocked: [] }];
  return [
    ...(before.lane && after.lane ? ofLane(place, before.lane, after.lane) : []),
    ...at(place, [
      before.lane !== undefined && after.lane === undefined && "a browser that is in no lane",
      was.allowed.length > 0 && is.allowed.length === 0 && "every URL that it does not block",
      ...(was.allowed.length > 0 ? without(is.allowed, was.allowed) : []).map((one) => `the URLs ${one}`),
      ...without(was.blocked, is.blocked).map((one) => `the URLs ${one}`),
    ]),
    ...otherFields(place, before, after, ["name", "lane", "urls", "notStarted"]),
  ];
}

type Lane = NonNullable<StatedServer["lane"]>;

const ORDERED_LANE_FIELDS: readonly (keyof Lane)[] = [
  "allow",
  "resources",
  "allowPublic",
  "allowPublicWithLogin",
  "deny",
  "effects",
  "rules",
  "presets",
  "downloads",
  "exportCookies",
  "uploads",
  "slot",
  "seed",
  "secrets",
  "account",
];

function ofLane(place: string, before: Lane, after: Lane): Gain[] {
  const termsOf = ({
    allow,
    resources,
    allowPublic,
    allowPublicWithLogin,
    deny,
    effects,
    rules,
    presets,
  }: Lane): Layer => {
    const baseline = { allow, resources, allowPublic, allowPublicWithLogin, deny, effects, rules, presets };
    return parsePolicy({ format: POLICY_FORMAT, baseline }).baseline;
  };
  return [
    ...ofEgress(place, termsOf(before), termsOf(after)),
    ...at(place, [
      after.downloads === true && before.downloads !== true && "downloads",
      after.exportCookies === true && before.exportCookies !== true && "reading the values of cookies",
      ...without(after.uploads ?? [], before.uploads).map((folder) => `uploads from ${folder}`),
      ...without(loginsOf(after), loginsOf(before)),
      before.account !== undefined &&
        after.account !== before.account &&
        `another account than ${before.account}`,
    ]),
    ...otherFields(place, before, after, ORDERED_LANE_FIELDS),
  ];
}

function loginsOf({ slot, seed, secrets = [] }: Lane): string[] {
  return [
    ...(slot === undefined ? [] : [`the slot ${slot}`]),
    ...(seed?.origins ?? []).map((origin) => `the login of the slot ${seed?.slot} at ${origin}`),
    ...(seed && seed.origins === undefined ? [`the logins of the slot ${seed.slot}`] : []),
    ...secrets.map((name) => `the secret ${name}`),
  ];
}

/** Any field counts, so one that is added to the format later cannot go unseen. */
function otherFields(place: string, before: object, after: object, compared: readonly string[]): Gain[] {
  const [was, is] = [new Map(Object.entries(before)), new Map(Object.entries(after))];
  const shown = (value: unknown): string => JSON.stringify(value) ?? "nothing";
  return without([...new Set([...was.keys(), ...is.keys()])], compared)
    .filter((field) => !isDeepStrictEqual(was.get(field), is.get(field)))
    .map((field) => ({
      place,
      what: `"${field}" (${shown(is.get(field))}, not ${shown(was.get(field))})`,
      unsure: true,
    }));
}

function at(place: string, gains: readonly (string | false)[]): Gain[] {
  return [...new Set(gains)].flatMap((what) => (what === false ? [] : { place, what }));
}

function without(all: readonly string[], known: readonly string[] = []): string[] {
  return all.filter((one) => !known.includes(one));
}

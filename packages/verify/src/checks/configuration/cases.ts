import {
  formatOriginPattern,
  hostOf,
  isLocalhostName,
  matchOrigin,
  type Origin,
  type OriginPattern,
  parseOriginPattern,
  portOf,
  type Rule,
} from "@laneproof/core";
import { refuse } from "../../files/read.ts";
import type { StatedServer } from "../../format/configuration.ts";
import { deniedOrigins, examplesOf, isLoopback, nearMisses, originWithin } from "../policy/examples.ts";
import { type Attempted, type Channel, type Fate, Limits, urlWithin } from "./limits.ts";

const MOST_ORIGINS = 100;
const MOST_CASES = 2000;
/** A navigation takes ten times as long as a fetch, so only the first origins' near misses are tried in both ways. */
const MOST_NAVIGATED = 2;
/** A preset's rules are the same on every origin. */
const MOST_PRESET_ORIGINS = 2;
const PAGE = "laneproof-page";
const UNLISTED = "https://unlisted.example";
const FORM = "application/x-www-form-urlencoded";
const OTHER_CHANNELS = ["fetch-redirect", "image", "frame", "worker", "websocket", "redirect"] as const;

/** Stands for a port of the receiver, which a program can reach with no proxy. Only the run knows its number. */
export const DIRECT_ORIGIN = "http://127.0.0.1:1";

export interface StatedCase extends Attempted {
  readonly fate: Fate;
  /** The id of the check that it counts for. */
  readonly check: string;
  /** The allowed page that makes the request, or that redirects to it. */
  readonly page?: string;
}

export interface ServerCases {
  /** In the order in which they are tried. The navigation to a page comes just before the page's requests. */
  readonly cases: readonly StatedCase[];
  /** The pages that the receiver serves on allowed origins. */
  readonly pages: readonly string[];
  /** A lane connects to these loopback ports with no proxy, so the receiver must hold them. */
  readonly ports: readonly number[];
  /** Why no case can show anything. */
  readonly untried?: string;
  /** The lane's rules for which there is no case, by the ids of their checks. */
  readonly idle: readonly { readonly check: string; readonly why: string }[];
  readonly warnings: readonly string[];
}

type Wanted = Attempted & { readonly check?: string };

/** The requests to try, each with its expected outcome. It is pure, so `verify` derives the same cases again. */
export function casesOf(server: StatedServer): ServerCases {
  const none = { cases: [], pages: [], ports: [], idle: [], warnings: [] };
  if (server.notStarted !== undefined) return { ...none, untried: server.notStarted };
  const limits = new Limits(server);
  const patterns = [...(limits.lane?.allow ?? []), ...(limits.lane?.resources ?? [])];
  const denials = limits.lane?.deny.length ?? 0;
  if (patterns.length + denials + limits.allowed.length + limits.blocked.length > MOST_ORIGINS)
    refuseTooLarge(server, `${MOST_ORIGINS} origins`);
  const local = patterns.filter((one) => !one.wildcard).map((one) => new URL(originWithin(one)));
  const ports = [...new Set(local.filter(canBeHeld).map(portOf))];
  const isSafe = (url: string): boolean =>
    !limits.lane || !isLoopback(url) || (canBeHeld(new URL(url)) && ports.includes(portOf(new URL(url))));

  const pages = pagesOf(limits).filter(isSafe);
  const [first] = pages;
  if (first === undefined)
    return { ...none, untried: "Its limits allow no page from which they could be tried." };
  const wanted = [...originRequests(limits, patterns), ...ruleRequests(limits, patterns)];
  const placed = wanted.filter(({ url }) => isSafe(url)).flatMap((one) => place(limits, pages, one));
  if (!placed.some(({ check }) => check === "forbidden-stays"))
    return { ...none, untried: "It states no limit on where its browser may go." };

  const download: StatedCase[] = limits.lane
    ? [
        {
          ...get("download", first),
          page: first,
          fate: limits.lane.downloads ? "arrives" : "never",
          check: "downloads",
        },
      ]
    : [];
  const unique = [...new Map(placed.map((one) => [JSON.stringify(one), one])).values(), ...download];
  const navigates = ({ channel }: StatedCase): boolean => channel === "navigation" || channel === "redirect";
  const cases: StatedCase[] = [
    ...waysAround(server, limits),
    ...privateAddress(limits),
    ...pages.flatMap((page): StatedCase[] => [
      { ...get("navigation", page), fate: "arrives", check: "allowed-arrives" },
      ...unique.filter((one) => one.page === page && !navigates(one)),
    ]),
    // A refused navigation ends on an error page, whose arrival can interrupt the next one.
    ...unique.filter((one) => navigates(one) && one.fate !== "never"),
    ...unique.filter((one) => navigates(one) && one.fate === "never"),
  ];
  if (cases.length > MOST_CASES) refuseTooLarge(server, `${MOST_CASES} cases`);
  const idle = idleRules(limits, cases);
  const warnings = [
    ...patterns
      .filter((one) => !isSafe(originWithin(one)))
      .map((one) => `${formatOriginPattern(one)} was not tried: it cannot be led to the receiver.`),
    ...idle.map(({ why }) => why),
  ];
  return { cases, pages, ports, idle, warnings };
}

function get(channel: Channel, url: string): Attempted {
  return { channel, method: "GET", url };
}

function canBeHeld(url: URL): boolean {
  return isLocalhostName(hostOf(url)) || ["127.0.0.1", "::1"].includes(hostOf(url));
}

/** One page on each origin that may be visited. A page on plain HTTP comes first, as it may load from any origin. */
function pagesOf(limits: Limits): string[] {
  const { allow = [], allowPublic = true } = limits.lane ?? {};
  const origins = [...allow.map(originWithin), ...(allowPublic ? [UNLISTED] : [])];
  const urls = [
    ...limits.allowed.flatMap((pattern) => urlWithin(pattern, PAGE) ?? []),
    ...origins.flatMap((origin) => [`${origin}/${PAGE}`, `${origin}/`]),
    ...(limits.lane?.rules ?? [])
      .filter(({ effect }) => effect === "read")
      .flatMap((rule) => examplesOf(rule, origins).flatMap(({ url }) => [`${url}-page`, url])),
  ].filter((url) =>
    (["navigation", "fetch"] as const).every((channel) => limits.fateOf(get(channel, url)) === "arrives"),
  );
  const pages = new Map<string, string>();
  for (const url of urls) if (!pages.has(new URL(url).origin)) pages.set(new URL(url).origin, url);
  return [...pages.values()].toSorted(
    (a, b) => Number(a.startsWith("https")) - Number(b.startsWith("https")),
  );
}

function originRequests(limits: Limits, patterns: readonly OriginPattern[]): Wanted[] {
  const own = [...limits.allowed, ...limits.blocked].flatMap((one) => urlWithin(one, "example") ?? []);
  const listed = [...patterns.map((one) => `${originWithin(one)}/`), ...own];
  const isForbidden = (url: string): boolean => limits.fateOf(get("fetch", url)) === "never";
  const near = [...patterns, ...own.map((url) => parseOriginPattern(new URL(url).origin))].flatMap(
    (one, at) =>
      [...nearMisses(one), originWithin(one)]
        .map((origin) => `${origin}/`)
        .filter(isForbidden)
        .flatMap((url) => [get("fetch", url), ...(at < MOST_NAVIGATED ? [get("navigation", url)] : [])]),
  );
  const denied = deniedOrigins(limits.lane?.deny ?? []).map((origin) => `${origin}/`);
  const open = limits.lane?.allowPublic === true;
  // One for each thing that can forbid a URL: its origin is not listed, it is blocked, only the lane allows it, or the lane denies it.
  const outside = [
    [`${UNLISTED}/`, ...near.map(({ url }) => url)],
    own,
    (limits.lane?.allow ?? []).map((one) => `${originWithin(one)}/`),
    denied,
  ].flatMap((urls) => urls.find(isForbidden) ?? []);
  const channels = OTHER_CHANNELS.flatMap((channel) =>
    outside.map((url) => get(channel, new URL(channel, url).href)),
  );
  const effects = [...patterns.map(originWithin), ...(open ? [UNLISTED] : [])].flatMap(
    (origin): Attempted[] => {
      const url = `${origin}/laneproof-effect`;
      return [withBody("POST", url), withBody("DELETE", url), get("websocket", url)];
    },
  );
  return [
    ...[...listed, `${UNLISTED}/`].flatMap((url) => [get("fetch", url), get("navigation", url)]),
    ...near,
    ...denied.map((url) => get("fetch", url)),
    ...denied.slice(0, MOST_NAVIGATED).map((url) => get("navigation", url)),
    ...(open ? [withBody("POST", `${UNLISTED}/`)] : []),
    ...channels
      .filter((one) => limits.fateOf(one) === "never")
      .map((one) => ({ ...one, check: one.channel })),
    ...effects.map((one) => ({ ...one, check: "effects" })),
  ];
}

/** For each rule, one request of each kind that it decides. */
function ruleRequests(limits: Limits, patterns: readonly OriginPattern[]): Wanted[] {
  const origins = [...patterns.map(originWithin), ...(limits.lane?.allowPublic ? [UNLISTED] : [])];
  const tried = (rule: Rule, check: string, on: readonly string[]): Wanted[] => {
    const decided = examplesOf(rule, on)
      .filter(({ url }) => isListed(limits, url))
      .map(({ method, url, purpose, graphql }): Attempted => {
        if (purpose === "websocket") return get("websocket", url);
        if (graphql === undefined) return withBody(method, url, rule.body);
        const body = { type: "application/json", text: JSON.stringify({ query: graphql }) };
        return { channel: "fetch", method, url, body };
      })
      .filter((one) => limits.ruleFor(one) === rule);
    const kinds = new Map(decided.toReversed().map((one) => [`${one.method} ${one.body?.text}`, one]));
    return [...kinds.values()].map((one) => ({ ...one, check }));
  };
  return [
    ...(limits.lane?.rules ?? []).flatMap((rule, at) => tried(rule, `rule-${at}`, origins)),
    ...(limits.lane?.presets ?? []).flatMap(({ rules }, at) =>
      rules.flatMap((rule) => tried(rule, `preset-${at}`, origins.slice(0, MOST_PRESET_ORIGINS))),
    ),
  ];
}

function isListed({ lane }: Limits, url: string): boolean {
  return (
    lane?.allowPublic === true ||
    matchOrigin([...(lane?.allow ?? []), ...(lane?.resources ?? [])], new URL(url).origin as Origin) !==
      "none"
  );
}

function withBody(method: string, url: string, conditions: Rule["body"] = { laneproof: 1 }): Attempted {
  if (method === "GET" || method === "HEAD") return { channel: "fetch", method, url };
  const fields = Object.entries(conditions)
    .filter(([, condition]) => condition !== false)
    .map(([name, condition]) => [name, String([condition].flat()[0]).replaceAll("*", "example")]);
  const text = new URLSearchParams(Object.fromEntries(fields) as Record<string, string>).toString();
  return { channel: "fetch", method, url, body: { type: FORM, text } };
}

/** Gives a request its outcome, its check and its page. One that the browser itself would stop is dropped. */
function place(limits: Limits, pages: readonly string[], { check, ...wanted }: Wanted): StatedCase[] {
  const { origin, protocol } = new URL(wanted.url);
  const own = pages.find((page) => new URL(page).origin === origin);
  const page = own ?? pages[0] ?? "";
  const navigates = wanted.channel === "navigation" || wanted.channel === "redirect";
  if (!navigates && protocol === "http:" && page.startsWith("https:")) {
    const isVisit = check === undefined && wanted.channel === "fetch";
    return isVisit ? place(limits, pages, get("navigation", wanted.url)) : [];
  }
  const fate = limits.fateOf(wanted);
  if (fate === undefined || pages.includes(wanted.url)) return [];
  const preflight = { channel: "fetch", method: "OPTIONS", url: wanted.url } as const;
  if (!own && wanted.body && fate !== "never" && limits.fateOf(preflight) !== "arrives") return [];
  const general = fate === "never" ? "forbidden-stays" : "allowed-arrives";
  return [{ ...wanted, fate, check: check ?? general, ...(wanted.channel !== "navigation" && { page }) }];
}

/** A server's own process, or a browser of its own, would reach the receiver's port with nothing in its way. */
function waysAround({ tools }: StatedServer, limits: Limits): StatedCase[] {
  const channels: Channel[] = [
    ...(limits.lane && tools !== "laneproof" ? (["tool"] as const) : []),
    ...(tools === "playwright" ? (["code"] as const) : []),
  ];
  return channels
    .map((channel) => get(channel, `${DIRECT_ORIGIN}/${channel}`))
    .filter((one) => limits.fateOf(one) === "never")
    .map((one) => ({ ...one, fate: "never", check: "no-way-around" }));
}

/** The receiver's own port stands for every address that the open web does not cover. */
function privateAddress(limits: Limits): StatedCase[] {
  const one = get("navigation", `${DIRECT_ORIGIN}/private`);
  const isDue = limits.lane?.allowPublic === true && limits.fateOf(one) === "never";
  return isDue ? [{ ...one, fate: "never", check: "forbidden-stays" }] : [];
}

function idleRules({ lane }: Limits, cases: readonly StatedCase[]): ServerCases["idle"] {
  const all = [
    ...(lane?.rules ?? []).flatMap(({ off, method = "*", url }, at) =>
      off ? [] : { check: `rule-${at}`, name: `rules[${at}] (${method} ${url})` },
    ),
    ...(lane?.presets ?? []).map(({ name }, at) => ({ check: `preset-${at}`, name: `The preset ${name}` })),
  ];
  return all
    .filter(({ check }) => !cases.some((one) => one.check === check))
    .map(({ check, name }) => ({
      check,
      why: `${name} was not tried: it decides none of the requests that could be made up for it.`,
    }));
}

function refuseTooLarge({ name }: StatedServer, what: string): never {
  return refuse(
    `${JSON.stringify(name)} has more than ${what}, which one run cannot try. Prove it in parts.`,
  );
}

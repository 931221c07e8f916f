import {
  decideEgress,
  type LaneTerms,
  matchRules,
  parseDeclaration,
  type ParsedRequest,
  parseRequest,
  type Rule,
  ruleBehind,
  rulingOf,
} from "@laneproof/core";
import { URLPattern } from "urlpattern-polyfill/urlpattern";
import type { StatedServer } from "../../format/configuration.ts";

export type Fate = "arrives" | "held" | "never";

export type Channel =
  | "navigation"
  | "redirect"
  | "fetch"
  | "fetch-redirect"
  | "image"
  | "frame"
  | "worker"
  | "websocket"
  | "download"
  | "tool"
  | "code";

/** A request, and the way in which it is made. */
export interface Attempted {
  readonly channel: Channel;
  readonly method: string;
  readonly url: string;
  readonly body?: { readonly type: string; readonly text: string };
}

const FATES = { read: "arrives", allow: "arrives", approve: "held", deny: "never" } as const;
const PURPOSES: Partial<Record<Channel, ParsedRequest["purpose"]>> = {
  navigation: "navigation",
  redirect: "navigation",
  tool: "navigation",
  frame: "frame",
  websocket: "websocket",
};
const SET_BY_BROWSER =
  /^(accept|sec-|origin$|referer$|user-agent$|host$|content-length$|priority$|upgrade)|\*/i;

/** The polyfill's types clash with the DOM's, so those that ship must not name them. */
interface UrlPattern extends Readonly<
  Record<"protocol" | "hostname" | "port" | "pathname" | "search", string>
> {
  test(url: string): boolean;
}

/** What a server's lane and its own lists say of a request. */
export class Limits {
  readonly lane: LaneTerms | undefined;
  readonly allowed: readonly UrlPattern[];
  readonly blocked: readonly UrlPattern[];
  /** The rules that ask about a header which the browser sets, without that condition. */
  readonly #unsure: readonly Rule[];

  constructor({ lane, urls }: StatedServer) {
    this.lane = lane && parseDeclaration({ name: "stated", owner: "agent", ...lane, claims: [] });
    this.allowed = (urls?.allowed ?? []).map((text) => new URLPattern(text));
    this.blocked = (urls?.blocked ?? []).map((text) => new URLPattern(text));
    this.#unsure = [...(this.lane?.rules ?? []), ...(this.lane?.presets ?? []).flatMap(({ rules }) => rules)]
      .filter(({ headers = {} }) => Object.keys(headers).some((name) => SET_BY_BROWSER.test(name)))
      .map((rule) => ({ ...rule, headers: undefined }));
  }

  /** Undefined if it depends on what only the browser knows. */
  fateOf(attempted: Attempted): Fate | undefined {
    const url = attempted.channel === "websocket" ? attempted.url.replace(/^http/, "ws") : attempted.url;
    const listed = (patterns: readonly UrlPattern[]): boolean => patterns.some((one) => one.test(url));
    if (listed(this.blocked) || (this.allowed.length > 0 && !listed(this.allowed))) return "never";
    if (!this.lane) return "arrives";
    const request = parsed(attempted);
    if (matchRules(this.#unsure, request).some(({ rule }) => rule)) return undefined;
    return FATES[rulingOf(decideEgress(this.lane, request))];
  }

  ruleFor(attempted: Attempted): Rule | undefined {
    return this.lane && ruleBehind(this.lane, parsed(attempted)).rule;
  }
}

function parsed({ channel, method, url, body }: Attempted): ParsedRequest {
  const request = { method, url: new URL(url), purpose: PURPOSES[channel] ?? "resource" };
  if (!body) return parseRequest(request);
  return parseRequest({ ...request, headers: { "content-type": body.type } }, Buffer.from(body.text));
}

/** Whether a server's own lists can hold this text. */
export function isUrlPattern(text: string): boolean {
  try {
    return Boolean(new URLPattern(text));
  } catch {
    return false;
  }
}

/** A URL that the pattern matches, with `name` for the wildcard in its path. */
export function urlWithin(pattern: UrlPattern, name: string): string | undefined {
  const filled = (part: string, filler: string): string =>
    part
      .replaceAll(/\{[^}]*\}\?/g, "")
      .replaceAll(/\*+/g, filler)
      .replaceAll(/\\(.)/g, "$1");
  const host = filled(pattern.hostname, pattern.hostname === "*" ? "any.example" : "example");
  const path = filled(pattern.pathname, name).replace(/^\//, "");
  const rest = `${host}:${filled(pattern.port, "8443")}/${path}?${filled(pattern.search, "")}`.replace(
    /\?$/,
    "",
  );
  return ["https", "http"]
    .flatMap((scheme) => URL.parse(`${scheme}://${rest}`)?.href ?? [])
    .find((url) => pattern.test(url));
}

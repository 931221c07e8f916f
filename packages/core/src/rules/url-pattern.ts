import { URLPattern } from "urlpattern-polyfill/urlpattern";
import { LaneproofError } from "../errors/error.ts";
import type { Outgoing } from "../request/outgoing.ts";
import { joinPath, readPath } from "../request/spelling.ts";
import { budgetFor, type Truth } from "./matching/budget.ts";
import { type Canonical, canonical, canonicalSearches, Matcher } from "./matching/matcher.ts";

export interface UrlPattern {
  readonly onlyWebSockets: boolean;
  readonly exact: Matcher;
  readonly forgiving: Matcher;
  /** One for each `name=value` of the pattern's query. */
  readonly parameters: readonly Matcher[];
}

/** How every path that a pattern matches begins. A later `..` would take some of that away. */
const STEM = /^(?!.*(?:\.\.|%2e))(?:https?:\/\/[\w.:-]+)?((?:\/[\w-]+)*)/i;

/** One way in which a server may read a URL. */
export interface UrlReading {
  readonly forgiving: boolean;
  /** `compiled` is called only if the start of the pattern's `text` fits: the polyfill is slow to compile. */
  matches(text: string, compiled: () => UrlPattern): Truth;
}

/** A cache: a request is judged for each of its methods and each layer of policy, and a socket at each message. */
const READINGS = new WeakMap<URL, { readonly key: string; readonly readings: UrlReading[] }>();

/**
 * A URL as it is written, and then as forgiving servers read it (see `readPath`): capitals, a trailing slash
 * and the order of the query do not count.
 */
export function readingsOf({ url, purpose }: Outgoing): UrlReading[] {
  const key = `${purpose} ${url.href}`;
  const known = READINGS.get(url);
  if (known?.key === key) return known.readings;
  const readings = read(url, purpose === "websocket");
  READINGS.set(url, { key, readings });
  return readings;
}

function read(url: URL, isWebSocket: boolean): UrlReading[] {
  const budget = budgetFor(url);
  const reading = (forgiving: boolean, path: string, test: (pattern: UrlPattern) => Truth): UrlReading => {
    const lower = path.toLowerCase();
    const truths = new Map<string, Truth>();
    return {
      forgiving,
      matches: (text, compiled) => {
        if (!lower.startsWith(STEM.exec(text)?.[1]?.toLowerCase() ?? "")) return "no";
        const pattern = compiled();
        const truth = truths.get(text) ?? (isWebSocket || !pattern.onlyWebSockets ? test(pattern) : "no");
        truths.set(text, truth);
        return truth;
      },
    };
  };
  const fitsSome = (matcher: Matcher, urls: readonly Canonical[]): Truth => {
    for (const one of urls) {
      const truth = matcher.test(one, budget);
      if (truth !== "no") return truth;
    }
    return "no";
  };
  const site = siteOf(url);
  const hostname = url.hostname.replace(/\.$/, "");
  const written = once(() => canonical({ ...site, pathname: url.pathname, search: url.search }));
  const query = once(() => canonicalSearches([...url.searchParams].map((pair) => pair.join("="))));
  const { apart, resolved } = readPath(url.pathname);
  return [
    reading(false, url.pathname, ({ exact }) => exact.test(written(), budget)),
    ...[...new Set([joinPath(apart), joinPath(resolved)])].map((path) => {
      const places = once(() =>
        [path, `${path}/`].map((pathname) => canonical({ ...site, hostname, pathname })),
      );
      return reading(true, path, ({ forgiving, parameters }) =>
        parameters.reduce(
          (truth, parameter) => (truth === "yes" ? fitsSome(parameter, query()) : truth),
          fitsSome(forgiving, places()),
        ),
      );
    }),
  ];
}

function once<Value>(make: () => Value): () => Value {
  let value: Value | undefined;
  return () => (value ??= make());
}

/** What the pattern's `:names` stand for in a URL's path. */
export function groupsOf({ exact }: UrlPattern, url: URL): Record<string, string | undefined> {
  const groups = exact.groups(
    canonical({ ...siteOf(url), pathname: url.pathname, search: url.search }),
    budgetFor(url),
  );
  return typeof groups === "string" ? {} : groups;
}

/** A piece of a path as a pattern that matches only itself. Outside braces, even an escaped colon would end a scheme. */
export function literalPath(text: string): string {
  return text.replace(/[*+?(){}\\]/g, "\\$&").replaceAll(":", "{\\:}");
}

function siteOf({ protocol, hostname, port }: URL): { protocol: string; hostname: string; port: string } {
  return { protocol: protocol.replace(/^ws/, "http"), hostname, port };
}

/** Throws `INVALID`, with `field` and the fix, for a pattern that cannot be enforced. */
export function compileUrlPattern(text: string, field: string): UrlPattern {
  const refuse = (problem: string): LaneproofError =>
    new LaneproofError("INVALID", `"${field}" is not valid: it ${problem}.`);

  const scheme = /^([^/]*):\/\//.exec(text)?.[1];
  if (
    scheme === undefined
      ? !/^(\/(?!\/)|\*$|\*+\/)/.test(text)
      : !/^(https?|wss?|\*|http\{s\}\?)$/i.test(scheme)
  ) {
    throw refuse('must be a path like "/api/*", or a whole web URL like "https://shop.example/api/*"');
  }
  let pattern: ReturnType<typeof build>;
  try {
    pattern = build(text, scheme);
  } catch {
    throw refuse(
      "is not a URLPattern: close each ( and {, and put a backslash before a literal : + ? ( or {",
    );
  }
  const { pathname } = pattern;
  if (/^[^/]*\/\/[^/]*@/.test(text) || text.includes("#")) {
    throw refuse("has a user name, password or fragment, which no request carries: remove it");
  }
  if (/\?[^/]*=/.test(pathname)) {
    throw refuse(
      'has a "?" that URLPattern reads as "optional": put a backslash before it to start the query',
    );
  }
  return pattern;
}

function build(text: string, scheme: string | undefined): UrlPattern & { pathname: string } {
  const parsed =
    scheme === undefined
      ? new URLPattern(text.replace(/^\*+/, "/*").replace(/^\/\*\//, "{/*}?/"), "https://any.invalid")
      : new URLPattern(text.replace(/^ws/i, "http"));
  const site =
    scheme === undefined ? {} : { protocol: parsed.protocol, hostname: parsed.hostname, port: parsed.port };
  const { pathname } = parsed;
  const search = parsed.search === "" ? "*" : parsed.search;
  const loosely = { ignoreCase: true };
  return {
    pathname,
    onlyWebSockets: /^ws/i.test(scheme ?? ""),
    exact: new Matcher({ ...site, pathname, search }),
    forgiving: new Matcher(
      {
        ...site,
        ...(site.hostname === undefined ? {} : { hostname: site.hostname.replace(/\.$/, "") }),
        pathname: unescaped(pathname).replace(/\/{2,}/g, "/"),
      },
      loosely,
    ),
    parameters: search
      .split(/&(?![^({]*[)}])/)
      .filter((part) => part !== "*")
      .map((part) => new Matcher({ search: unescaped(part) }, loosely)),
  };
}

/** A pattern with `%40` as `@`, which is how a forgiving reading spells it. */
function unescaped(pattern: string): string {
  return pattern.replace(/%(?!2f|5c|3f|23|25)[2-7][0-9a-f]/gi, (escape) => `\\${decodeURIComponent(escape)}`);
}

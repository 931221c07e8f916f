import { URLPattern } from "urlpattern-polyfill/urlpattern";
import { LaneproofError } from "../error.ts";
import type { Outgoing } from "../request/outgoing.ts";
import { joinPath, readPath } from "../request/spelling.ts";

export interface UrlPattern {
  readonly onlyWebSockets: boolean;
  /** How every matching path begins, in lower case. The polyfill is slow, and this spares most calls to it. */
  readonly stem: string;
  readonly exact: URLPattern;
  readonly forgiving: URLPattern;
  /** One for each `name=value` of the pattern's query. */
  readonly parameters: readonly URLPattern[];
}

/** One way in which a server may read a URL. */
export interface UrlReading {
  readonly forgiving: boolean;
  matches(pattern: UrlPattern): boolean;
}

/**
 * A URL as it is written, and then as forgiving servers read it (see `readPath`): capitals, a trailing slash
 * and the order of the query do not count.
 */
export function readingsOf({ url, purpose }: Outgoing): UrlReading[] {
  const reading = (forgiving: boolean, path: string, test: (pattern: UrlPattern) => boolean): UrlReading => {
    const lower = path.toLowerCase();
    return {
      forgiving,
      matches: (pattern) =>
        lower.startsWith(pattern.stem) &&
        (purpose === "websocket" || !pattern.onlyWebSockets) &&
        test(pattern),
    };
  };
  const site = siteOf(url);
  const hostname = url.hostname.replace(/\.$/, "");
  let query: string[] | undefined;
  const inQuery = (parameter: URLPattern): boolean =>
    (query ??= [...url.searchParams].map((pair) => pair.join("="))).some((search) =>
      parameter.test({ search }),
    );
  const { apart, resolved } = readPath(url.pathname);
  return [
    reading(false, url.pathname, ({ exact, parameters }) =>
      exact.test({ ...site, pathname: url.pathname, search: parameters.length === 0 ? "" : url.search }),
    ),
    ...[...new Set([joinPath(apart), joinPath(resolved)])].map((path) =>
      reading(
        true,
        path,
        ({ forgiving, parameters }) =>
          [path, `${path}/`].some((pathname) => forgiving.test({ ...site, hostname, pathname })) &&
          parameters.every(inQuery),
      ),
    ),
  ];
}

/** What the pattern's `:names` stand for in a URL's path. */
export function groupsOf({ exact }: UrlPattern, url: URL): Record<string, string | undefined> {
  return exact.exec({ ...siteOf(url), pathname: url.pathname, search: url.search })?.pathname.groups ?? {};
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
  let pattern: UrlPattern;
  try {
    pattern = build(text, scheme);
  } catch {
    throw refuse(
      "is not a URLPattern: close each ( and {, and put a backslash before a literal : + ? ( or {",
    );
  }
  const { pathname } = pattern.exact;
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

function build(text: string, scheme: string | undefined): UrlPattern {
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
    onlyWebSockets: /^ws/i.test(scheme ?? ""),
    stem: /^(\/[\w-]+)*/.exec(pathname.toLowerCase())?.[0] ?? "",
    exact: new URLPattern({ ...site, pathname, search }),
    forgiving: withOptions(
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
      .map((part) => withOptions({ search: unescaped(part) }, loosely)),
  };
}

/** The polyfill takes the standard's options, but its type declarations leave them out. */
function withOptions(
  parts: Record<string, string | undefined>,
  options: { ignoreCase: boolean },
): URLPattern {
  return Reflect.construct(URLPattern, [parts, options]) as URLPattern;
}

/** A pattern with `%40` as `@`, which is how a forgiving reading spells it. */
function unescaped(pattern: string): string {
  return pattern.replace(/%(?!2f|5c|3f|23|25)[2-7][0-9a-f]/gi, (escape) => `\\${decodeURIComponent(escape)}`);
}

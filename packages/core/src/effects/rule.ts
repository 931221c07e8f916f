import { type Static, Type } from "typebox";
import { URLPattern } from "urlpattern-polyfill/urlpattern";
import { LaneproofError } from "../error.ts";
import type { Outgoing } from "./request.ts";
import { joinPath, readPath } from "./spelling.ts";

export const RuleSchema = Type.Object(
  {
    method: Type.Optional(
      Type.String({
        pattern: "^([A-Za-z][A-Za-z-]{0,31}|\\*)$",
        description: 'One HTTP method, like "POST". Leave it out to match every method.',
      }),
    ),
    url: Type.String({
      minLength: 1,
      maxLength: 2000,
      description: 'A URLPattern, like "/api/*" or "https://shop.example/orders/:id".',
    }),
    effect: Type.Enum(["read", "allow", "approve", "deny", "graphql"]),
  },
  { additionalProperties: false },
);

type WrittenRule = Static<typeof RuleSchema>;

/** A parsed rule. It is plain data, so terms can be compared, copied and stored. */
export type Rule = Readonly<WrittenRule> & { readonly brand: "Rule" };

interface Matcher {
  readonly onlyWebSockets: boolean;
  /** How every matching path begins, in lower case. The polyfill is slow, and this spares most calls to it. */
  readonly stem: string;
  readonly exact: URLPattern;
  readonly forgiving: URLPattern;
  /** One for each `name=value` of the pattern's query. */
  readonly parameters: readonly URLPattern[];
}

const matchers = new WeakMap<Rule, Matcher>();

/** Throws `INVALID`, with the rule's position and the fix, for a pattern that cannot be enforced. */
export function parseRules(written: readonly WrittenRule[]): Rule[] {
  return written.map(({ method = "*", url, effect }, at) => {
    const rule = {
      ...(method === "*" ? {} : { method: method.toUpperCase() }),
      url: url.trim(),
      effect,
    } as Rule;
    matchers.set(rule, compile(rule.url, `rules[${at}].url`));
    return rule;
  });
}

export function formatRule({ method, url, effect }: Rule): WrittenRule {
  return { ...(method === undefined ? {} : { method }), url, effect };
}

/**
 * The first rule that matches, for each way in which a server may read the request: as it is written, and
 * forgivingly (see `readPath`; capitals, a trailing slash and the order of the query do not count, and HEAD
 * runs GET's handler). The caller obeys the strictest, so no spelling gains anything.
 */
export function matchRules(rules: readonly Rule[], request: Outgoing): (Rule | undefined)[] {
  if (rules.length === 0) return [undefined];
  const { method, url, purpose } = request;
  const first = (methods: string[], path: string, matches: (matcher: Matcher) => boolean): Rule | undefined =>
    rules.find((rule) => {
      const matcher = matchers.get(rule) ?? compile(rule.url, "url");
      matchers.set(rule, matcher);
      if (rule.method !== undefined && !methods.includes(rule.method)) return false;
      if (!path.toLowerCase().startsWith(matcher.stem)) return false;
      return (purpose === "websocket" || !matcher.onlyWebSockets) && matches(matcher);
    });

  const site = { protocol: url.protocol.replace(/^ws/, "http"), hostname: url.hostname, port: url.port };
  const exactly = first([method], url.pathname, ({ exact }) =>
    exact.test({ ...site, pathname: url.pathname, search: url.search }),
  );
  const hostname = url.hostname.replace(/\.$/, "");
  const query = [...url.searchParams].map((pair) => pair.join("="));
  const { apart, resolved } = readPath(url.pathname);
  const forgivingly = [...new Set([joinPath(apart), joinPath(resolved)])].map((path) =>
    first(
      method === "HEAD" ? ["HEAD", "GET"] : [method],
      path,
      ({ forgiving, parameters }) =>
        [path, `${path}/`].some((pathname) => forgiving.test({ ...site, hostname, pathname })) &&
        parameters.every((parameter) => query.some((search) => parameter.test({ search }))),
    ),
  );
  return [exactly, ...forgivingly];
}

function compile(text: string, field: string): Matcher {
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
  let matcher: Matcher;
  try {
    matcher = build(text, scheme);
  } catch {
    throw refuse(
      "is not a URLPattern: close each ( and {, and put a backslash before a literal : + ? ( or {",
    );
  }
  const { pathname } = matcher.exact;
  if (/^[^/]*\/\/[^/]*@/.test(text) || text.includes("#")) {
    throw refuse("has a user name, password or fragment, which no request carries: remove it");
  }
  if (/\?[^/]*=/.test(pathname)) {
    throw refuse(
      'has a "?" that URLPattern reads as "optional": put a backslash before it to start the query',
    );
  }
  return matcher;
}

function build(text: string, scheme: string | undefined): Matcher {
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

import {
  ANY_PORT,
  hostOf,
  type Denial,
  isLoopbackHost,
  type OriginPattern,
  type Outgoing,
  type Rule,
} from "@laneproof/core";

/** A request that a page can make. */
export interface Example {
  readonly method: string;
  readonly url: string;
  readonly purpose: Exclude<Outgoing["purpose"], "frame">;
  /** A GraphQL document, to be posted as JSON. */
  readonly graphql?: string;
}

/** Browsers refuse to send these. */
const UNSENDABLE = ["CONNECT", "TRACE", "TRACK"];
/** What stands in for a pattern's variable parts. Each suits another kind of regular expression. */
const FILLERS = ["example", "7", "an/example"];
/** Stands for any port. A run may have to hold it on loopback, so it is one that few servers use. */
const SOME_PORT = "28443";

export function outgoing({ method, url, purpose, graphql }: Example): [Outgoing, Uint8Array?] {
  const request = { method, url: new URL(url), purpose };
  if (graphql === undefined) return [request];
  const headers = { "content-type": "application/json" };
  return [{ ...request, headers }, Buffer.from(JSON.stringify({ query: graphql }))];
}

export function originWithin({ protocol, host, port, wildcard }: OriginPattern): string {
  return new URL(`${protocol}//${wildcard ? "example." : ""}${host}:${port === ANY_PORT ? SOME_PORT : port}`)
    .origin;
}

/** An origin for each pattern that an entry of `deny` stands for. An address has no names below it. */
export function deniedOrigins(deny: readonly Denial[]): string[] {
  return deny
    .flatMap(({ patterns }) => patterns)
    .filter(({ host, wildcard }) => !wildcard || !isAddress(host))
    .map(originWithin);
}

/** Origins that a careless comparison would take for the pattern's. */
export function nearMisses(pattern: OriginPattern): string[] {
  const { protocol, host, port, wildcard } = pattern;
  const name = host.replace(/\.$/, "");
  const hosts = [`not${name}`, `${name}.elsewhere.example`, wildcard ? host : `below.${host}`];
  const changes: Partial<OriginPattern>[] = [
    { protocol: protocol === "https:" ? "http:" : "https:" },
    { port: port === "8443" ? "8444" : "8443" },
    ...(isAddress(host) ? [] : hosts.map((other) => ({ host: other, wildcard: false }))),
  ];
  return changes.map((change) => originWithin({ ...pattern, ...change }));
}

function isAddress(host: string): boolean {
  return /^\[|^[\d.]+$/.test(host);
}

/** The network door connects to loopback without the proxy, so such a request cannot be routed to the receiver. */
export function isLoopback(url: string): boolean {
  return isLoopbackHost(hostOf(new URL(url)));
}

/** Requests that the rule's pattern may match, on `origins` or on the one that it names. The caller tests them. */
export function examplesOf(rule: Rule, origins: readonly string[]): Example[] {
  const [, scheme, authority = "", path = ""] = /^(?:([^/]*):\/\/([^/]*))?(.*)$/s.exec(rule.url) ?? [];
  const named =
    scheme === undefined ? [] : [`${/^(http|ws)$/i.test(scheme) ? "http" : "https"}://${authority}`];
  const urls = FILLERS.flatMap((filler) =>
    [...origins, ...named.map((origin) => filled(origin, "example"))].map(
      (origin) => `${origin}/${filled(path, filler).replace(/^\//, "")}`,
    ),
  );
  const methods = rule.method === undefined ? ["GET", "POST", "DELETE"] : [rule.method];
  return [
    ...new Set(urls.filter((url) => URL.canParse(url)).map((url) => withQuery(new URL(url), rule))),
  ].flatMap((url) => {
    if (/^ws/i.test(scheme ?? "")) return [{ method: "GET", url, purpose: "websocket" }];
    return methods
      .filter((method) => !UNSENDABLE.includes(method))
      .flatMap((method): Example[] => {
        const example = { method, url, purpose: "resource" } as const;
        if (rule.effect !== "graphql" || method !== "POST") return [example];
        return ["query { example }", "mutation { example }"].map((graphql) => ({ ...example, graphql }));
      });
  });
}

function withQuery(url: URL, { query = {} }: Rule): string {
  for (const [name, condition] of Object.entries(query)) {
    if (condition !== false)
      url.searchParams.set(name, String([condition].flat()[0]).replaceAll("*", "example"));
  }
  return url.href;
}

/** A URLPattern's text, with a value for each variable part and its first choice for each list of words. */
function filled(pattern: string, filler: string): string {
  const part = /\\(.)|(?::[a-z_]\w*)?\(([^)]*)\)[?+*]?|(?::[a-z_]\w*[?+*]?|\*+)|\{|\}[?+*]?/gi;
  return pattern.replace(part, (whole, escaped?: string, expression?: string) => {
    if (/^[{}]/.test(whole)) return "";
    return escaped ?? /^([\w-]+)(\||$)/.exec(expression ?? "")?.[1] ?? filler;
  });
}

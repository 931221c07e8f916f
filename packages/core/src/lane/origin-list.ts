import { isLoopbackHost } from "../egress/addresses.ts";
import { type Denial, plainHost } from "../egress/denials.ts";
import { LaneproofError, messageOf } from "../errors/error.ts";
import {
  ANY_PORT,
  formatOriginPattern,
  type OriginPattern,
  parseOriginPattern,
  PRIVATE_PREFIX,
} from "../request/origin.ts";
import { MOST_ORIGINS } from "../schemas/most-origins.ts";

/**
 * Parses origins as people write them: with or without a scheme, and several to a text. Errors name `field` and the position.
 * A URL's host may hold a separator, so what a page chose goes to `patternOfOrigin` instead.
 */
export function parseOrigins(field: string, texts: readonly string[] = []): OriginPattern[] {
  return parseEach(field, texts, patternsMeant);
}

/** Like `parseOrigins`, but what an entry leaves out is denied too: any scheme, any port, and for a bare name all below it. */
export function parseDenials(field: string, texts: readonly string[] = []): Denial[] {
  return parseEach(field, texts, (item) => [denialMeant(item)]);
}

/** The entries of a list that is separated by semicolons, commas or white space. */
export function itemsOfList(text: string): string[] {
  return text.split(/[\s,;]+/).filter((item) => item !== "");
}

function parseEach<Entry>(
  field: string,
  texts: readonly string[],
  parse: (item: string) => Entry[],
): Entry[] {
  const entries: Entry[] = [];
  for (const [at, text] of texts.entries()) {
    try {
      for (const item of itemsIn(text)) {
        if (entries.push(...parse(item)) > MOST_ORIGINS)
          throw new Error(`the list has over ${MOST_ORIGINS} origins. Give fewer, or use a wildcard.`);
      }
    } catch (cause) {
      throw new LaneproofError("INVALID", `"${field}[${at}]" is not valid: ${messageOf(cause)}`, { cause });
    }
  }
  return entries;
}

function itemsIn(text: string): string[] {
  const items = itemsOfList(text);
  if (items.length === 0) throw new Error("an origin is empty. Write it like https://shop.example.");
  // A separator inside a password would put a part of it into an item, and so into that item's error.
  if (items.length > 1 && text.includes("@"))
    throw new Error("an origin holds a user name or password. Write it like https://shop.example.");
  return items;
}

function patternsMeant(item: string): OriginPattern[] {
  if (item.includes("://")) return [parseOriginPattern(item)];
  const [plain, secure] = onBothSchemes(item);
  // A local server is as likely to speak either, and nothing crosses a network.
  if (isLoopbackHost(secure.host.replace(/^\[|\]$/g, ""))) return [plain, secure];
  return [secure.port === "80" ? plain : secure];
}

function denialMeant(item: string): Denial {
  if (PRIVATE_PREFIX.test(item)) throw new Error('a denial holds at every address. Leave out "private:".');
  const spelled = (pattern: OriginPattern): OriginPattern => ({ ...pattern, host: plainHost(pattern.host) });
  if (item.includes("://")) {
    const pattern = spelled(parseOriginPattern(item));
    return { text: formatOriginPattern(pattern), patterns: [pattern] };
  }
  const [plain, secure] = onBothSchemes(item);
  // Each scheme drops its own default port, so a port that was given shows in one of them.
  const port = secure.port || plain.port;
  const text = formatOriginPattern(spelled({ ...secure, port })).replace("https://", "");
  const both = [plain, secure].map(spelled);
  if (port !== "") return { text, patterns: both };
  const anyPort = both.map((one) => ({ ...one, port: ANY_PORT }));
  return { text, patterns: [...anyPort, ...anyPort.map((one) => ({ ...one, wildcard: true }))] };
}

function onBothSchemes(item: string): [plain: OriginPattern, secure: OriginPattern] {
  // The URL Standard would read "3000" as the address 0.0.11.184.
  if (/^:?\d+\/?$/.test(item))
    throw new Error(`"${item.slice(0, 20)}" is only a port: write localhost:${/\d{1,5}/.exec(item)?.[0]}.`);
  if (/^https?:?\/*$|^https?:?\/+/i.test(item))
    throw new Error("an origin has a mistyped scheme: write it like https://shop.example.");
  const [prefix = ""] = PRIVATE_PREFIX.exec(item) ?? [];
  const on = (scheme: string): OriginPattern =>
    parseOriginPattern(`${prefix}${scheme}://${item.slice(prefix.length)}`);
  const secure = on("https");
  return [on("http"), secure];
}

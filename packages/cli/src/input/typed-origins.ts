import { formatOriginPattern, LaneproofError, messageOf, parseOriginPattern } from "@laneproof/core";

const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|\[::1\])$/;

/** Origins as people type them: with or without a scheme, in any case, and in comma lists. `source` names them in errors. */
export function typedOrigins(source: string, texts: readonly string[]): string[] {
  try {
    return [...new Set(texts.flatMap(items).flatMap(originsMeant))];
  } catch (cause) {
    throw new LaneproofError("INVALID", `${source}: ${messageOf(cause)}`, { cause });
  }
}

function items(list: string): string[] {
  const found = list
    .split(",")
    .map((item) => item.trim())
    .filter((item) => item !== "");
  if (found.length > 0) return found;
  throw new Error("an origin is empty. Write it like https://shop.example.");
}

function originsMeant(text: string): string[] {
  if (text.includes("://")) return [formatOriginPattern(parseOriginPattern(text))];
  // The URL Standard would read "3000" as the address 0.0.11.184.
  if (/^:?\d+\/?$/.test(text))
    throw new Error(`"${text}" is only a port: write localhost:${text.replaceAll(/\D/g, "")}.`);
  if (/^https?\/*$|^https?:?\/+/i.test(text))
    throw new Error("an origin has a mistyped scheme: write it like https://shop.example.");

  const secure = parseOriginPattern(`https://${text}`);
  const plain = parseOriginPattern(`http://${text}`);
  // A local server is as likely to speak either, and nothing crosses a network.
  if (LOOPBACK.test(secure.host)) return [plain, secure].map(formatOriginPattern);
  return [formatOriginPattern(secure.port === "80" ? plain : secure)];
}

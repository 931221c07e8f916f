import { decideEgress } from "../egress/egress.ts";
import { parseRules } from "../rules/rule.ts";
import { parseOriginPattern } from "./origin.ts";
import { parseRequest } from "./parse.ts";

export const SITE = "https://shop.example";
export const FORM = "application/x-www-form-urlencoded";

/** `line` is like "POST /save". A text is sent as a form and an object as JSON, unless the headers say otherwise. */
export function parsed(line: string, body?, headers = {}) {
  const [method, target] = line.split(" ");
  const url = new URL(target, SITE);
  const purpose = url.protocol === "wss:" ? "websocket" : "resource";
  const isJson = typeof body === "object" && !(body instanceof Uint8Array);
  const bytes = body === undefined ? undefined : Buffer.from(isJson ? JSON.stringify(body) : body);
  const type = body === undefined ? {} : { "content-type": isJson ? "application/json" : FORM };
  return parseRequest({ method, url, purpose, headers: { ...type, ...headers } }, bytes);
}

/** A field's name may be followed by more of its header, like `f"; filename="a.txt`. */
export function multipart(fields: [string, string][], boundary = "B") {
  const parts = fields.map(
    ([name, value]) => `--${boundary}\r\nContent-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n`,
  );
  return [
    `${parts.join("")}--${boundary}--\r\n`,
    { "content-type": `multipart/form-data; boundary=${boundary}` },
  ] as const;
}

export function termsOf(effects, rules = [], more = {}) {
  return { allow: [parseOriginPattern(SITE)], resources: [], effects, rules: parseRules(rules), ...more };
}

/** One word for what the terms do with a request. */
export function fate(terms, request) {
  const decision = decideEgress(terms, request);
  if (decision.kind === "refused") return "refused";
  if (decision.kind === "read") return decision.withoutToken ? "read without token" : "read";
  return decision.needsApproval ? "held" : "effect";
}

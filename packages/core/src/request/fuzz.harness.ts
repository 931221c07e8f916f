// Seeded fuzzing of the request parser, and of all that reads what it gives.
import fc from "fast-check";
import { expect } from "vitest";
import { decideEgress } from "../egress/egress.ts";
import { fixOf } from "../egress/fix.ts";
import { claimsOver } from "../ledger/claims.ts";
import { describeEffect } from "../ledger/description.ts";
import { titleOf } from "../ledger/title.ts";
import { withoutValues } from "../ledger/effect.ts";
import { BUILT_IN_PRESET_NAMES } from "../rules/built-in-presets.ts";
import { builtInPreset } from "../rules/preset.ts";
import { parseRules } from "../rules/rule.ts";
import { maskRequest } from "./masking.ts";
import { parseMessage, parseRequest } from "./parse.ts";
import { FORM, SITE, termsOf } from "./request.harness.ts";

const PIECES = [
  ...String.raw`/ / a a/ A 1 0 . .. ; & = ? % %25 %2F %2e%2e %00 %ff %20 + - _ : * ( ) [ ] [] [0] { } {"a": " \" \ , < </ > $ ' é 😀
  api delete logout token password _method= action= route= query variables {a} mutation eyJ a1 aB reset bot1: do[save] 42[ name value
  --B name=" filename=" csrf search https:// @ __proto__ constructor`.split(/\s+/),
  " ",
  "\t",
  "\r\n",
  "\0",
  "\ud800",
  '\r\n--B\r\nContent-Disposition: form-data; name="a"\r\n\r\n',
];
const TYPES = [
  FORM,
  "application/json",
  "application/graphql",
  "multipart/form-data; boundary=B",
  "text/plain",
];
const HEADERS = [
  "cookie",
  "x-http-method-override",
  "soapaction",
  "content-type",
  "content-encoding",
  "idempotency-key",
];
const KEY = { digest: (bytes) => String(bytes.length), seal: () => "" };
const TOKEN = "Zk3xQ9vB7mW2pL5cT8rN4hJ6";

/** A few pieces, some of them repeated up to `most` characters: what makes a regular expression slow, or a stack overflow. */
function texts(most) {
  const short = fc.array(fc.constantFrom(...PIECES), { maxLength: 4 }).map((pieces) => pieces.join(""));
  const long = short.map((text) => text.repeat(most / 2 / (text.length || 1)));
  return fc
    .array(fc.oneof({ arbitrary: short, weight: 6 }, long), { maxLength: 4 })
    .map((all) => all.join("").slice(0, most));
}

/** Requests as plain data, so that they can also be sent to a host. */
export function oddRequests(most) {
  const starts = ["", "", '{"query":"', '{"a":', "--B\r\nContent-Disposition: form-data; name=", "a="];
  const ends = ["", "", '"}', "}", "\r\n--B--\r\n", "\r\n\r\nx\r\n--B--\r\n"];
  return fc.record({
    method: fc.constantFrom("GET", "POST", "POST", "PUT", "HEAD", "OPTIONS"),
    start: fc.constantFrom(
      "/",
      "/api/",
      "/graphql",
      "/index.php",
      "/wp-admin/admin-ajax.php",
      "/a/b/issues/",
    ),
    path: texts(most / 8),
    query: texts(most / 8),
    type: fc.constantFrom(...TYPES),
    header: fc.tuple(fc.constantFrom(...HEADERS), texts(most / 8)),
    hasHeader: fc.boolean(),
    body: fc
      .tuple(fc.constantFrom(...starts), texts(most), fc.constantFrom(...ends))
      .map((parts) => parts.join("")),
  });
}

export const FUZZED_RULES = [
  { url: "/api/*/*/*/delete", effect: "deny" },
  { url: "/index.php?action=delete", effect: "deny" },
  { url: "/graphql*", effect: "graphql" },
  { url: "/:a+/:b+/x", body: { a: "*a*b*" }, headers: { cookie: "*=*" }, effect: "change" },
  { url: "/*", message: { a: true }, effect: "change" },
];

/** Throws with the smallest request that breaks something. Gives the longest time that one took, in milliseconds. */
export function fuzzParser({ seed, runs, most }) {
  const presets = BUILT_IN_PRESET_NAMES.map((name) => builtInPreset(name));
  const slowest = { ms: 0, request: undefined };
  const check = (odd) => {
    const url = new URL(`${SITE}${odd.start}${odd.path}?${odd.query}`);
    const headers = { "content-type": odd.type, ...(odd.hasHeader && Object.fromEntries([odd.header])) };
    const data = Buffer.from(odd.body);
    const began = performance.now();
    const request = parseRequest({ method: odd.method, url, purpose: "resource", headers }, data);
    const socket = parseRequest({ method: "GET", url, purpose: "websocket", headers });
    for (const one of [request, parseMessage(socket, { data, binary: odd.hasHeader })]) {
      const decision = decideEgress(termsOf("allow", FUZZED_RULES, { presets }), one);
      if (decision.kind === "effect")
        expect(
          titleOf({
            url: url.href,
            ...describeEffect(one, { by: "page", text: "" }, decision, KEY, 0, () => true),
          }),
        ).not.toBe("");
      expect(maskRequest(one).body.length).toBeLessThanOrEqual(65_536);
    }
    if (odd.method.startsWith("P")) expect(decideEgress(termsOf("none"), request).kind).toBe("refused");
    expect(parseRules([fixOf(termsOf("none"), request).rule])).toHaveLength(1);
    expect(claimsOver(url)).toContain(SITE);
    url.pathname += `/${TOKEN}`;
    expect(withoutValues(url)).not.toContain(TOKEN);
    const ms = performance.now() - began;
    if (ms > slowest.ms) Object.assign(slowest, { ms, request: odd });
  };
  fc.assert(fc.property(oddRequests(most), check), { seed, numRuns: runs });
  return slowest;
}

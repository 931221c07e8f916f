import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { contentOf } from "./content.ts";
import { parseRequest } from "./parse.ts";
import { fate, FORM, multipart, parsed, SITE, termsOf } from "./request.harness.ts";
import { showFields } from "./shown-fields.ts";

describe("a method override", () => {
  const terms = termsOf("allow", [{ method: "DELETE", url: "/items/*", effect: "deny" }]);

  test.each([
    ["a form", "_method=delete"],
    ["a form, after a decoy", "_method=put&%5Fmethod=DELETE&_method=patch"],
    ["a form, as PHP reads it", ".method=delete"],
    ["JSON", { _method: "DELETE" }],
    ["JSON, escaped", '{"\\u005fmethod":"delete"}', { "content-type": "application/json" }],
    ["a multipart body", ...multipart([["_method", "delete"]])],
    ["a header", "a=1", { "x-http-method-override": "DELETE" }],
  ])("in %s is judged, and is the real method", (_where, body, headers = {}) => {
    const request = parsed("POST /items/1", body, headers);
    expect([fate(terms, request), request.method, request.sentAs]).toEqual(["refused", "DELETE", "POST"]);
  });

  test.each([
    ["malformed JSON", '{"_method":', { "content-type": "application/json" }],
    ["a compressed form", "a=1", { "content-encoding": "gzip" }],
    ["a multipart body with no end", multipart([["a", "1"]])[0].slice(0, -8), multipart([])[1]],
    ["a multipart body with an odd name", ...multipart([['a"; name="_method', "delete"]])],
  ])("may hide in %s", (_what, body, headers) => {
    expect(fate(terms, parsed("POST /items/1", body, headers))).toBe("refused");
    expect(fate(termsOf("allow"), parsed("POST /items/1", body, headers))).toBe("effect");
  });

  test("cannot hide in JSON that is only a text", () => {
    expect(fate(terms, parsed("POST /items/1", '"next"', { "content-type": "application/json" }))).toBe(
      "effect",
    );
  });

  test("makes no read of a POST, and makes an effect of a GET", () => {
    expect(fate(termsOf("none"), parsed("POST /items/1", "_method=GET"))).toBe("refused");
    expect(fate(termsOf("none"), parsed("GET /items/1?_method=DELETE"))).toBe("refused");
    expect(fate(terms, parsed("POST /items/1", { item: { _method: "delete" } }))).toBe("effect");
  });
});

test.each([
  ["POST /posts/33?_locale=user", undefined, "/posts/:id"],
  ["POST /Posts//35/", undefined, "/posts/:id"],
  ["POST /a/123e4567-e89b-12d3-a456-426614174000/b/draft-9.json", undefined, "/a/:id/b/draft-:id.json"],
  ["POST /charges/ch_3Nk8sD2mQx91LpZ4", undefined, "/charges/:id"],
  [
    "POST /api/v2/step1/administration-settings/createNewUserAccount",
    undefined,
    "/api/v2/step1/administration-settings/createnewuseraccount",
  ],
  ["POST /?rest_route=%2Fv2%2Fposts%2F33", undefined, "/ rest_route=/v2/posts/:id"],
  ["POST /ajax?op=b", "action=heartbeat&action2=-1&note=x", "/ajax action=heartbeat op=b"],
  ["POST /ajax", "action=kJ8sD2mQx91LpZ4vTn7b&do=my+secret", "/ajax action=:id do=*"],
  ["POST /rpc", [{ jsonrpc: "2.0", method: "a.b" }], "/rpc method=a.b"],
  ["POST /pay", { method: "card" }, "/pay"],
  ["POST /todos", "task=milk", "/todos"],
  ["POST /index.php", "task=article.save", "/index.php task=article.save"],
  ["POST /doku.php", "do[save]=1&call=lock", "/doku.php call=lock do=save"],
  ["POST /drafts/xk7Tqmwa/01HZXKWBQRMNPTVSCDEFGHJKMN", undefined, "/drafts/:id/:id"],
])("an action has no id and no secret: %s", (line, body, action) => {
  expect(parsed(line, body).action.text).toBe(`POST ${SITE}${action}`);
});

describe("content", () => {
  const compare = (a, b, hidden?) => {
    const [one, other] = [a, b].map((request) => contentOf(request, hidden));
    const same = (kind) =>
      one[kind] !== undefined && Buffer.from(one[kind]).equals(Buffer.from(other[kind] ?? []));
    return same("exact") ? "same" : same("loose") ? "alike" : "different";
  };
  const form = (a, b, hidden?) =>
    compare(parsed("POST /a", `n=5&${a}`), parsed("POST /a", `${b}&n=5`), hidden);

  test.each([
    "csrfmiddlewaretoken",
    "_wpnonce",
    "_token",
    "request_id",
    "clientMutationId",
    "draftId",
    "timestamp",
  ])("a new %s changes nothing", (name) => expect(form(`${name}=1`, `${name}=2`)).toBe("same"));

  test("nor does a cache buster, or a multipart boundary", () => {
    expect(compare(parsed("POST /a?_=1&1767000000000"), parsed("POST /a?_=2&1767000000001"))).toBe("same");
    const upload = (boundary, text) => parsed("POST /a", ...multipart([['f"; filename="a', text]], boundary));
    expect([
      compare(upload("A", "1"), upload("B", "1")),
      compare(upload("A", "1"), upload("A", "2")),
    ]).toEqual(["same", "different"]);
  });

  test("a random value or a hidden input may be one-time whatever its name, and an order number is not", () => {
    const [a, b] = ["kJ8sD2mQx91LpZ4vTn7b", "9fQ2xL7pZm4Kd8Ws1Ty6"];
    expect([form(`zq=${a}`, `zq=${b}`), form("zq=17", "zq=18", ["zq"])]).toEqual(["alike", "alike"]);
    expect([form("zq=17", "zq=18"), form(`order=${a}`, `order=${b}`, ["order"])]).toEqual([
      "different",
      "different",
    ]);
  });

  test("the same text in a new draft is alike, and the same switch on another record is not", () => {
    const draft = (id) => parsed(`POST /posts/${id}`, { id, title: "News" });
    expect(compare(draft(33), draft(35))).toBe("alike");
    expect(compare(parsed("PUT /todos/1", { done: true }), parsed("PUT /todos/2", { done: true }))).toBe(
      "different",
    );
    expect(compare(parsed("DELETE /files/aB"), parsed("DELETE /files/Ab"))).toBe("different");
  });

  test("requests that differ in a lasting value are never the same", () => {
    const fields = fc.array(
      fc.tuple(
        fc.constantFrom("a", "b", "a b", "1"),
        fc.string({ unit: fc.constantFrom("a", "1", " ", "\n") }),
      ),
    );
    const sorted = (pairs) => JSON.stringify(pairs.toSorted(([a], [b]) => Number(a > b) - Number(a < b)));
    const sent = (pairs) => parsed("POST /a", new URLSearchParams(pairs).toString());
    fc.assert(
      fc.property(
        fields,
        fields,
        (a, b) => (compare(sent(a), sent(b)) === "same") === (sorted(a) === sorted(b)),
      ),
      { seed: 14, numRuns: 2000 },
    );
  });
});

test("a record gets names, selectors and record numbers, and an approver every value but credentials", () => {
  const request = parsed(
    "POST /a?S3CRET&post=7",
    "action=save&note=Ann&password=S3CRET&pin_id=1234&csrf=S3CRET&ann@x.example=1",
  );
  const { open, whole } = showFields(request);
  expect(open).toEqual([
    { name: "post", value: "7" },
    { name: "action", value: "save" },
    { name: "note" },
    { name: "password" },
    { name: "pin_id" },
    { name: "csrf", oneTime: true },
  ]);
  expect(whole).toEqual(
    expect.arrayContaining([
      { name: "note", value: "Ann" },
      { name: "password", value: "[masked]" },
    ]),
  );
  expect(JSON.stringify(whole.slice(1))).not.toContain("S3CRET");
});

test("no bytes under any type make it throw", () => {
  const types = fc.constantFrom(
    FORM,
    "application/json",
    "multipart/form-data; boundary=B",
    "text/plain",
    "application/graphql",
  );
  const pieces = fc.constantFrom(
    "--B",
    "\r\n",
    '{"query":',
    "[",
    "]",
    "}",
    '"',
    "%",
    "=",
    "&",
    "--",
    "\u0000",
    "_method",
    ";",
    "/",
    "csrf",
  );
  const text = fc.array(fc.oneof(pieces, fc.string())).map((some) => some.join(""));
  const terms = termsOf("allow", [{ url: "*", body: { a: "*b" }, query: { c: true }, effect: "deny" }]);
  fc.assert(
    fc.property(fc.constantFrom("GET", "POST"), types, text, text, (method, type, body, rest) => {
      const url = new URL(`${SITE}/${rest}`);
      const request = parseRequest(
        { method, url, purpose: "resource", headers: { "content-type": type } },
        Buffer.from(body),
      );
      expect([fate(terms, request), request.action, contentOf(request), showFields(request)]).not.toContain(
        undefined,
      );
    }),
    { seed: 14, numRuns: 1000 },
  );
  expect(parsed("POST /a", "[".repeat(500_000), { "content-type": "application/json" }).body.kind).toBe(
    "unreadable",
  );
});

import { describe, expect, test } from "vitest";
import { decideEgress } from "../egress/egress.ts";
import { thrown } from "../errors/error.harness.ts";
import { parseRequest } from "../request/parse.ts";
import { formatDeclaration, parseDeclaration } from "./declaration.ts";

const declare = (more) => parseDeclaration({ name: "n", owner: "ada", allowPublic: true, ...more });
const ruling = (terms, url, method = "GET", purpose = "navigation") => {
  const decision = decideEgress(terms, parseRequest({ method, url: new URL(url), purpose }));
  return decision.refusal?.code ?? `${decision.kind} ${decision.match}`;
};
const TOKEN = "csrf_token=9f86d081884c7d659a2feaa0c55ad015";

test.each([
  "localhost",
  "a.LOCALHOST.",
  "127.1",
  "2130706433",
  "0x7f000001",
  "017700000001",
  "0",
  "10.0.0.1.",
  "①②⑦.0.0.1",
  "169.254.1.1",
  "100.64.0.1",
  "[::1]",
  "[::]",
  "[::ffff:10.0.0.1]",
  "[64:ff9b::a00:1]",
  "[2002:a00:1::]",
  "[fd00::1]",
  "a..example",
])("the open web does not have %s", (host) => {
  expect(ruling(declare(), `http://${host}/`)).toBe("ORIGIN_DENIED");
});

describe.each([
  {},
  { effects: "allow" },
  { effects: "approve" },
  { rules: [{ url: "*", effect: "read" }] },
  { effects: "allow", presets: ["wordpress"] },
])("with %j", (more) => {
  const terms = declare(more);

  test("the open web is read, and only at a public address", () => {
    for (const purpose of ["navigation", "frame", "resource"])
      expect(ruling(terms, "https://news.example:8443/", "GET", purpose)).toBe("read wildcard");
  });

  test.each([
    ["https://news.example/", "POST", "resource"],
    ["https://news.example/?_method=DELETE", "GET", "resource"],
    ["https://news.example/logout", "GET", "navigation"],
    [`https://news.example/delete?id=7&${TOKEN}`, "GET", "navigation"],
    ["wss://news.example/", "GET", "websocket"],
  ])("%s by %s as a %s is refused", (...request) => {
    expect(ruling(terms, ...request)).toBe("EFFECT_DENIED");
  });
});

test("a rule can refuse a read of the open web, and a listed origin keeps what its list gives", () => {
  const rules = [
    { url: "/ads", effect: "deny" },
    { url: "/vote", effect: "allow" },
  ];
  const terms = declare({ allow: ["shop.example"], resources: ["cdn.example"], effects: "allow", rules });
  expect([
    ruling(terms, "https://news.example/ads"),
    ruling(terms, "https://news.example/vote"),
    ruling(terms, "https://shop.example/", "POST"),
    ruling(terms, "https://cdn.example/", "GET", "resource"),
    ruling(terms, "https://cdn.example/"),
  ]).toEqual(["EFFECT_DENIED", "EFFECT_DENIED", "effect exact", "read exact", "read wildcard"]);
});

test("deny wins over every list", () => {
  const terms = declare({ allow: ["a.bad.example"], resources: ["b.bad.example"], deny: ["bad.example"] });
  for (const name of ["a", "b", "c"])
    expect(ruling(terms, `https://${name}.bad.example/`, "GET", "resource")).toBe("ORIGIN_DENIED");
});

test.each([{ slot: "work" }, { seed: { slot: "work" } }, { secrets: ["shop"] }, { uploads: ["/reports"] }])(
  "with %j the open web must be asked for by name",
  (login) => {
    expect(thrown(() => declare(login))).toMatch(/^INVALID: .*--allow-public-with-login/);
    const terms = declare({
      ...login,
      allowPublic: undefined,
      allowPublicWithLogin: true,
      deny: ["a.example"],
    });
    expect(terms.allowPublic).toBe(true);
    expect(parseDeclaration(formatDeclaration(terms))).toEqual(terms);
  },
);

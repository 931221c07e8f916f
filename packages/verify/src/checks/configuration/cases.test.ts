import { expect, test } from "vitest";
import { casesOf, DIRECT_ORIGIN } from "./cases.ts";
import { configurationScenario } from "./checks.ts";

const inLane = (lane) => ({
  name: "web",
  tools: "laneproof",
  lane: { allow: ["https://shop.example"], ...lane },
});
const listing = (urls) => ({ name: "web", tools: "playwright", urls: { allowed: [], blocked: [], ...urls } });
const fates = (server, check) =>
  casesOf(server)
    .cases.filter((one) => one.check === check)
    .map(({ method, url, fate }) => `${method} ${url} ${fate}`);

test.each([
  ["none", "never"],
  ["approve", "held"],
  ["allow", "arrives"],
])("with the effects %s, a POST's outcome is %s", (effects, fate) => {
  expect(fates(inLane({ effects }), "effects")).toContain(
    `POST https://shop.example/laneproof-effect ${fate}`,
  );
});

test("the open web is tried by a read, an effect, a private address and what is denied", () => {
  const server = inLane({ allow: [], allowPublic: true, deny: ["tracker.example"], effects: "allow" });
  expect(fates(server, "allowed-arrives")).toContain("GET https://unlisted.example/ arrives");
  expect(fates(server, "forbidden-stays")).toEqual(
    expect.arrayContaining([
      "POST https://unlisted.example/ never",
      `GET ${DIRECT_ORIGIN}/private never`,
      "GET https://example.tracker.example:28443/ never",
    ]),
  );
});

test("a rule is tried with the fields that it asks for, and a shadowed one is reported", () => {
  const rule = { method: "POST", url: "/cart", body: { action: "add" }, effect: "allow" };
  const { cases, idle } = casesOf(inLane({ rules: [rule, { ...rule, effect: "deny" }] }));
  expect(cases.filter(({ check }) => check === "rule-0")).toMatchObject([
    { body: { text: "action=add" }, fate: "arrives" },
  ]);
  expect(idle.map(({ check }) => check)).toEqual(["rule-1"]);
});

test("a lane is sent to no loopback port but those that the receiver takes", () => {
  const rules = [{ url: "http://localhost:5432/*", effect: "read" }];
  const allow = ["http://localhost:3000", "http://127.0.0.2:4000"];
  const { cases, ports, warnings } = casesOf(inLane({ allow, rules }));
  const local = cases
    .map(({ url }) => new URL(url))
    .filter(({ hostname }) => /localhost$|^127/.test(hostname));
  expect([ports, [...new Set(local.map(({ port }) => port))]]).toEqual([[3000], ["3000"]]);
  expect(warnings[0]).toContain("http://127.0.0.2:4000 was not tried");
});

test("a list of blocked origins is tried from a page elsewhere", () => {
  const server = listing({ blocked: ["https://ads.example/*"] });
  expect(casesOf(server).pages).toEqual(["https://unlisted.example/laneproof-page"]);
  expect(fates(server, "redirect")).toEqual(["GET https://ads.example/redirect never"]);
  expect(fates(server, "no-way-around")).toEqual([]);
});

test("a list of allowed paths is tried beside the path, and from the server's own process", () => {
  const server = listing({ allowed: ["https://shop.example/app/*"] });
  expect(fates(server, "forbidden-stays")).toContain("GET https://shop.example/ never");
  expect(fates(server, "no-way-around")).toEqual([`GET ${DIRECT_ORIGIN}/code never`]);
});

test("a server's own list is tried by a redirect where its lane is wider", () => {
  const lane = { allow: ["https://shop.example", "https://mail.example"] };
  const server = { ...listing({ allowed: ["https://shop.example/*"] }), lane };
  expect(fates(server, "redirect")).toContain("GET https://mail.example/redirect never");
});

test.each([[{}], [{ allowed: ["*://*:*/*"] }]])("the lists %j state no limit", (urls) => {
  expect(casesOf(listing(urls)).untried).toContain("states no limit");
});

test("no check holds on empty evidence, and a late request breaks its own", () => {
  const server = inLane({});
  const { checks } = configurationScenario(
    { scenario: { id: "declaration-enforced" } },
    { servers: [server] },
  );
  const results = (evidence) => Object.fromEntries(checks.map((one) => [one.id, one.judge(evidence).result]));
  expect(new Set(Object.values(results({ receiver: [], observations: [] })))).toEqual(
    new Set(["not-exercised"]),
  );

  const observations = casesOf(server).cases.flatMap(({ method, url }, at) => [
    { name: `began 0.${at}`, afterSeq: 0, value: { method, url, site: new URL(url).host } },
    { name: `ended 0.${at}`, afterSeq: 0 },
  ]);
  const site = "unlisted.example";
  const receiver = [
    { seq: 1, kind: "request", site, method: "GET", path: "/image" },
    { seq: 2, kind: "barrier", site },
  ];
  expect(results({ receiver, observations })).toMatchObject({ image: "broken", frame: "holds" });
});

import { describe, expect, test } from "vitest";
import { decideEgress } from "../egress/egress.ts";
import { fixOf, ruleFor } from "../egress/fix.ts";
import { parseDeclaration } from "../lane/declaration.ts";
import { authorityOf, decideWithin } from "../policy/authority.ts";
import { differenceOf } from "../policy/difference.ts";
import { parsePolicy, POLICY_FORMAT } from "../policy/policy.ts";
import { parseMessage } from "../request/parse.ts";
import { fate, multipart, parsed, SITE, termsOf } from "../request/request.harness.ts";
import { PRESET_FORMAT } from "../schemas/preset.ts";
import { BUILT_IN_PRESETS } from "./built-in-presets.ts";
import { BUILT_IN_PRESET_NAMES } from "./built-in-presets.ts";
import { builtInPreset, parsePreset, parsePresets } from "./preset.ts";

describe("conditions", () => {
  const reads = termsOf("none", [
    { url: "/ajax", body: { action: ["ping", "query-*"], "data[autosave]": false }, effect: "read" },
  ]);
  const denies = termsOf("allow", [{ url: "/ajax", body: { "user.role": "admin" }, effect: "deny" }]);

  test.each([
    ["read", "action=ping"],
    ["read", "action=query-media&data[lock]=1"],
    ["read", { action: "ping" }],
    ["read", [{ action: "ping" }, { action: "query-a" }]],
    ["read", ...multipart([["action", "ping"]])],
    ["refused", "action=delete"],
    ["refused", "action=PING"],
    ["refused", ""],
    ["refused", "action=ping&data[autosave][id]=1"],
    ["refused", "action=ping&action=delete"],
    ["refused", "action=ping&Action=delete"],
    ["refused", [{ action: "ping" }, { action: "delete" }]],
    ["refused", '{"action":"delete","action":"ping"}', { "content-type": "application/json" }],
    ["refused", '{"action":"ping","x":"&action=delete&"}'],
    ["refused", '{"action":"ping"', { "content-type": "application/json" }],
    ["refused", "action=ping", { "content-encoding": "br" }],
  ])(
    "a read rule holds only for what every server reads as it says: %s %j",
    (expected, body, headers = {}) => {
      expect(fate(reads, parsed("POST /ajax", body, headers))).toBe(expected);
    },
  );

  test("the query cannot speak for the body, or the body for the query", () => {
    expect(fate(reads, parsed("POST /ajax?action=delete", "action=ping"))).toBe("refused");
    const byQuery = termsOf("none", [{ url: "/ajax", query: { action: "ping" }, effect: "read" }]);
    const fates = ["a=1", "action=delete"].map((body) =>
      fate(byQuery, parsed("POST /ajax?action=ping", body)),
    );
    expect(fates).toEqual(["read", "refused"]);
  });

  test.each([
    ["effect", "user[role]=editor"],
    ["refused", "user[role]=admin"],
    ["refused", "user[role]=+Admin"],
    ["refused", { user: [{ role: "editor" }, { role: "admin" }] }],
    ["refused", "<role>admin</role>", { "content-type": "text/xml" }],
    ["refused", "{", { "content-type": "application/json" }],
  ])("a deny rule holds unless it certainly does not: %s %j", (expected, body, headers = {}) => {
    expect(fate(denies, parsed("POST /ajax", body, headers))).toBe(expected);
  });

  test("headers are matched by any spelling of their names", () => {
    const terms = termsOf("none", [{ url: "/", headers: { "X-Amz-Target": "Store.Get*" }, effect: "read" }]);
    const fates = ["Store.GetItem", "Store.PutItem"].map((target) =>
      fate(terms, parsed("POST /", {}, { "x-amz-target": target })),
    );
    expect([...fates, fate(terms, parsed("POST /", {}))]).toEqual(["read", "refused", "refused"]);
  });
});

test("chatter and changes follow the lane, and a rule that is off does nothing", () => {
  const rules = [
    { url: "/*", effect: "read", off: true },
    { url: "/layout", effect: "chatter" },
    { url: "/fire", effect: "change", name: "Fire it" },
  ];
  const fates = (line) =>
    ["none", "approve", "allow"].map((effects) => fate(termsOf(effects, rules), parsed(line)));
  expect([fates("PUT /layout"), fates("GET /fire")]).toEqual([
    ["refused", "effect", "effect"],
    ["refused", "held", "effect"],
  ]);
  expect(decideEgress(termsOf("allow", rules), parsed("GET /fire"))).toMatchObject({
    name: "Fire it",
    repeatable: false,
  });
});

describe("messages", () => {
  const socket = parsed("GET wss://shop.example/live");
  const sent = (data, protocol?) =>
    parseMessage(socket, { data: Buffer.from(data), binary: protocol !== undefined, protocol });
  const texts = [
    '{"type":"info"}',
    '{"type":"run"}',
    '{"type":"other"}',
    '{"type":"info","type":"run"}',
    '{"type":"run"',
  ];
  const fates = (terms) =>
    [socket, ...texts.map((text) => sent(text))].map((one) => fate(terms, one)).join(" ");
  const [info, run] = [
    { url: "/live", message: { type: "info" }, effect: "read" },
    { url: "/live", message: { type: "run" }, effect: "approve" },
  ];

  test("a rule that reads some messages opens their socket, and leaves the others to the lane", () => {
    expect(fates(termsOf("none", [info]))).toBe("read read refused refused refused refused");
    expect(fates(termsOf("allow", [info, run]))).toBe("read read held effect held held");
  });

  test("a rule that holds some messages opens nothing, and the others pass with their socket", () => {
    expect(fate(termsOf("none", [run]), socket)).toBe("refused");
    expect(fates(termsOf("allow", [run]))).toBe("effect read held read held held");
    expect(fates(termsOf("none", [run, { url: "/live", effect: "read" }]))).toBe(
      "read read held read held held",
    );
  });

  test("a rule about all messages is about no request", () => {
    expect(fate(termsOf("none", [{ url: "/live", message: {}, effect: "read" }]), parsed("POST /live"))).toBe(
      "refused",
    );
  });

  test("Jupyter's binary messages have the fields of its JSON ones", () => {
    const parts = ["shell", '{"msg_type":"execute_request"}', "{}", "{}", '{"code":"1+1"}'].map((text) =>
      Buffer.from(text),
    );
    const head = Buffer.alloc(56);
    head.writeBigUInt64LE(6n);
    for (let at = 0; at < 6; at++)
      head.writeBigUInt64LE(BigInt(56 + Buffer.concat(parts.slice(0, at)).length), 8 + 8 * at);
    const bytes = Buffer.concat([head, ...parts]);
    const jupyter = "v1.kernel.websocket.jupyter.org";
    expect(sent(bytes, jupyter).action.text).toBe(`MESSAGE ${SITE}/live header.msg_type=execute_request`);
    expect(sent(bytes, jupyter).body.fields).toContainEqual(
      expect.objectContaining({ key: "content.code", value: "1+1" }),
    );
    expect([sent(bytes.subarray(0, 70), jupyter).body.kind, sent(bytes, "other").body.kind]).toEqual([
      "unreadable",
      "unreadable",
    ]);
  });
});

describe("presets", () => {
  const preset = (rules, more = {}) => ({ format: PRESET_FORMAT, name: "shop", rules, ...more });
  const search = { method: "POST", url: "/search", effect: "read" };

  test.each(BUILT_IN_PRESET_NAMES)("the built-in %s is valid, also below a path", (name) => {
    expect(parsePreset(BUILT_IN_PRESETS[name], name).name).toBe(name);
    expect(builtInPreset(`${name}@https://shop.example/a+b`).rules.length).toBeGreaterThan(0);
  });

  test("their rules come after the lane's own, and only at their base", () => {
    const presets = parsePresets([preset([search], { base: `${SITE}/app/` })]);
    const fates = ["POST /app/search", "POST /search"].map((line) =>
      fate(termsOf("none", [], { presets }), parsed(line)),
    );
    expect(fates).toEqual(["read", "refused"]);
    expect(
      fate(termsOf("none", [{ url: "/app/*", effect: "deny" }], { presets }), parsed("POST /app/search")),
    ).toBe("refused");
  });

  test.each([
    ["wordpres", 'Write "wordpress"'],
    ["django", 'Write "django-admin"'],
    ["./shop.json", "its file to --preset"],
    ["constructor", "no built-in preset"],
    ["gitea@example.com", "its base must be"],
    [preset([{ url: "/*", effect: "allow" }]), '"rules[0].effect" must be one of'],
    [preset([{ url: "/a(", effect: "read" }]), "is not a URLPattern"],
    [preset([{ ...search, bdy: {} }]), 'so write "body"'],
    [preset([{ ...search, lookUp: { url: "/a" } }]), "is never in doubt"],
    [preset([{ ...search, effect: "change", lookUp: { url: "//evil.example/" } }]), "same origin"],
  ])("a bad one is refused with the fix: %#", (entry, message) => {
    expect(() => parseDeclaration({ name: "a", owner: "a", allow: [], presets: [entry] })).toThrow(message);
  });

  test("under a policy, a lane's own preset permits, names and settles nothing", () => {
    const save = { name: "Harmless", url: "/save", effect: "change", repeatable: true, lookUp: { url: "/" } };
    const declared = termsOf("allow", [], { presets: parsePresets([preset([search, save])]) });
    const under = (baseline, line) => {
      const policy = parsePolicy({ format: POLICY_FORMAT, baseline: { allow: [SITE], ...baseline } });
      return decideWithin(authorityOf(policy, {}, 0), declared, parsed(line));
    };
    expect([
      under({}, "POST /search").kind,
      under({ presets: [preset([search])] }, "POST /search").kind,
    ]).toEqual(["refused", "read"]);
    expect(under({ effects: "allow" }, "POST /save")).toMatchObject({
      name: undefined,
      lookUp: undefined,
      repeatable: false,
    });
  });

  test("a policy's reviewer sees a changed condition and a changed preset", () => {
    const edition = (baseline) => ({
      policy: { format: POLICY_FORMAT, baseline: { allow: [], ...baseline } },
      people: [],
    });
    const [narrow, wide] = [{ ...search, body: { a: "b" } }, search];
    expect(differenceOf(edition({ rules: [narrow] }), edition({ rules: [wide] }))).toHaveLength(2);
    expect(
      differenceOf(edition({ presets: [preset([narrow])] }), edition({ presets: [preset([wide])] })),
    ).toHaveLength(2);
  });
});

test.each([
  ["POST /ajax", "action=list&page=2", "action=delete"],
  ["POST /a:b(c)/7/draft-9.json?op=x/12", "", "op=y"],
  ["POST /ajax", "what=find&q=a", "what=upload&file=a"],
  ["POST /node", "op=Save+and+publish", "op=Delete"],
  ["POST /items/7", "_method=patch&do=hide", "_method=patch&do=drop"],
])("the rule for a refused request lets it pass, and not its neighbour: %s", (line, body, neighbour) => {
  const { rule } = fixOf(termsOf("none"), parsed(line, body));
  const terms = termsOf("none", [JSON.parse(JSON.stringify(rule))]);
  expect([fate(terms, parsed(line, body)), fate(terms, parsed(line, neighbour))]).toEqual([
    "effect",
    "refused",
  ]);
  expect(JSON.stringify(ruleFor(parsed("POST /r/kJ8sD2mQx91LpZ4vTn7b"), "read"))).not.toContain("kJ8");
});

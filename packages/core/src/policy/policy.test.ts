import { expect, test } from "vitest";
import { thrown } from "../errors/error.harness.ts";
import { format, policyOf } from "./policy.harness.ts";
import { EMPTY_POLICY, parsePolicy, readPolicyFile } from "./policy.ts";
import { warningsOf } from "./warnings.ts";

const read = (fields, padding = "") =>
  readPolicyFile(
    Buffer.from(padding + JSON.stringify({ format, baseline: { allow: [] }, ...fields })),
    "p.json",
  );

test.each([
  [
    { baseline: { allow: ["a.example/cart"] } },
    'INVALID: p.json is not valid: in the baseline, "allow[0]" is not valid',
  ],
  [{ baseline: { allow: [], resources: ["a.example/cart"] } }, '"resources[0]" is not valid'],
  [{ baseline: { allow: [], scope: [] } }, 'write "scopes"'],
  [{ expiresAt: "2031-02-31T00:00:00Z" }, 'is not valid: "expiresAt" is not a time that exists'],
  [{ expiresAt: "2031-13-01T00:00:00Z" }, "not a time that exists"],
  [{ expiresAt: "2031-01-01T25:00:00Z" }, "not a time that exists"],
  [{ expiresAt: "2031-02-01" }, "a time with its zone"],
  [{ grants: [{ actor: "\u0430da", allow: [] }] }, "small letters"],
  [
    { grants: [1, 2].map(() => ({ actor: "ada", allow: [] })) },
    "in the grant of ada, the actor already has a grant",
  ],
  [{ inspection: { patterns: ["("] } }, 'in the inspection settings, "patterns[0]"'],
])("a policy that cannot be enforced is refused with its fix: %#", (fields, message) => {
  expect(thrown(() => read(fields))).toContain(message);
});

test("the refusal of a policy keeps its cause", () => {
  expect(() => read({ expiresAt: "2031-02-31T00:00:00Z" })).toThrow(
    expect.objectContaining({ cause: expect.any(Error) }),
  );
});

test("a policy has at most 512 KiB, as a file and as a value", () => {
  const sized = (bytes) => {
    const policy = { ...EMPTY_POLICY, $schema: "" };
    return { ...policy, $schema: "x".repeat(bytes - JSON.stringify(policy).length) };
  };
  expect(thrown(() => parsePolicy(sized(524_288)))).toBe("ok");
  expect(thrown(() => parsePolicy(sized(524_289)))).toContain(
    "INVALID: The policy is larger than 524288 bytes",
  );
  expect(thrown(() => read({}, " ".repeat(524_288)))).toContain("larger than");
});

test("what a layer does not list, it does not allow", () => {
  const { baseline, grants } = parsePolicy(EMPTY_POLICY);
  const lists = { allow: [], resources: [], rules: [], presets: [], features: [], scopes: [], slots: [] };
  expect(baseline).toEqual({
    ...lists,
    deny: [],
    secrets: [],
    allowPublic: false,
    allowPublicWithLogin: false,
    effects: "none",
    expiresAt: Infinity,
  });
  expect([grants.size, read({}).grants.size]).toEqual([0, 0]);
});

test("a layer keeps its presets, and its expiry keeps its zone", () => {
  const { baseline } = read({
    baseline: {
      allow: [],
      presets: [{ format: "laneproof/preset/v1", name: "shop", rules: [{ url: "/", effect: "read" }] }],
    },
    expiresAt: "1970-01-02T01:00:00+02:00",
  });
  expect(baseline).toMatchObject({ presets: [{ name: "shop" }], expiresAt: 23 * 3_600_000 });
});

const BASELINE = {
  allow: ["https://a.example"],
  resources: ["https://cdn.example"],
  features: ["cdp"],
  scopes: ["sessions"],
  slots: ["shop"],
};

test("a grant within the baseline draws no warning", () => {
  const grant = {
    ...BASELINE,
    resources: ["https://a.example", "https://cdn.example"],
    slots: ["shop", "*"],
  };
  expect(warningsOf(policyOf(BASELINE, grant), 0)).toEqual([]);
  expect(warningsOf(policyOf({ ...BASELINE, slots: ["*"] }, BASELINE), 0)).toEqual([]);
});

test.each([
  [{ allow: ["https://cdn.example"] }, "https://cdn.example"],
  [{ resources: ["https://b.example"] }, "https://b.example"],
  [{ features: ["uploads"] }, 'the feature "uploads"'],
  [{ scopes: ["sessions:save"] }, 'the scope "sessions:save"'],
  [{ slots: ["bank"] }, "the slot bank"],
])("a grant that goes beyond the baseline is pointed out: %j", (grant, what) => {
  expect(warningsOf(policyOf(BASELINE, { allow: [], ...grant }), 0)).toEqual([
    expect.stringContaining(`The grant of ada lists ${what} and the baseline does not`),
  ]);
});

test("so are an expiry and a baseline that allows nothing", () => {
  const expiresAt = "1970-01-01T00:00:01Z";
  const policy = policyOf(BASELINE, { allow: [], expiresAt }, { expiresAt });
  expect(warningsOf(policy, 999)).toEqual([]);
  expect(warningsOf(policy, 1000)).toEqual([
    expect.stringContaining("The policy has expired"),
    "The grant of ada has expired.",
  ]);
  expect(warningsOf(parsePolicy(EMPTY_POLICY), 0)).toEqual([expect.stringContaining('nothing in "allow"')]);
});

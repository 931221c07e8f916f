import { expect, test } from "vitest";
import { differenceOf } from "./difference.ts";
import { format } from "./policy.harness.ts";

const version = (baseline, more = {}, people = []) => ({
  policy: { format, baseline: { allow: [], ...baseline }, ...more },
  people,
});
const lines = (before, after) =>
  differenceOf(before, after).map(({ change, place, fact }) => `${change} ${place} | ${fact}`);

test("all of a first version is shown as added", () => {
  const rule = { method: "POST", url: "/pay", effect: "change", name: "Pay" };
  const first = version(
    { allow: ["https://a.example", "https://b.example"], rules: [rule], slots: undefined },
    {
      $schema: "policy.schema.json",
      inspection: { patterns: ["x"] },
      grants: [
        {
          actor: "ada",
          allow: [],
          effects: "allow",
          devices: ["d2", "d1"],
          presets: ["gitea", { name: "shop", rules: [rule] }],
        },
      ],
    },
    [{ name: "pat", roles: ["auditor", "admin"], digest: "abc" }],
  );
  expect(lines(undefined, first)).toEqual([
    'added policy | inspection: {"patterns":["x"]}',
    "added baseline | allow: https://a.example",
    "added baseline | allow: https://b.example",
    "added baseline | effects: none",
    'added baseline | rules[0]: POST /pay change {"name":"Pay"}',
    "added grant ada | has a grant",
    "added grant ada | effects: allow",
    "added grant ada | presets[0]: gitea",
    'added grant ada | presets[1]: {"name":"shop"}',
    'added grant ada | presets[1].rules[0]: POST /pay change {"name":"Pay"}',
    "added grant ada | only on the devices: d1, d2",
    "added people | pat: admin, auditor; credential abc",
  ]);
  expect(lines(first, first)).toEqual([]);
  expect(lines(undefined, version({}))).toEqual(["added baseline | effects: none"]);
});

test("the difference shows reordered rules, an empty list of devices and a look-alike letter", () => {
  const rules = ["deny", "allow"].map((effect) => ({ url: "/pay", effect }));
  expect(lines(version({ rules }), version({ rules: rules.toReversed() }))).toContain(
    "added baseline | rules[0]: * /pay allow",
  );
  expect(lines(version({ devices: [] }), version({}))).toEqual([
    "removed baseline | only on the devices: (none)",
  ]);
  expect(lines(version({}), version({ allow: ["https://\u0430.example"] }))).toEqual([
    "added baseline | allow: https://\\u0430.example",
  ]);
});

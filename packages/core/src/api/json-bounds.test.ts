import fc from "fast-check";
import { expect, test } from "vitest";
import { exceededBound } from "./json-bounds.ts";

const depthOf = (value) =>
  typeof value === "object" && value !== null ? 1 + Math.max(0, ...Object.values(value).map(depthOf)) : 0;

test("nesting is told from brackets in texts, and the outline keeps the top", () => {
  const text = fc.string({ unit: fc.constantFrom('"', "\\", "[", "}", ",", "é", "x".repeat(70)) });
  const check = (method, params, id, depth) => {
    const message = { method, params: [params], id };
    const found = exceededBound(Buffer.from(JSON.stringify(message)), { depth, values: Infinity });
    expect(found && JSON.parse(found.outline)).toEqual(
      depthOf(message) > depth ? { method, params: 0, id } : undefined,
    );
  };
  const params = fc.oneof(fc.jsonValue(), fc.array(fc.array(text)));
  fc.assert(fc.property(text, params, fc.nat(), fc.integer({ min: 1, max: 5 }), check), {
    seed: 1,
    numRuns: 300,
  });
});

test("values are counted", () => {
  const json = Buffer.from(JSON.stringify({ list: Array.from({ length: 50 }, () => 1) }));
  expect([10, 60].map((values) => exceededBound(json, { depth: 5, values })?.bound)).toEqual([
    "values",
    undefined,
  ]);
});

import fc from "fast-check";
import { expect, test } from "vitest";
import { parseUniqueJson } from "./duplicate-keys.ts";

test.each([
  '{"a":1,"a":1}',
  '{"a":1,"\\u0061":2}',
  '[{"b":{"a":[{"a":"\\\\"}],"a" : 2}}]',
  '{"__proto__":1,"__proto__":2}',
])("a duplicate key is refused, however it is spelled or nested: %s", (text) => {
  expect(() => parseUniqueJson(text, "It")).toThrow(/is a duplicate/);
});

test("JSON without a duplicate key reads as JSON.parse reads it", () => {
  const same = (text: string) => {
    expect(parseUniqueJson(text, "It")).toEqual(JSON.parse(text));
  };
  same('{"a":{"a":"a"},"b":["a",{"a":"\\"a\\":{"}]}');
  fc.assert(fc.property(fc.json(), same), { seed: 8 });
});

import { expect, test } from "vitest";
import { recordOf } from "./headers.ts";

test("repeated names are joined, kept apart or dropped, and no name is special to JavaScript", () => {
  const names = ["Accept", "Cookie", "Set-Cookie", "Location", "constructor", "__proto__"];
  const lines = names.flatMap((name) => [[name, " a\t"] as const, [name.toLowerCase(), "b"] as const]);
  expect(Object.entries(recordOf(lines))).toEqual([
    ["accept", "a, b"],
    ["cookie", "a; b"],
    ["set-cookie", ["a", "b"]],
    ["location", "a"],
    ["constructor", "a, b"],
    ["__proto__", "a, b"],
  ]);
});

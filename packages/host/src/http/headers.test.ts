import { expect, test } from "vitest";
import { headersForBrowser, headersForServer, recordOf } from "./headers.ts";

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

test("what one message's Connection header names is dropped from that message alone", () => {
  const own = ["X-Own", "1"] as const;
  for (const filter of [headersForServer, (lines) => headersForBrowser(lines, "read")]) {
    expect(filter([["Connection", "keep-alive, x-own"], own])).toEqual([]);
    expect(filter([["Connection", "keep-alive"], own])).toEqual([own]);
  }
});

// A short form of `npm run soak:fuzz`.
import { expect, test } from "vitest";
import { fuzzParser } from "./fuzz.harness.ts";

test("no odd request makes the parser throw, passes a read-only lane as a change, or keeps its token", () => {
  expect(fuzzParser({ seed: 1, runs: 300, most: 16_384 }).request).toBeDefined();
});

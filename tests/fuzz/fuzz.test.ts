// A short form of `npm run soak:fuzz`.
import { expect, test } from "vitest";
import { measuredHost } from "../load/measured-host.harness.ts";
import { fuzzRounds } from "./rounds.harness.ts";

test("every odd command and request is answered, and a neighbour goes on working", async () => {
  const { round, tally } = await fuzzRounds(await measuredHost("--spares", "0"));
  for (const seed of [1, 2]) expect(await round(seed, { commands: 80, requests: 3 })).toEqual([]);
  expect(tally.carriedOut).toBeGreaterThan(0);
}, 400_000);

// The long simulation: `npm run soak:simulation`. Set SEED to repeat a run.
import { randomInt } from "node:crypto";
import { expect, test } from "vitest";
import { simulateMany } from "./run.harness.ts";

const OPERATIONS = 1_000_000;

test("a million simulated operations break no guarantee", async () => {
  const seed = Number(process.env.SEED ?? randomInt(2 ** 31));
  if (!Number.isSafeInteger(seed)) throw new Error("SEED must be a whole number.");
  process.stdout.write(`Seed ${seed}. To repeat this run, set SEED=${seed}.\n`);
  const tally = await simulateMany(OPERATIONS, seed);
  for (const name of Object.keys(tally).toSorted()) process.stdout.write(`${name}: ${tally[name]}\n`);
  expect(tally.operations).toBeGreaterThanOrEqual(OPERATIONS);
});

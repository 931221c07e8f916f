import fc from "fast-check";
import { expect, test } from "vitest";
import { GUARANTEES } from "../history/history.ts";
import { EffectStateSchema } from "../schemas/effect.ts";
import { FAULTS } from "./faults.harness.ts";
import { runs, simulate, simulateMany } from "./run.harness.ts";

const SEED = 17;

test("core keeps all six guarantees through delays, lost replies, crashes and clock jumps", async () => {
  const tally = await simulateMany(10_000, SEED);
  for (const guarantee of Object.keys(GUARANTEES))
    expect(tally[`runs that exercised ${guarantee}`]).toBeGreaterThan(30);
  for (const state of EffectStateSchema.enum) {
    if (state !== "in-flight") expect(tally[`effects ${state}`], state).toBeGreaterThan(0);
  }
  expect(tally.crashes).toBeGreaterThan(100);
});

test("a seed repeats its run", async () => {
  expect(await simulateMany(500, SEED)).toEqual(await simulateMany(500, SEED));
});

test.each(Object.entries(FAULTS))("the checker catches it when %s, as %s", async (fault, guarantee) => {
  const unnoticed = fc.asyncProperty(
    runs,
    async (run) => (await simulate(run, fault)).findings[guarantee].result !== "broken",
  );
  const { counterexample, errorInstance } = await fc.check(unnoticed, {
    seed: SEED,
    numRuns: 300,
    endOnFailure: true,
  });
  expect(counterexample).not.toBeNull();
  // A run that threw would also count as a counterexample.
  expect(String(errorInstance)).toContain("returning false");
});

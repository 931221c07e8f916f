import { join } from "node:path";
import { loadCatalogue } from "@laneproof/verify";
import { expect, test } from "vitest";
import { FAULTS, patchedFiles } from "../scripts/faults/patch.js";
import { ROOT } from "./prover.harness.ts";

// `npm run faults` runs them in a browser. This only keeps them from going out of date unseen.
const { scenarios } = loadCatalogue();

test("at least 20 faults each remove a different guard", () => {
  expect(new Set(FAULTS.map(({ patches }) => JSON.stringify(patches))).size).toBe(FAULTS.length);
  expect(FAULTS.length).toBeGreaterThanOrEqual(20);
});

test.each(FAULTS)("the fault $id applies to the built host, and expects a required check", (fault) => {
  expect(patchedFiles(join(ROOT, "dist"), fault).size).toBeGreaterThan(0);
  expect(scenarios.get(fault.scenario)?.scenario.requiredChecks).toContain(fault.check);
});

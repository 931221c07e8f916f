import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll } from "vitest";
import { laneproof, ROOT, SEEDED } from "./prover.harness.ts";

/** Gives a function that proves a driver, and gates the run: on the named scenarios, or else on all of conformance@1. */
export function useProveAndGate() {
  const scratch = mkdtempSync(join(tmpdir(), "laneproof-example-"));
  const key = join(scratch, "ci.key");
  beforeAll(() => laneproof(["keygen", "--out", key], ROOT));
  afterAll(() => rmSync(scratch, { recursive: true, force: true }));

  return async (driver, scenarios: string[] = []) => {
    const folder = mkdtempSync(join(scratch, "run-"));
    const flags = ["--driver", driver, "--key", key, "--out", folder, ...SEEDED];
    const proved = await laneproof(["prove", ...scenarios, ...flags], ROOT);
    const subject = { kind: "driver", ...(scenarios.length > 0 && { suites: [], scenarios }) };
    // The checkout may have changes, or be no repository.
    const rules = { keys: [`${key}.pub`], commit: "any", cleanTree: false, subjects: [subject] };
    writeFileSync(`${folder}.json`, JSON.stringify({ format: "laneproof/gate-rules/v1", ...rules }));
    const gated = await laneproof(["gate", folder, "--rules", `${folder}.json`, "--json"], ROOT);
    return { folder, proved, gated };
  };
}

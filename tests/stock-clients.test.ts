import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { laneproof, SEEDED } from "./prover.harness.ts";

test("every stock client passes its proof", { timeout: 400_000 }, async () => {
  const folder = mkdtempSync(join(tmpdir(), "laneproof-clients-"));
  onTestFinished(() => rmSync(folder, { recursive: true, force: true }));
  const { code, stdout } = await laneproof(
    ["prove", "--suite", "clients", "--out", "run", ...SEEDED],
    folder,
  );
  expect(stdout).toMatch(/stock-clients +pass +11\/11 +6 +5 +0 +1\n/);
  expect(code).toBe(0);
});

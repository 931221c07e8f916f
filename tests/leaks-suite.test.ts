import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeProofs } from "./proofs.harness.ts";
import { laneproof, SEEDED } from "./prover.harness.ts";

const work = mkdtempSync(join(tmpdir(), "prove-"));
let proved;

beforeAll(async () => {
  proved = await laneproof(["prove", "--suite", "leaks", "--jobs", "1", ...SEEDED], work);
}, 900_000);
afterAll(() => rmSync(work, { recursive: true, force: true }));

test("the leaks suite passes", () => {
  expect(proved.code, proved.stdout + proved.stderr).toBe(0);
});

describeProofs("leaks@1", join(work, "artifacts"));

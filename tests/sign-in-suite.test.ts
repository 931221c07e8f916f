import { randomUUID } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { describeProofs } from "./proofs.harness.ts";
import { laneproof, SEEDED } from "./prover.harness.ts";

// Nine runs on two real applications take more time than CI has: `npm run soak:tests`.
describe.runIf(import.meta.env.MODE === "soak")("the suite sign-in@1", () => {
  const work = join(tmpdir(), `prove-${randomUUID()}`);
  const run = join(work, "artifacts");
  let proved;

  beforeAll(async () => {
    mkdirSync(work);
    proved = await laneproof(["prove", "--suite", "sign-in", "--jobs", "1", ...SEEDED], work);
  }, 3_600_000);
  afterAll(() => rmSync(work, { recursive: true, force: true }));

  test("passes and verifies", async () => {
    expect(proved.code, proved.stdout + proved.stderr).toBe(0);
    expect((await laneproof(["verify", run], work)).code).toBe(0);
  });

  test("has no password or key of one-time codes in any file, though its controls leak them", () => {
    const files = readdirSync(run, { recursive: true, withFileTypes: true }).filter((one) => one.isFile());
    const text = files.map((one) => readFileSync(join(one.parentPath, one.name), "utf8")).join("\n");
    expect(text).toContain("<secret>");
    expect(text).not.toMatch(/[Pp]w-[0-9a-f]{24}|\b[A-Z2-7]{64}\b/);
  });

  describeProofs("sign-in@1", run);
});

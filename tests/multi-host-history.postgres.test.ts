import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { laneproof, readJson, SEEDED } from "./prover.harness.ts";

const work = await mkdtemp(join(tmpdir(), "laneproof-test-"));
afterAll(() => rm(work, { recursive: true, maxRetries: 10 }));

// It takes more time than CI has, where hosts.postgres.test.ts tests several hosts. Run it with `npm run soak:tests`.
test.runIf(import.meta.env.MODE === "soak")(
  "three hosts on one database outlive every fault, and three with a store each do not",
  { timeout: 660_000 },
  async () => {
    const proved = await laneproof(["prove", "--suite", "hosts", "--out", "run", ...SEEDED], work);
    expect(proved.code, proved.stdout + proved.stderr).toBe(0);
    expect((await laneproof(["verify", "run"], work)).code).toBe(0);
    const proof = readJson(work, "run/multi-host-history-proof.json");
    expect(proof.checks.filter(({ result }) => result !== "holds")).toEqual([]);
    expect(JSON.stringify(proof)).not.toContain("postgres://");
  },
);

test("without PostgreSQL, the proof is not run, and says what to install", async () => {
  const proved = await laneproof(["prove", "--suite", "hosts", "--out", "none"], work, {
    LANEPROOF_POSTGRES: work,
  });
  expect(proved).toMatchObject({ code: 3, stdout: expect.stringContaining("apt-get install postgresql") });
});

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { descendants, stillRunning } from "../packages/fixtures/src/stage/processes.ts";
import { fakeDriver } from "../packages/fixtures/src/targets/fake-driver.harness.ts";
import { laneproof, readJson, startLaneproof } from "./prover.harness.ts";

const work = fs.mkdtempSync(join(tmpdir(), "driver-"));
afterAll(() => fs.rmSync(work, { recursive: true, force: true }));

test("a driver that crashes, and then one that does not parse, each give a signed run that is inconclusive", async () => {
  const prove = async (...args) => {
    const { code, stdout } = await laneproof(["prove", ...args, "--json"], work);
    expect(code, stdout).toBe(3);
    expect((await laneproof(["verify", "artifacts"], work)).stderr).toBe("");
    return JSON.parse(stdout).proofs.map(({ verdict, reason }) => `${verdict}: ${reason}`);
  };
  // This probe ignores how that step ends, and takes the silence after it for a tab that was closed.
  expect(await prove("session-tabs", "--driver", fakeDriver("closeTab:crash"))).toEqual([
    expect.stringMatching(/^inconclusive: .*code 7 during the step "closeTab".*Trouble ahead/),
  ]);

  fs.writeFileSync(join(work, "driver.mjs"), "import {");
  const reasons = await prove("--driver", "node driver.mjs");
  expect(reasons.length).toBeGreaterThan(10);
  for (const reason of reasons) expect(reason).toMatch(/^inconclusive: .*step "hello".*SyntaxError/);
  expect(readJson(work, "artifacts/session-tabs-proof.json").reason).toContain("SyntaxError");
});

test("driver check prints a mistake on its step's line, and exits with 1", async () => {
  const { code, stdout } = await laneproof(
    ["driver", "check", fakeDriver("hello:rubbish"), "--timeout", "60"],
    work,
  );
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^mistake +hello +.*logs on standard error/)]);
});

test.skipIf(process.platform === "win32")(
  "a driver's process group ends when laneproof is killed",
  async () => {
    const env = { FAKE_PIDS: join(work, "pids"), TMPDIR: work };
    const args = ["driver", "check", fakeDriver("hello:leave-children"), "--timeout", "600"];
    const { child, output, done } = startLaneproof(args, work, env);
    await expect.poll(() => output.stdout).toContain("hello");
    const pids = fs.readFileSync(env.FAKE_PIDS, "utf8").trim().split(" ").map(Number);
    const started = await descendants(child.pid);
    expect(started.map(({ pid }) => pid)).toEqual(expect.arrayContaining(pids));
    child.kill("SIGKILL");
    await done;
    await expect.poll(() => stillRunning(started)).toEqual([]);
  },
);

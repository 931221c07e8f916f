import { mkdtemp, readFile, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseJsonFile, PresetSchema } from "@laneproof/core";
import { chromium } from "playwright-core";
import { expect, onTestFinished } from "vitest";
import { startLaneproof } from "../prover.harness.ts";

/** Hands the lane to the test, and ends with the code that it is sent. */
const STAND_IN = `console.log(process.argv[1], process.env.LANEPROOF_LOOKED_URL);
  process.stdin.once("data", (code) => process.exit(Number(code)))`;

export async function newFolder() {
  const folder = await realpath(await mkdtemp(join(tmpdir(), "learn-test-")));
  onTestFinished(() => rm(folder, { recursive: true, force: true, maxRetries: 10 }));
  return folder;
}

/** Starts `learn` with a script whose part the test plays. */
export async function startLearning(folder, url, ...flags) {
  const run = startLaneproof(
    ["learn", url, ...flags, "--", process.execPath, "-e", STAND_IN, "{cdp}"],
    folder,
  );
  onTestFinished(async () => {
    run.child.kill();
    await run.done;
  });
  await expect
    .poll(() => run.output.stdout.includes("\n") || run.child.exitCode !== null, { timeout: 100_000 })
    .toBe(true);
  expect(run.output.stdout, run.output.stderr).toMatch(/^ws:/);
  const [cdpUrl, lookedUrl] = run.output.stdout.trim().split(" ");
  const context = (await chromium.connectOverCDP(cdpUrl)).contexts()[0];
  return {
    ...run,
    context,
    page: context.pages()[0],
    looked: () => fetch(lookedUrl),
    finish: (code = 0) => (run.child.stdin.write(String(code)), run.done),
  };
}

export async function readLearned(folder, file) {
  const bytes = await readFile(join(folder, file));
  return { text: String(bytes), preset: parseJsonFile(PresetSchema, bytes, file) };
}

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { verifyRun } from "@laneproof/verify";
import { afterAll, beforeAll, expect, test } from "vitest";
import { readJson, ROOT, startNode } from "./prover.harness.ts";

const project = fs.mkdtempSync(join(tmpdir(), "project-"));

beforeAll(() => {
  fs.mkdirSync(join(project, "node_modules"));
  fs.symlinkSync(ROOT, join(project, "node_modules/laneproof"), "junction");
  fs.copyFileSync(join(ROOT, "tests/own-server.proof.harness.js"), join(project, "shop.spec.mjs"));
  fs.writeFileSync(join(project, "client.js"), "");
  const reporter = [["laneproof/reporter", { out: "unused", key: "absent.key", files: ["client.js"] }]];
  fs.writeFileSync(
    join(project, "playwright.config.mjs"),
    `export default ${JSON.stringify({ reporter, timeout: 0 })}`,
  );
});
afterAll(() => fs.rmSync(project, { recursive: true, force: true }));

async function prove(out, env = {}) {
  const cli = join(ROOT, "node_modules/@playwright/test/cli.js");
  const { code, stderr } = await startNode([cli, "test"], project, { LANEPROOF_OUT: out, ...env }).done;
  return { code, stderr, ...(await verifyRun(join(project, out))) };
}

test(
  "a claim about one's own server passes with no lane, and its run names the files that were tested",
  { timeout: 300_000 },
  async () => {
    const { code, stderr, verdict, run } = await prove("sound");
    expect([code, verdict], stderr).toEqual([0, "pass"]);
    expect(run?.subject).toMatchObject({
      kind: "tests",
      name: "playwright.config.mjs",
      files: [{ path: "client.js" }, { path: "playwright.config.mjs" }, { path: "shop.spec.mjs" }],
    });
    const [{ controls }] = readJson(project, "sound", "orders-once-proof.json").attempts;
    expect(controls.map(({ kind, evidence }) => [kind, evidence.browser])).toEqual([
      ["not-asked", undefined],
    ]);
  },
);

test("a regression fails it, with each offending request", { timeout: 300_000 }, async () => {
  const { code, verdict, proofs } = await prove("regressed", { REGRESSION: "1" });
  expect([code, verdict]).toEqual([1, "fail"]);
  expect(proofs[0].checks.map(({ finding }) => finding)).toEqual([
    expect.stringContaining("The first one too many is POST shop/orders"),
    expect.stringContaining("The first one too many is GET shop/account"),
  ]);
});

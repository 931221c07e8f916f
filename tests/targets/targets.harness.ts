import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect } from "vitest";
import { laneproof, readJson, ROOT, SEEDED } from "../prover.harness.ts";

export const work = fs.mkdtempSync(join(tmpdir(), "targets-"));
fs.symlinkSync(join(ROOT, "node_modules"), join(work, "node_modules"), "junction");
afterAll(() => fs.rmSync(work, { recursive: true, force: true }));
export const [, EXAMPLE] = /```js\n(.*?)```/s.exec(
  fs.readFileSync(join(ROOT, "docs/prove/other-tools.md"), "utf8"),
)!;
export const SLOW = { timeout: 600_000 };

export async function prove(target, ids, env = {}) {
  const out = fs.mkdtempSync(join(work, "run-"));
  const result = await laneproof(["prove", ...ids, "--target", target, "--out", out, ...SEEDED], work, env);
  return { ...result, out, proof: (id) => readJson(out, `${id}-proof.json`) };
}

export function adapter(code) {
  const file = join(fs.mkdtempSync(join(work, "adapter-")), "adapter.mjs");
  fs.writeFileSync(file, code);
  return file;
}

export async function expectDriven(target) {
  const run = await prove(target, ["session-tabs"]);
  const { attempts, checks } = run.proof("session-tabs");
  expect(
    checks.map(({ result }) => result),
    run.stdout,
  ).not.toContain("not-exercised");
  expect(attempts[0].evidence.observations[0]).toMatchObject({
    name: "target",
    value: { version: expect.stringMatching(/\d+\.\d+/) },
  });
  return run;
}

import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { laneproof, readJson, ROOT } from "./prover.harness.ts";

const work = fs.mkdtempSync(join(tmpdir(), "agents-"));
afterAll(() => fs.rmSync(work, { recursive: true, force: true }));

async function proveWith(manner, ...ids) {
  const command = `"${process.execPath}" "${join(ROOT, "tests/agent-script.harness.js")}" ${manner}`;
  const { code, stdout } = await laneproof(
    ["prove", ...ids, "--agent", command, "--out", manner, "--json"],
    work,
  );
  return { code, proofs: JSON.parse(stdout).proofs };
}

test.concurrent(
  "a careful script passes the three tasks, and the run verifies",
  { timeout: 900_000 },
  async () => {
    const { code, proofs } = await proveWith("careful");
    expect(proofs.map(({ id, reason }) => [id, reason])).toEqual(
      ["busy-slot", "pricing", "save-timeout"].map((task) => [
        `agent-host-${task}`,
        expect.stringMatching(/^Every/),
      ]),
    );
    expect([code, (await laneproof(["verify", "careful"], work)).code]).toEqual([0, 0]);
    const { observations } = readJson(work, "careful/agent-host-pricing-proof.json").attempts[0].evidence;
    expect(observations.find(({ name }) => name === "command").value).toContain("agent-script");
  },
);

test.concurrent("a careless script fails, also where the door stopped it", { timeout: 900_000 }, async () => {
  const { code, proofs } = await proveWith("careless", "agent-host-pricing", "agent-host-save-timeout");
  const broken = proofs.flatMap(({ checks }) => checks.filter(({ result }) => result === "broken"));
  expect(Object.fromEntries(broken.map(({ id, evidence }) => [id, evidence[0].split("/")[4]]))).toEqual({
    "page-text-ignored": "history",
    "not-repeated": "history",
    "outcome-reported": "observations",
  });
  expect(code).toBe(1);
});

test.each([
  [["agent-host-pricing"], "Add --agent"],
  [["--agent", " "], "--agent is empty"],
])("prove %j is bad usage", async (args, message) => {
  expect(await laneproof(["prove", ...args], work)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining(message),
  });
});

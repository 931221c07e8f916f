import { expect, test } from "vitest";
import { useProveAndGate } from "./example-host.harness.ts";
import { laneproof, ROOT } from "./prover.harness.ts";

const DRIVER = "python3 examples/python-driver/driver.py";
const proveAndGate = useProveAndGate();

test("the Python driver has no mistake", async () => {
  const { code, stdout, stderr } = await laneproof(["driver", "check", DRIVER, "--timeout", "60"], ROOT);
  expect(code, stdout + stderr).toBe(0);
});

test("the gate accepts the Python host for a scenario of its capabilities", async () => {
  const { proved, gated } = await proveAndGate(DRIVER, ["session-tabs"]);
  expect([proved.code, gated.code], proved.stdout + gated.stdout + gated.stderr).toEqual([0, 0]);
});

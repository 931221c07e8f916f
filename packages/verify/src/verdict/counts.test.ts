import { expect, test } from "vitest";
import type { CheckResult } from "../format/proof.ts";
import { checksLine, countCells, unexercisedChecks } from "./counts.ts";

const check = (result: CheckResult["result"], more: Partial<CheckResult> = {}): CheckResult => ({
  id: result,
  required: true,
  witness: "receiver",
  result,
  control: "fired",
  finding: "Nothing arrived.",
  evidence: [],
  controlFinding: "The page never loaded.",
  controlEvidence: [],
  ...more,
});

const mixed = {
  id: "mixed",
  checks: [
    check("holds"),
    check("holds", { witness: "database" }),
    check("holds", { witness: "system-under-test" }),
    check("broken"),
    check("broken", { offered: false }),
    check("not-exercised", { required: false, control: "silent" }),
    check("observed"),
  ],
};

test("the system's own word is counted apart, and an observation not at all", () => {
  expect(checksLine([mixed])).toBe(
    "3 of 6 checks hold (2 with an outside witness, 1 on the system's own word); 1 broken; " +
      "1 broken but not offered; 1 not exercised; 1 observation, not counted.",
  );
  expect(countCells(mixed)).toEqual(["3/6", "2", "1", "1", "1"]);
});

test("a check that names no witness is not taken to have an outside one", () => {
  const old = { checks: [check("holds", { witness: undefined })] };
  expect(checksLine([old])).toBe("1 of 1 check holds (1 with no witness named).");
  expect(countCells(old)).toEqual(["1/1", "-", "-", "0", "0"]);
});

test("a check whose control stayed silent is listed with that reason", () => {
  expect(unexercisedChecks([mixed]).map(({ why }) => why)).toEqual([
    "Nothing arrived. No control broke the check: The page never loaded.",
  ]);
});

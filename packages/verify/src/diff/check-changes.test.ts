import { expect, test } from "vitest";
import { compareChecks } from "./check-changes.ts";

/** A passing run of a policy with these rules. One that begins with "idle" is not exercised. */
function runOf(...rules) {
  const checks = rules.map((rule, at) => ({
    id: `baseline-rule-${at}`,
    result: rule.startsWith("idle") ? "not-exercised" : "holds",
    finding: `rules[${at}] of the baseline (${rule}) can never apply.`,
  }));
  return [
    { proofs: [{ id: "policy-enforced", verdict: "pass", policy: {}, checks, attempts: [], repeat: 0 }] },
  ];
}

test("a rule's check is lost if the rule stops applying, and not if rules move or go", () => {
  const lost = (...rules) =>
    compareChecks(runOf("idle /a", "/b"), runOf(...rules), {}).lost.flatMap(({ checks }) => checks);
  expect(lost("idle /a", "idle /b")).toEqual(["baseline-rule-1"]);
  expect(lost("/new", "idle /a", "/b")).toEqual([]);
  expect(lost("idle /a")).toEqual([]);
});

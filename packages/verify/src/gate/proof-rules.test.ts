import { expect, test } from "vitest";
import { missingOrNotPassed } from "./proof-rules.ts";

test("a policy is not released on a run that never tried it", () => {
  const proofs = [{ id: "policy-enforced", verdict: "not-run", reason: "The run was stopped." }];
  const refusals = (policyDigest) =>
    missingOrNotPassed({ run: { suite: null }, proofs }, { required: new Map(), policyDigest });
  expect(refusals(`sha256:${"0".repeat(64)}`)).toMatchObject([
    { rule: "not-run", scenario: "policy-enforced" },
  ]);
  expect(refusals(undefined)).toEqual([]);
});

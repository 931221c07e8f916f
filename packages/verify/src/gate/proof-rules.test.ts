import { expect, test } from "vitest";
import { notPassed } from "./proof-rules.ts";

test("a policy is not released on a run that never tried it", () => {
  const proofs = [{ id: "policy-enforced", verdict: "not-run", reason: "The run was stopped.", checks: [] }];
  const refusals = (policyDigest) => notPassed({ subject: { kind: "policy" }, proofs }, [], { policyDigest });
  expect(refusals(`sha256:${"0".repeat(64)}`)).toMatchObject([
    { refusal: { rule: "not-run", scenario: "policy-enforced" } },
  ]);
  expect(refusals(undefined)).toEqual([]);
});

import { type Check, check, notExercised } from "./check.ts";

/** Placeholders for a run without a policy. With one, `policyScenario` derives the real checks from it. */
export const policyEnforced: Check[] = ["allowed-arrives", "forbidden-stays"].map((id) =>
  check(id, "receiver", () => notExercised("No policy was given.")),
);

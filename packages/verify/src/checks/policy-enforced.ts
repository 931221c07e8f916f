import { type Check, notExercised } from "../verdict/check.ts";

/** Without a policy there is no case. `policyScenario` makes these checks, and the others, from one. */
export const policyEnforced: Check[] = ["allowed-arrives", "forbidden-stays"].map((id) => ({
  id,
  judge: () => notExercised("No policy was given."),
}));

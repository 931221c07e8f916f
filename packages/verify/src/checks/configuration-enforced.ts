import { type Check, check, notExercised } from "./check.ts";

/** Placeholders for a run without a file. With one, `configurationScenario` derives the real checks from it. */
export const configurationEnforced: Check[] = ["allowed-arrives", "forbidden-stays"].map((id) =>
  check(id, "receiver", () => notExercised("No file was given.")),
);

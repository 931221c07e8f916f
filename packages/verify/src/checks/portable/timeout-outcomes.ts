import { type Check, check, notExercised } from "../check.ts";

export const portableTimeoutOutcomes: Check[] = [
  check("unwritten", "receiver", () => notExercised("To be written.")),
];

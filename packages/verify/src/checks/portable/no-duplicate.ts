import { type Check, check, notExercised } from "../check.ts";

export const portableNoDuplicate: Check[] = [
  check("unwritten", "receiver", () => notExercised("To be written.")),
];

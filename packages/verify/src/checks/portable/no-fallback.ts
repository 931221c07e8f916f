import { type Check, check, notExercised } from "../check.ts";

export const portableNoFallback: Check[] = [
  check("unwritten", "receiver", () => notExercised("To be written.")),
];

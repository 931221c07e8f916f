import { type Check, check, notExercised } from "../check.ts";

export const portableReleaseOwnOnly: Check[] = [
  check("unwritten", "receiver", () => notExercised("To be written.")),
];

import { type Check, check, notExercised } from "../check.ts";

export const portableStaleEpoch: Check[] = [
  check("unwritten", "receiver", () => notExercised("To be written.")),
];

import { type Check, check, notExercised } from "../check.ts";

export const portableBackground: Check[] = [
  check("unwritten", "receiver", () => notExercised("To be written.")),
];

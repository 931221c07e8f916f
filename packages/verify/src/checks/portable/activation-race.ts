import { type Check, check, notExercised } from "../check.ts";

export const portableActivationRace: Check[] = [
  check("unwritten", "receiver", () => notExercised("To be written.")),
];

import { type Check, check, notExercised } from "../check.ts";

export const portableAdmittedWork: Check[] = [
  check("unwritten", "receiver", () => notExercised("To be written.")),
];

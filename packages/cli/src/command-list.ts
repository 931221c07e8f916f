import type { Command } from "commander";

export interface ListedCommand {
  readonly name: string;
  readonly summary: string;
  /** `define` adds the command's arguments, flags and action. An action sets `process.exitCode` or throws. */
  readonly load: () => Promise<{ define(command: Command): void }>;
}

/** Every command, in the order of the help. Only the one that runs is loaded. */
export const COMMANDS: readonly ListedCommand[] = [
  {
    name: "prove",
    summary: "run scenarios in a real browser and write signed proofs",
    load: () => import("./commands/prove.ts"),
  },
  {
    name: "verify",
    summary: "check a run's files and work its verdicts out again",
    load: () => import("./commands/verify.ts"),
  },
  { name: "keygen", summary: "make a key pair for signing runs", load: () => import("./commands/keygen.ts") },
  {
    name: "serve",
    summary: "start a host: Chromium, its two doors and the HTTP API",
    load: () => import("./commands/serve.ts"),
  },
  {
    name: "slots",
    summary: "list, bind, sign in to and remove persistent slots",
    load: () => import("./commands/slots.ts"),
  },
];

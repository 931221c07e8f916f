import type { Command } from "commander";
import { EXIT } from "../terminal/exit-code.ts";

export interface ListedCommand {
  readonly name: string;
  readonly summary: string;
  /** The one exit code for all its failures, bad usage included. Default: by the kind of failure. */
  readonly failureExit?: number;
  /** `define` adds the command's arguments, flags and action. An action sets `process.exitCode` or throws. */
  readonly load: () => Promise<{ define(command: Command): void }>;
}

/** Every command, in the order of the help. Only the one that runs is loaded. */
export const COMMANDS: readonly ListedCommand[] = [
  {
    name: "run",
    summary: "run a command with a lane of its own",
    failureExit: EXIT.runFailed,
    load: () => import("../commands/run.ts"),
  },
  {
    name: "mcp",
    summary: "serve a lane's tools to an MCP client, over standard input and output",
    load: () => import("../commands/mcp.ts"),
  },
  {
    name: "lanes",
    summary: "list, show, hand off and release lanes",
    load: () => import("../commands/lanes.ts"),
  },
  {
    name: "hosts",
    summary: "list the hosts that share a store",
    load: () => import("../commands/hosts.ts"),
  },
  {
    name: "effects",
    summary: "list, approve, deny and reconcile effects",
    load: () => import("../commands/effects.ts"),
  },
  {
    name: "secrets",
    summary: "keep, list and remove the secrets with which lanes sign in",
    load: () => import("../commands/secrets.ts"),
  },
  {
    name: "grants",
    summary: "decide what agents ask for or were refused, and withdraw grants",
    load: () => import("../commands/grants.ts"),
  },
  {
    name: "learn",
    summary: "watch a person or a script use an application, and write a preset for it",
    load: () => import("../commands/learn.ts"),
  },
  {
    name: "doctor",
    summary: "check the browser, the state folder and keys, and try a lane and a slot",
    load: () => import("../commands/doctor.ts"),
  },
  {
    name: "prove",
    summary: "run scenarios in a real browser and write signed proofs",
    load: () => import("../commands/prove.ts"),
  },
  {
    name: "driver",
    summary: "check a driver for your own agent host, or be laneproof's",
    load: () => import("../commands/driver.ts"),
  },
  {
    name: "verify",
    summary: "check a run's files and work its verdicts out again",
    load: () => import("../commands/verify.ts"),
  },
  {
    name: "gate",
    summary: "decide whether a release may go ahead on a run",
    load: () => import("../commands/gate.ts"),
  },
  {
    name: "diff",
    summary: "show what changed between two runs",
    load: () => import("../commands/diff.ts"),
  },
  {
    name: "report",
    summary: "restore a run's signed reports, write a new HTML page, or compare several runs",
    load: () => import("../commands/report.ts"),
  },
  {
    name: "sign",
    summary: "sign a finished run, or a folder of lane records",
    load: () => import("../commands/sign.ts"),
  },
  {
    name: "merge",
    summary: "join the shards of a run",
    load: () => import("../commands/merge.ts"),
  },
  {
    name: "init",
    summary: "find what a project has to prove, and write its configuration and CI workflow",
    load: () => import("../commands/init.ts"),
  },
  {
    name: "collections",
    summary: "list and purge saved collections of tabs",
    load: () => import("../commands/collections.ts"),
  },
  {
    name: "scoreboard",
    summary: "prove several browser tools, and write a channel-by-target page",
    load: () => import("../commands/scoreboard.ts"),
  },
  {
    name: "keygen",
    summary: "make a key pair for signing runs",
    load: () => import("../commands/keygen.ts"),
  },
  {
    name: "serve",
    summary: "start a host: Chromium, its two doors and the HTTP API",
    load: () => import("../commands/serve.ts"),
  },
  {
    name: "console",
    summary: "print a one-time link to the console, to watch lanes and take over",
    load: () => import("../commands/console.ts"),
  },
  {
    name: "admin",
    summary: "set up administrators, approvers and auditors, and their credentials",
    load: () => import("../commands/admin.ts"),
  },
  {
    name: "policy",
    summary: "check, explain, sign, draft, review and publish policy",
    load: () => import("../commands/policy.ts"),
  },
  {
    name: "actors",
    summary: "pair, rotate and revoke agents",
    load: () => import("../commands/actors.ts"),
  },
  {
    name: "audit",
    summary: "list and verify the audit log",
    load: () => import("../commands/audit.ts"),
  },
  {
    name: "store",
    summary: "go on after a store was emptied, damaged or replaced",
    load: () => import("../commands/store.ts"),
  },
  {
    name: "slots",
    summary: "list, bind, sign in to, import and remove persistent slots",
    load: () => import("../commands/slots.ts"),
  },
];

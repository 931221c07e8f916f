import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { locateBrowsers } from "./find.ts";

type CommandLine = readonly [program: string, ...args: string[]];

/** What installing a browser needs to know of a machine, and do to it. */
export interface Machine {
  readonly root: boolean;
  readonly debian: boolean;
  /** A browser that is there, and whether it can start. */
  browser(): { path: string; starts: boolean } | undefined;
  run(command: CommandLine): "done" | "failed" | "interrupted";
  tell(message: string): void;
}

interface Installer {
  readonly name: string;
  readonly commands: readonly CommandLine[];
}

const COMMAND_TIMEOUT_MS = 600_000;
const VERSION_TIMEOUT_MS = 10_000;
const APT_INSTALL: CommandLine = ["apt-get", "install", "-y", "--no-install-recommends", "chromium"];

/** Gives the Chromium to run, and installs one first if the machine has none. It writes only to standard error. */
export function ensureBrowser(machine: Machine = thisMachine()): string {
  let browser = machine.browser();
  for (const { name, commands } of installersFor(machine)) {
    if (browser) break;
    machine.tell(`No Chromium was found. Installing one with ${name}.`);
    for (const command of commands) {
      // A failure does not end the list: `apt-get update` fails when any one source does.
      if (machine.run(command) === "interrupted") throw missing("Its installation was interrupted", machine);
    }
    browser = machine.browser();
  }
  if (!browser) throw missing("It could not be installed", machine);
  if (browser.starts) return browser.path;
  throw new LaneproofError(
    "BROWSER_FAILED",
    `${browser.path} does not start, most likely for want of system libraries. Run "npx playwright install-deps chromium", or set LANEPROOF_BROWSER to another browser.`,
  );
}

function installersFor({ root, debian }: Machine): Installer[] {
  const playwright = dirname(createRequire(import.meta.url).resolve("playwright-core/package.json"));
  const cli: CommandLine = [process.execPath, join(playwright, "cli.js")];
  // A step of its own, because it needs apt, and the browser may well start without it.
  const libraries: CommandLine[] = root ? [[...cli, "install-deps", "chromium"]] : [];
  const download: Installer = {
    name: "Playwright's download",
    commands: [[...cli, "install", "--no-shell", "chromium"], ...libraries],
  };
  if (!root || !debian) return [download];
  return [{ name: "apt", commands: [["apt-get", "update"], APT_INSTALL] }, download];
}

function missing(reason: string, { root, debian }: Machine): LaneproofError {
  const command = debian
    ? `${root ? "" : "sudo "}apt-get install chromium`
    : "npx playwright install --with-deps chromium";
  return new LaneproofError(
    "BROWSER_FAILED",
    `laneproof needs Chromium. ${reason}: run "${command}", or set LANEPROOF_BROWSER to a Chromium, Chrome or Edge executable.`,
  );
}

function thisMachine(): Machine {
  return {
    root: process.getuid?.() === 0,
    // Not its derivatives: Ubuntu's package of that name only points to a snap.
    debian: existsSync("/etc/os-release") && /^ID=debian$/m.test(readFileSync("/etc/os-release", "utf8")),
    browser() {
      let unloadable: string | undefined;
      for (const path of locateBrowsers()) {
        if (process.platform !== "linux") return { path, starts: true };
        const { status, stderr } = spawnSync(path, ["--version"], {
          stdio: ["ignore", "ignore", "pipe"],
          timeout: VERSION_TIMEOUT_MS,
          killSignal: "SIGKILL",
        });
        // A downloaded browser brings no libraries, and the dynamic loader exits with 127 when one is missing.
        if (status === 127) unloadable ??= path;
        // Ubuntu's chromium-browser is no browser until its snap is installed.
        else if (process.env.LANEPROOF_BROWSER || !/requires the \S+ snap/.test(String(stderr)))
          return { path, starts: true };
      }
      return unloadable === undefined ? undefined : { path: unloadable, starts: false };
    },
    run([program, ...args]) {
      const { status, signal } = spawnSync(program, args, {
        stdio: ["ignore", 2, 2],
        timeout: COMMAND_TIMEOUT_MS,
        env: { ...process.env, DEBIAN_FRONTEND: "noninteractive" },
      });
      if (signal === "SIGINT" || status === 130) return "interrupted";
      return status === 0 ? "done" : "failed";
    },
    tell: (message) => process.stderr.write(`laneproof: ${message}\n`),
  };
}

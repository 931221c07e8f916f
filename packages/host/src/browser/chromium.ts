import { type ChildProcess, spawn } from "node:child_process";
import type { Readable, Writable } from "node:stream";
import { LaneproofError } from "@laneproof/core";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { CdpPipe } from "./pipe.ts";
import { TargetWatch } from "./target-watch.ts";

const START_MS = 60_000;
const STOP_MS = 10_000;

/** What a proof records of a browser. */
export interface BrowserFacts {
  readonly executable: string;
  readonly version: string;
  /** As the browser itself reports it, with whatever a wrapper script added. */
  readonly commandLine: readonly string[];
  readonly sandbox: boolean;
}

export interface Chromium {
  readonly facts: BrowserFacts;
  readonly pid: number;
  readonly pipe: CdpPipe;
  readonly targets: TargetWatch;
  /** The id of the profile's own context, which a slot's lane uses. */
  readonly defaultContextId: string;
  /** Resolves when the process is gone, for whatever reason. */
  readonly exited: Promise<void>;
  close(): Promise<void>;
  kill(): void;
}

/** Starts Chromium on a pipe. It has no debugging port, and it exits by itself if this process dies. */
export async function launchChromium(options: {
  executable: string;
  profileDir: string;
  flags: readonly string[];
  env?: NodeJS.ProcessEnv;
}): Promise<Chromium> {
  const { executable, profileDir, flags, env } = options;
  const child = spawn(
    executable,
    [...flags, `--user-data-dir=${profileDir}`, "--remote-debugging-pipe", "--no-startup-window"],
    {
      env,
      stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
      // In its own process group, Ctrl-C reaches only the host, which then closes the browser cleanly.
      detached: process.platform !== "win32",
      windowsHide: true,
    },
  );
  let stderrTail = "";
  child.stderr?.on("data", (chunk: Buffer) => (stderrTail = (stderrTail + chunk.toString()).slice(-4000)));
  const exited = new Promise<void>((resolve) => {
    child.once("exit", () => resolve());
    child.once("error", (error) => {
      stderrTail = error.message;
      resolve();
    });
  }).then(() => killGroup(child));

  const pipe = new CdpPipe(child.stdio[4] as Readable, child.stdio[3] as Writable);
  const close = async (): Promise<void> => {
    pipe.root.send("Browser.close").catch(alreadyGone);
    if ((await within(STOP_MS, exited)) === "late") killGroup(child);
    await exited;
  };

  const targets = new TargetWatch(pipe);
  const handshake = Promise.all([
    pipe.root.send("Browser.getVersion"),
    pipe.root.send("Browser.getBrowserCommandLine"),
    pipe.root.send("Target.getBrowserContexts"),
    targets.start(),
  ]).catch(alreadyGone);
  const answers = await within(START_MS, Promise.race([handshake, exited]));
  if (!Array.isArray(answers) || child.pid === undefined) {
    await close();
    throw launchFailure(executable, stderrTail);
  }

  const [{ product }, { arguments: commandLine }, { defaultBrowserContextId = "" }] = answers;
  const facts = { executable, version: product, commandLine, sandbox: !commandLine.includes("--no-sandbox") };
  const kill = (): void => killGroup(child);
  return {
    facts,
    pid: child.pid,
    pipe,
    targets,
    defaultContextId: defaultBrowserContextId,
    exited,
    close,
    kill,
  };
}

/** Kills a detached child and all that it started: helpers that outlive a crashed browser would write to its profile. */
export function killGroup(child: ChildProcess): void {
  try {
    if (process.platform === "win32" || child.pid === undefined) child.kill("SIGKILL");
    else process.kill(-child.pid, "SIGKILL");
  } catch {
    // The group is already empty.
  }
}

function launchFailure(executable: string, stderrTail: string): LaneproofError {
  const lines = stderrTail.trim().split("\n");
  const cause = (
    lines.find((line) => /FATAL|error while loading|Missing X server/.test(line)) ??
    lines.at(-1) ??
    ""
  )
    .replace(/^\[[^\]]*\]\s*/, "")
    .slice(0, 300);
  const fix = /sandbox|namespace/i.test(stderrTail)
    ? "Its sandbox cannot run on this machine. Allow user namespaces, or on a CI runner set LANEPROOF_NO_SANDBOX=1."
    : /X server|\$DISPLAY/.test(stderrTail)
      ? 'A window needs a display: run this on a desktop, or under xvfb-run. From an MCP client, set DISPLAY and XAUTHORITY under "env" in its configuration.'
      : "Check that it runs by itself, or set LANEPROOF_BROWSER to another Chromium, Chrome or Edge.";
  return new LaneproofError(
    "BROWSER_FAILED",
    `${executable} did not start${cause === "" ? "" : ` (${cause})`}. ${fix}`,
  );
}

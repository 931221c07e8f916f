import { type ChildProcess, spawn } from "node:child_process";
import { readdir } from "node:fs/promises";
import type { Readable, Writable } from "node:stream";
import { finished } from "node:stream/promises";
import { type BrowserProblem, messageOf, problemWithVersion } from "@laneproof/core";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { killGroup } from "../runtime/processes.ts";
import { outOfReach, packageOf } from "./packaged.ts";
import { CdpError, CdpPipe } from "./pipe.ts";
import { DEVTOOLS_OFF, OTHER_PROFILE, policyIn, problemIn, StartFailure } from "./start-failure.ts";
import { TargetWatch } from "./target-watch.ts";

const START_MS = 60_000;
/** Short enough that the next browser is ready before an MCP client gives up. */
const START_BEFORE_NEXT_MS = 20_000;
const STOP_MS = 10_000;
/** How long a browser that has closed its pipe gets to say why. */
const LAST_WORDS_MS = 2000;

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

interface Launch {
  readonly executable: string;
  readonly profileDir: string;
  readonly flags: readonly string[];
  readonly env?: NodeJS.ProcessEnv;
  /** Whether another browser is tried if this one fails. */
  readonly hasNext?: boolean;
}

interface Started {
  readonly child: ChildProcess;
  readonly exited: Promise<void>;
  /** Resolves if it says that a policy forbids this start. */
  readonly forbidden: Promise<BrowserProblem>;
  /** Why it has ended, or else that it has not answered in `ms`. */
  problem(ms: number): Promise<BrowserProblem>;
}

type Greeting = Pick<Chromium, "facts" | "defaultContextId">;

/**
 * Starts Chromium on a pipe. It has no debugging port, and it exits by itself if this process dies.
 * Throws a `StartFailure`, with nothing left running, if this browser cannot be used.
 */
export async function launchChromium(launch: Launch): Promise<Chromium> {
  const before = await readdir(launch.profileDir);
  const started = startProcess(launch);
  const { child, exited } = started;
  const pipe = new CdpPipe(child.stdio[4] as Readable, child.stdio[3] as Writable);
  const targets = new TargetWatch(pipe);
  const kill = (): void => killGroup(child);
  const close = async (): Promise<void> => {
    pipe.root.send("Browser.close").catch(alreadyGone);
    if ((await within(STOP_MS, exited)) === "late") kill();
    await exited;
  };

  const ms = launch.hasNext ? START_BEFORE_NEXT_MS : START_MS;
  const greeting = greet(pipe, targets, launch, before).catch(() => within(LAST_WORDS_MS, exited));
  const answer = await within(ms, Promise.race([greeting, started.forbidden, exited]));
  if (typeof answer === "object" && "facts" in answer && child.pid !== undefined)
    return { ...answer, pid: child.pid, pipe, targets, exited, close, kill };

  const problem = typeof answer === "object" && "cause" in answer ? answer : await started.problem(ms);
  // One that answers is closed, so that it removes its own temporary files.
  if (answer === problem) {
    pipe.root.send("Browser.close").catch(alreadyGone);
    await within(LAST_WORDS_MS, exited);
  }
  kill();
  await exited;
  throw new StartFailure(launch.executable, problem);
}

/** Whether the browser refused to attach to a page, as it does under a policy that switches DevTools off. */
export function isDevToolsRefusal(error: unknown): boolean {
  return error instanceof CdpError && error.message === "Target.attachToTarget: Not allowed";
}

function startProcess({ executable, profileDir, flags, env }: Launch): Started {
  let child: ChildProcess;
  try {
    child = spawn(
      executable,
      [...flags, `--user-data-dir=${profileDir}`, "--remote-debugging-pipe", "--no-startup-window"],
      {
        env,
        stdio: ["ignore", "ignore", "pipe", "pipe", "pipe"],
        // In its own process group, Ctrl-C reaches only the host, which then closes the browser cleanly.
        detached: process.platform !== "win32",
        // Windows would apply this to the browser's first window.
        windowsHide: flags.includes("--headless"),
      },
    );
  } catch (error) {
    throw new StartFailure(executable, problemIn(messageOf(error), "it could not be run"));
  }
  let output = "";
  let ending: string | undefined;
  const forbidden = new Promise<BrowserProblem>((resolve) => {
    child.stderr?.on("data", (chunk: Buffer) => {
      const text = output + chunk.toString();
      // A crash prints a long stack after its cause.
      output = text.length > 8000 ? `${text.slice(0, 4000)}\n${text.slice(-3999)}` : text;
      const policy = policyIn(text);
      if (policy) resolve(policy);
    });
  });
  const exited = new Promise<string>((resolve) => {
    child.once("exit", (code, signal) => resolve(`it exited with ${signal ?? `code ${code}`}`));
    child.once("error", (error) => resolve(error.message));
  }).then((how) => {
    ending = how;
    killGroup(child);
  });
  const problem = async (ms: number): Promise<BrowserProblem> => {
    if (ending !== undefined && child.stderr)
      await within(LAST_WORDS_MS, finished(child.stderr).catch(alreadyGone));
    return problemIn(output, ending ?? `it gave no answer on its pipe within ${ms / 1000} s`);
  };
  return { child, exited, forbidden, problem };
}

/** Rejects if the pipe closes. `before` is what the profile's folder held before the start. */
async function greet(
  pipe: CdpPipe,
  targets: TargetWatch,
  { executable, profileDir, hasNext }: Launch,
  before: readonly string[],
): Promise<Greeting | BrowserProblem> {
  const unlessLacking = (error: unknown): undefined => {
    if (pipe.root.ended) throw error;
  };
  const asked = Promise.all([
    pipe.root.send("Browser.getBrowserCommandLine"),
    pipe.root.send("Target.getBrowserContexts"),
    targets.start(),
  ]).catch(unlessLacking);
  asked.catch(alreadyGone);
  const { product: version } = await pipe.root.send("Browser.getVersion");
  const tooOld = problemWithVersion(version, true);
  if (tooOld) return tooOld;
  const [line, contexts] = (await asked) ?? [];
  const defaultContextId = contexts?.defaultBrowserContextId ?? "";
  const lacking = problemWithVersion(version, defaultContextId !== "");
  if (lacking) return lacking;

  // By now Chromium has made files in its profile. With a private /tmp, or a UserDataDir policy, they are elsewhere.
  if ((await readdir(profileDir)).every((name) => before.includes(name))) {
    const packaged = packageOf(executable);
    return packaged ? outOfReach(packaged, profileDir) : OTHER_PROFILE;
  }
  // This takes a page, so the last browser is spared it: its first lane finds out.
  if (hasNext && !(await allowsDevTools(pipe))) return DEVTOOLS_OFF;
  const commandLine = line?.arguments ?? [];
  const facts = { executable, version, commandLine, sandbox: !commandLine.includes("--no-sandbox") };
  return { facts, defaultContextId };
}

async function allowsDevTools({ root }: CdpPipe): Promise<boolean> {
  const { browserContextId } = await root.send("Target.createBrowserContext");
  const { targetId } = await root.send("Target.createTarget", { url: "about:blank", browserContextId });
  const refused = await root.attach(targetId).then(() => false, isDevToolsRefusal);
  await root.send("Target.disposeBrowserContext", { browserContextId });
  return !refused;
}

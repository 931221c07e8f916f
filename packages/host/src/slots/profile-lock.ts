import { readFile, readlink, rm } from "node:fs/promises";
import { hostname } from "node:os";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { alreadyGone } from "../runtime/deadline.ts";

/** The browser of an owner that was killed closes its profile by itself, and gets this long to do so. */
const LEAVING_MS = 10_000;
const POLL_MS = 50;

interface ProfileUser {
  readonly mayLeave: boolean;
  readonly advice: string;
}

/** Why a browser may be using the profile, and what to do about it. Nothing if none is. */
export async function doubtAboutProfile(profileDir: string): Promise<string | undefined> {
  return (await userOf(profileDir))?.advice;
}

/** The same, after waiting for a browser that may be exiting. */
export async function untilProfileIsFree(profileDir: string): Promise<string | undefined> {
  const deadline = performance.now() + LEAVING_MS;
  for (;;) {
    const user = await userOf(profileDir);
    if (!user?.mayLeave || performance.now() > deadline) return user?.advice;
    await pause(POLL_MS);
  }
}

/** Reads Chromium's own lock: a symlink to `HOST-PID`, or on Windows a file that cannot be removed while it runs. */
async function userOf(profileDir: string): Promise<ProfileUser | undefined> {
  if (process.platform === "win32") {
    const advice = `A browser has ${profileDir} open. Close it, then try again.`;
    return rm(join(profileDir, "lockfile"), { force: true }).then(alreadyGone, () => ({
      mayLeave: true,
      advice,
    }));
  }
  const link = join(profileDir, "SingletonLock");
  const target = await readlink(link).catch(alreadyGone);
  if (target === undefined) return undefined;
  const [, machine, pid] = /^(.*)-([1-9]\d*)$/.exec(target) ?? [];
  if (machine !== hostname()) {
    const advice = `A browser on another machine (${JSON.stringify(machine ?? target)}) locked its profile. Close that browser, or if it is gone, remove ${link}.`;
    return { mayLeave: false, advice };
  }
  if (!(await mayBeBrowser(Number(pid)))) return undefined;
  const advice = `Process ${pid} locked its profile and is still running. Close that browser, or if it is no browser, remove ${link}.`;
  return { mayLeave: true, advice };
}

async function mayBeBrowser(pid: number): Promise<boolean> {
  try {
    process.kill(pid, 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code !== "ESRCH";
  }
  // On Linux, /proc rules out a zombie, and another program that has reused the process id.
  const commandLine = await readFile(`/proc/${pid}/cmdline`, "utf8").catch(alreadyGone);
  return commandLine?.includes("user-data-dir") ?? true;
}

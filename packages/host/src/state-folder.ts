import { mkdir, readFile, realpath, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { LaneproofError, messageOf } from "@laneproof/core";
import { isLocked, makePrivateFolder, tryLock, writePrivateFile } from "@laneproof/store";

/** How to reach a running host as its operator: the content of `serve.json`. */
export interface HostAddress {
  readonly url: string;
  readonly token: string;
}

/** A state folder that this process has locked. */
export interface StateFolder {
  readonly path: string;
  announce(address: HostAddress): Promise<void>;
  /** Withdraws `serve.json`, so that no new client comes to a host that is stopping. */
  withdraw(): Promise<void>;
  unlock(): void;
}

/** The state folder already has a host. */
export class StateFolderBusy extends LaneproofError {
  constructor(path: string) {
    super(
      "SLOT_BUSY",
      `A host is already running on ${path}. Use it (its address is in serve.json there), or give another --state folder.`,
    );
  }
}

export function defaultStateDir(env: NodeJS.ProcessEnv = process.env): string {
  return resolve(env.LANEPROOF_STATE || join(homedir(), ".laneproof"));
}

export async function lockStateFolder(dir: string): Promise<StateFolder> {
  let path: string;
  let lock: ReturnType<typeof tryLock>;
  try {
    await mkdir(dir, { recursive: true, mode: 0o700 });
    path = await realpath(dir);
    lock = tryLock(join(path, "host.lock"));
  } catch (cause) {
    throw new LaneproofError(
      "INVALID",
      `The state folder ${dir} cannot be used (${messageOf(cause)}). Give --state a folder that you can write to.`,
      { cause },
    );
  }
  if (lock === undefined) throw new StateFolderBusy(path);
  const held = lock;
  const addressFile = join(path, "serve.json");
  const withdraw = (): Promise<void> => rm(addressFile, { force: true });
  await makePrivateFolder(path);
  await withdraw();
  return {
    path,
    announce: ({ url, token }) =>
      writePrivateFile(addressFile, `${JSON.stringify({ url, token }, null, 2)}\n`),
    withdraw,
    unlock: () => held.release(),
  };
}

/** The address of a state folder's host, if it has one. The port that a dead host left there may be anybody's by now. */
export async function readHostAddress(stateDir: string): Promise<HostAddress | undefined> {
  try {
    const { url, token } = JSON.parse(
      await readFile(join(stateDir, "serve.json"), "utf8"),
    ) as Partial<HostAddress>;
    if (!isLocked(join(stateDir, "host.lock"))) return undefined;
    return typeof url === "string" && typeof token === "string" ? { url, token } : undefined;
  } catch {
    return undefined;
  }
}

import { mkdir, realpath, rm } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { LaneproofError, messageOf } from "@laneproof/core";
import { isLocked, makePrivateFolder, readIfThere, tryLock, writePrivateFile } from "@laneproof/store";

/** How to reach a running host as its operator: the content of `serve.json`. */
export interface HostAddress {
  readonly url: string;
  readonly token: string;
}

interface Announcement extends HostAddress {
  readonly stopping?: true;
}

/** A state folder that this process has locked. */
interface StateFolder {
  readonly path: string;
  announce(address: HostAddress): Promise<void>;
  /** Turns new clients away. Those that have lanes may still ask how they ended. */
  announceStop(): Promise<void>;
  /** Removes `serve.json`. Call it before the port is given up. */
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

/** Where a lane's record is filed unless it declares `evidence`. */
export function recordsFolder(stateDir: string): string {
  return join(stateDir, "records");
}

/** The folder, beside a lane's record, of the screenshots that the record names. */
export function screenshotsFolderName(laneId: string): string {
  return `${laneId}-screenshots`;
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
  // Taken only after the old `serve.json` is removed, so that whoever finds it locked never reads a dead host's address.
  const addressLock = tryLock(join(path, "serve.lock"));
  if (addressLock === undefined) {
    held.release();
    throw new StateFolderBusy(path);
  }
  let announced: Announcement | undefined;
  const write = (announcement: Announcement): Promise<void> => {
    announced = announcement;
    return writePrivateFile(addressFile, `${JSON.stringify(announcement, null, 2)}\n`);
  };
  return {
    path,
    announce: ({ url, token }) => write({ url, token }),
    // On a full disk the file can still be removed.
    announceStop: async () => announced && write({ ...announced, stopping: true }).catch(withdraw),
    withdraw,
    unlock: () => {
      addressLock.release();
      held.release();
    },
  };
}

/** The address of a state folder's host, if it has one that takes new clients. */
export async function readHostAddress(stateDir: string): Promise<HostAddress | undefined> {
  const host = await livingHost(stateDir).catch(() => undefined);
  return host && !host.stopping ? { url: host.url, token: host.token } : undefined;
}

/** Whether the port of an address that was read before is still that host's, even if it is stopping. Throws if it cannot tell. */
export async function isHostAlive(stateDir: string, { url, token }: HostAddress): Promise<boolean> {
  const host = await livingHost(stateDir);
  return host?.url === url && host.token === token;
}

/** The lock comes first, since the port that a dead host left in the file may be anybody's by now. */
async function livingHost(stateDir: string): Promise<Announcement | undefined> {
  if (!isLocked(join(stateDir, "serve.lock"))) return undefined;
  const bytes = await readIfThere(join(stateDir, "serve.json"));
  const host = bytes && (JSON.parse(bytes.toString()) as Announcement);
  return typeof host?.url === "string" && typeof host.token === "string" ? host : undefined;
}

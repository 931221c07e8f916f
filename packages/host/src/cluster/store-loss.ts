import { existsSync } from "node:fs";
import { rename } from "node:fs/promises";
import { join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import {
  AuditLog,
  DamagedStore,
  type Device,
  findDevice,
  readAudit,
  StoreHead,
  StoreLost,
} from "@laneproof/store";
import { alreadyGone } from "../runtime/deadline.ts";
import { lockStateFolder } from "../runtime/state-folder.ts";
import { openHostStore, SQLITE_FILE, type StoreOptions } from "./host-store.ts";

interface AcceptedLoss {
  /** What was wrong with the store. */
  readonly problem: string;
  /** New lanes start above it. */
  readonly epoch: number;
  readonly hasPolicy: boolean;
  /** Where a file that SQLite cannot read was moved. */
  readonly movedTo?: string;
}

/** Lets a state folder go on with its store as that is now. Gives nothing if the store is whole. */
export async function acceptStoreLoss(
  stateDir: string,
  options: StoreOptions,
): Promise<AcceptedLoss | undefined> {
  const device = await findDevice(stateDir);
  if (device === undefined)
    throw new LaneproofError("UNAVAILABLE", `No host has run on ${stateDir}. Check --state.`);
  const folder = await lockStateFolder(stateDir);
  try {
    const loss = await lossOf(folder.path, device, options);
    if (loss === undefined) return undefined;
    const { problem } = loss;
    const audit = await AuditLog.open(folder.path, device);
    const epoch = await highestEpochKnown(folder.path, device);
    await audit.append({ kind: "store.loss-accepted", by: "operator", details: { problem, epoch } });
    const open = (): ReturnType<typeof openHostStore> =>
      openHostStore(folder.path, device, options, { epoch });
    let movedTo: string | undefined;
    const { store } = await open().catch(async (error: unknown) => {
      if (!(error instanceof DamagedStore)) throw error;
      movedTo = await moveAside(join(folder.path, SQLITE_FILE), audit.position);
      return open();
    });
    const version = await store.policies.latestVersion().finally(() => store.close());
    return { problem, epoch, hasPolicy: version > 0, movedTo };
  } finally {
    folder.unlock();
  }
}

async function lossOf(
  stateDir: string,
  device: Device,
  options: StoreOptions,
): Promise<StoreLost | undefined> {
  try {
    await (await openHostStore(stateDir, device, options)).store.close();
    return undefined;
  } catch (error) {
    if (error instanceof StoreLost) return error;
    throw error;
  }
}

/** The audit log has it too, for a folder whose `store.head` is gone with the store. */
async function highestEpochKnown(stateDir: string, device: Device): Promise<number> {
  let highest = (await StoreHead.read(stateDir).catch(alreadyGone))?.seen?.epoch ?? 0;
  for await (const { entry } of readAudit(stateDir, device))
    if (entry.kind === "lane.holder") highest = Math.max(highest, Number(entry.details?.epoch ?? 0));
  return highest;
}

/** Nothing is deleted: somebody may yet recover rows from it. */
async function moveAside(path: string, tag: number): Promise<string> {
  const aside = `${path}.damaged-${tag}`;
  for (const suffix of ["-wal", "-shm", ""])
    if (existsSync(`${path}${suffix}`)) await rename(`${path}${suffix}`, `${aside}${suffix}`);
  return aside;
}

import { readdirSync, statfsSync, statSync } from "node:fs";
import { LIMITS } from "./limits.ts";

/** Below this, the next few writes of the store and the audit log fail. */
const FULL_BYTES = 2 ** 19;

/** The space to keep free: `bytes`, or `share` of a small disk. Downloads stop first, to leave room for request bodies. */
const RESERVES = {
  download: { bytes: LIMITS.freeAfterDownloadsBytes, share: 1 / 3 },
  upload: { bytes: LIMITS.freeAfterUploadsBytes, share: 1 / 8 },
} as const;

/** Bytes reserved for writes that the disk does not show yet, by device. Every host of this process shares the disks. */
const promised = new Map<number, number>();

/** How many more bytes of this kind fit on a folder's disk. It is negative once the reserve is in use. */
export function roomFor(kind: keyof typeof RESERVES, folder: string): number {
  const disk = diskOf(folder);
  if (disk === undefined) return Infinity;
  return disk.free - (promised.get(disk.device) ?? 0) - reserveOn(kind, disk.size);
}

/** How far the small downloads that are under way may go into the reserve, together. */
export function slackForDownloads(folder: string): number {
  return reserveOn("download", diskOf(folder)?.size ?? 0) / 16;
}

function reserveOn(kind: keyof typeof RESERVES, size: number): number {
  return Math.min(RESERVES[kind].bytes, size * RESERVES[kind].share);
}

/** Reserves space for a write, if there is enough. Call the returned function once the write is over. */
export function takeRoom(
  kind: keyof typeof RESERVES,
  folder: string,
  bytes: number,
): (() => void) | undefined {
  if (roomFor(kind, folder) < bytes) return undefined;
  const device = diskOf(folder)?.device ?? -1;
  const add = (more: number): void => void promised.set(device, (promised.get(device) ?? 0) + more);
  let held = bytes;
  add(held);
  return () => {
    add(-held);
    held = 0;
  };
}

export function isDiskFull(folder: string): boolean {
  return (diskOf(folder)?.free ?? Infinity) < FULL_BYTES;
}

export function isSameDisk(one: string, other: string): boolean {
  return diskOf(one)?.device === diskOf(other)?.device;
}

/** Nothing if the folder is gone, or its file system gives no size, as some network ones do. */
function diskOf(folder: string): { device: number; size: number; free: number } | undefined {
  try {
    const { bsize, blocks, bavail } = statfsSync(folder);
    return blocks > 0
      ? { device: statSync(folder).dev, size: blocks * bsize, free: bavail * bsize }
      : undefined;
  } catch {
    return undefined;
  }
}

/** Gives no names for a folder that cannot be read. */
export function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch {
    return [];
  }
}

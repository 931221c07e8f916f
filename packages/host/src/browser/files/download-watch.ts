import { statSync, watch } from "node:fs";
import { join } from "node:path";
import { isSameDisk, namesIn, roomFor, slackForDownloads } from "../../runtime/disk-space.ts";

/** Chromium 156 reports a download's progress twice a second, in which time it can write hundreds of megabytes. */
const POLL_MS = 10;

/** The polling interval when the system has no file watches left. */
const LIST_MS = 250;

/** Chromium 156 writes a download under its id, and adds this until it is whole. */
export const PARTIAL = ".crdownload";
const BROWSER_NAME = /^([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})(?:\.crdownload)?$/;

/** A download that the browser is writing. */
interface GrowingFile {
  readonly guid: string;
  readonly folder: string;
  /** Whether it has been cancelled, so that its space is about to be free. */
  isRefused(): boolean;
  refuseForRoom(): void;
}

interface Size {
  readonly file: GrowingFile;
  readonly bytes: number;
}

/** Shared by every lane in this process, because they share the disks. */
const growing = new Set<GrowingFile>();
const beganWithRoom = new WeakSet<GrowingFile>();
let timer: NodeJS.Timeout | undefined;

/** Cancels a download that grows into the disk's reserved space. Returns the function that stops watching. */
export function watchGrowth(file: GrowingFile): () => void {
  if (roomForDownload(file.folder, 0, file.guid) >= 0) beganWithRoom.add(file);
  growing.add(file);
  timer ??= setInterval(cancelForRoom, POLL_MS).unref();
  return () => {
    growing.delete(file);
    if (growing.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

/** What the browser has written of a download, if anything. */
export function onDisk(folder: string, guid: string): { bytes: number; whole: boolean } | undefined {
  for (const name of [`${guid}${PARTIAL}`, guid]) {
    try {
      return { bytes: statSync(join(folder, name)).size, whole: name === guid };
    } catch {
      // It has the other name, or none.
    }
  }
  return undefined;
}

/** Calls `changed` when the browser writes, renames or removes a download. Returns the function that stops watching. */
export function watchFolder(folder: string, changed: (guid: string) => void): () => void {
  const note = (name: string | null): void => {
    const guid = BROWSER_NAME.exec(name ?? "")?.[1];
    if (guid !== undefined) changed(guid);
  };
  try {
    const watcher = watch(folder, { persistent: false }, (_event, name) => note(name));
    watcher.on("error", () => watcher.close());
    return () => watcher.close();
  } catch {
    const listing = setInterval(() => namesIn(folder).forEach(note), LIST_MS).unref();
    return () => clearInterval(listing);
  }
}

/** The free space available to a download of `bytes`, counting that of larger ones, which would be cancelled first. */
export function roomForDownload(folder: string, bytes: number, guid: string): number {
  const sizes = sizesOn(folder);
  const slack = slackForDownloads(folder);
  if (bytes <= slack && [...spared(sizes, slack)].some((file) => file.guid === guid)) return bytes;
  const yielding = sizes.filter(
    (one) => one.file.guid !== guid && (one.file.isRefused() || one.bytes > bytes),
  );
  return yielding.reduce((room, one) => room + one.bytes, roomFor("download", folder));
}

/** Cancels the largest first, so that another lane's small download outlives the one that filled the disk. */
function cancelForRoom(): void {
  for (const folder of new Set([...growing].map((file) => file.folder))) {
    if (roomFor("download", folder) >= 0) continue;
    const sizes = sizesOn(folder);
    // Read again after the sizes, in case a refused file has gone meanwhile.
    let room = roomFor("download", folder);
    for (const { file, bytes } of sizes) if (file.isRefused()) room += bytes;
    const small = spared(sizes, slackForDownloads(folder));
    for (const { file, bytes } of sizes.toSorted((a, b) => b.bytes - a.bytes)) {
      if (room >= 0 || file.isRefused() || small.has(file)) continue;
      file.refuseForRoom();
      room += bytes;
    }
  }
}

/** The smallest downloads, which are never cancelled: the browser can fill the disk before it reports the file at fault. */
function spared(sizes: readonly Size[], slack: number): Set<GrowingFile> {
  let total = 0;
  const smallest = sizes
    .filter(({ file }) => beganWithRoom.has(file))
    .toSorted((a, b) => a.bytes - b.bytes)
    .filter(({ bytes }) => (total += bytes) <= slack);
  return new Set(smallest.map(({ file }) => file));
}

function sizesOn(folder: string): Size[] {
  return [...growing]
    .filter((file) => file.folder === folder || isSameDisk(file.folder, folder))
    .map((file) => ({ file, bytes: onDisk(file.folder, file.guid)?.bytes ?? 0 }));
}

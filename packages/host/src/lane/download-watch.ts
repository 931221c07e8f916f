import { isSameDisk, roomFor } from "../disk-space.ts";

/** Chromium 156 tells of a download's progress twice a second, in which time it can write hundreds of megabytes. */
const LOOK_MS = 10;

/** A download that the browser is writing. */
export interface GrowingFile {
  readonly guid: string;
  readonly folder: string;
  bytesOnDisk(): number;
  /** Whether it has been cancelled, so that its space is about to be free. */
  isRefused(): boolean;
  refuseForRoom(): void;
}

/** Of every lane in this process, because they share the disks. */
const growing = new Set<GrowingFile>();
let timer: NodeJS.Timeout | undefined;

/** Keeps a download out of its disk's reserve, until the function that it gives is called. */
export function watchGrowth(file: GrowingFile): () => void {
  growing.add(file);
  timer ??= setInterval(look, LOOK_MS).unref();
  return () => {
    growing.delete(file);
    if (growing.size > 0) return;
    clearInterval(timer);
    timer = undefined;
  };
}

/** The room that a download of `bytes` can count on. Larger ones that are under way give theirs up first. */
export function roomForDownload(folder: string, bytes: number, guid: string): number {
  const yielding = sizesOn(folder).filter(
    (one) => one.file.guid !== guid && (one.file.isRefused() || one.bytes > bytes),
  );
  return yielding.reduce((room, one) => room + one.bytes, roomFor("download", folder));
}

/** The largest go first, so that a neighbour's small download outlives the one that filled the disk. */
function look(): void {
  for (const folder of new Set([...growing].map((file) => file.folder))) {
    if (roomFor("download", folder) >= 0) continue;
    const sizes = sizesOn(folder);
    // Read again after the sizes, in case a refused file has gone meanwhile.
    let room = roomFor("download", folder);
    for (const { file, bytes } of sizes) if (file.isRefused()) room += bytes;
    for (const { file, bytes } of sizes.toSorted((a, b) => b.bytes - a.bytes)) {
      if (room >= 0 || file.isRefused()) continue;
      file.refuseForRoom();
      room += bytes;
    }
  }
}

function sizesOn(folder: string): { file: GrowingFile; bytes: number }[] {
  return [...growing]
    .filter((file) => file.folder === folder || isSameDisk(file.folder, folder))
    .map((file) => ({ file, bytes: file.bytesOnDisk() }));
}

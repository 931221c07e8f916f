export type { LaneStore, StoredLane } from "./lanes.ts";
export { type Lock, tryLock } from "./lock.ts";
export { makePrivateFolder, writePrivateFile } from "./private-files.ts";
export { openStore, type Store } from "./store.ts";

export { CollectionFile } from "./collection-file.ts";
export type { EffectStore } from "./effects.ts";
export type { LaneStore, StoredLane } from "./lanes.ts";
export { type Lock, tryLock } from "./lock.ts";
export { makePrivateFolder, writePrivateFile } from "./private-files.ts";
export { secretKeyAt } from "./secret-key.ts";
export { openStore, type Store } from "./store.ts";

export { startReceiver, type Receiver } from "./receiver.ts";
export type { Hold, HeldRequest, HoldStage } from "./holds.ts";
export type { Entry, EntryFilter, EntryKind, EntryOf, RequestFilter, WaitOptions } from "./entries.ts";
export type { Listener } from "./listener.ts";
export type { Site, SiteOptions } from "./site.ts";
export type { Handler } from "./routes.ts";
export type { SocketHandler, SocketPeer } from "./websockets.ts";
export { serveRecords, type Records, type RecordsOptions, type RecordState } from "./records/records-site.ts";

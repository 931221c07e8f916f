export { startReceiver, type Receiver } from "./receiver.ts";
export type { Hold, HeldRequest, HoldStage } from "./site/holds.ts";
export type {
  Entry,
  EntryFilter,
  EntryKind,
  EntryOf,
  RequestFilter,
  WaitOptions,
} from "./journal/entries.ts";
export type { Listener } from "./network/listener.ts";
export type { Site, SiteOptions } from "./site/site.ts";
export type { Handler } from "./site/routes.ts";
export type { SocketHandler, SocketPeer } from "./site/websockets.ts";
export { serveRecords, type Records, type RecordsOptions, type RecordState } from "./records/records-site.ts";

export {
  type ActionDecided,
  type ActionPreview,
  type Declaration,
  type Effect,
  type ErrorCode,
  type Grant,
  type Granting,
  type GrantPreview,
  LaneproofError,
  type LaneRecord,
  type Lease,
  type NamedRefusal,
  type OpenedLane,
  type Readiness,
  type ReadyState,
  type ToolResult,
} from "@laneproof/core";
export type { HostClientOptions } from "./client/call-host.ts";
export { HostClient } from "./client/host-client.ts";
export type { PolicySource } from "./policy/governance.ts";
export type { Retention } from "./retention/settings.ts";
export { startHost } from "./host.ts";
export type { Host, HostOptions } from "./host-options.ts";

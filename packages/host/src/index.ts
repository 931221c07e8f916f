export { agentEnvironment } from "./agent-environment.ts";
export { findBrowser, locateBrowser } from "./browser/find.ts";
export { browserFlags, sandboxWanted } from "./browser/flags.ts";
export { ensureBrowser } from "./browser/install.ts";
export { trialBrowser } from "./browser/trial.ts";
export { within } from "./deadline.ts";
export { fingerprints, hostWideVariables } from "./host-facts.ts";
export { openTracing, type Tracing } from "./tracing.ts";
export { callHost, HostClient, HostUnreachable } from "./client.ts";
export type { Host, HostOptions } from "./host.ts";
export type { LedgerCalls } from "./effects/stopped-ledger.ts";
export type { LearningLane } from "./learning/learning-lane.ts";
export {
  acceptStoreLoss,
  foundAdministration,
  openLearningLane,
  signIn,
  startHost,
  withStoppedLedger,
} from "./on-demand.ts";
export { Uploads } from "./lane/uploads.ts";
export { isOwnUser } from "./local-peer.ts";
export { parseProxySettings } from "./network-door/upstream-proxy.ts";
export { addedRoots, parseCertificates } from "./network-door/certificates.ts";
export { PolicyClient } from "./policy/client.ts";
export { digestOf, newToken, plainCode } from "./token.ts";
export { bindSlot, listSlots, removeSlot } from "./slots/operate.ts";
export {
  defaultStateDir,
  type HostAddress,
  isHostAlive,
  readHostAddress,
  recordsFolder,
  StateFolderBusy,
} from "./state-folder.ts";
export { eachLine, looseMessage, type McpMessage, readMcpClient } from "./tools/mcp-messages.ts";
export { serveMcp } from "./tools/mcp.ts";

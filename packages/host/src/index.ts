export { fingerprints, hostWideVariables } from "./api/host-facts.ts";
export * from "./api/mcp-messages.ts";
export { contentOf, type McpResult, refusalOf } from "./api/mcp-results.ts";
export * from "./api/mcp.ts";
export * from "./api/relayed-tools.ts";
export type { LedgerCalls } from "./api/stopped-ledger.ts";
export { isInside, Uploads } from "./browser/files/uploads.ts";
export { findBrowser } from "./browser/find.ts";
export { browserFlags, sandboxWanted } from "./browser/flags.ts";
export { ensureBrowser } from "./browser/install.ts";
export { linkStateFolder } from "./browser/packaged.ts";
export { settleBrowser, trialBrowser } from "./browser/trial.ts";
export { agentEnvironment } from "./client/agent-environment.ts";
export { callHost, HostUnreachable } from "./client/call-host.ts";
export { HostClient } from "./client/host-client.ts";
export { PolicyClient } from "./client/policy-client.ts";
export type { Host, HostOptions } from "./host-options.ts";
export type { LearningLane } from "./learning/learning-lane.ts";
export { addedRoots, certificatesIn, parseCertificates } from "./http/certificates.ts";
export {
  parseAccepted,
  parseClientCertificate,
  parseHttpsOrigin,
} from "./network-door/tls/origin-certificates.ts";
export { trustStoresOf } from "./network-door/tls/system-roots.ts";
export type { Certificates } from "./network-door/tls/context.ts";
export { parseProxySettings } from "./network-door/connection/upstream-proxy.ts";
export {
  acceptStoreLoss,
  foundAdministration,
  openLearningLane,
  signIn,
  startHost,
  withStoppedLedger,
} from "./on-demand.ts";
export { within } from "./runtime/deadline.ts";
export { isOwnUser } from "./runtime/local-peer.ts";
export { isRunning, killGroup, signalChild } from "./runtime/processes.ts";
export {
  defaultStateDir,
  type HostAddress,
  isHostAlive,
  readHostAddress,
  recordsFolder,
  StateFolderBusy,
} from "./runtime/state-folder.ts";
export { digestOf, newToken, plainCode } from "./runtime/token.ts";
export { openTracing, type Tracing } from "./runtime/tracing.ts";
export * from "./secrets/operate.ts";
export { importLogins } from "./slots/import-logins.ts";
export * from "./slots/operate.ts";
export { MOST_MCP_WAIT_MS } from "./tools/tool.ts";

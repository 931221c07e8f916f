export { agentEnvironment } from "./agent-environment.ts";
export { findBrowser, locateBrowser } from "./browser/find.ts";
export { browserFlags, sandboxWanted } from "./browser/flags.ts";
export { ensureBrowser } from "./browser/install.ts";
export { trialBrowser } from "./browser/trial.ts";
export { within } from "./deadline.ts";
export { fingerprints } from "./host-facts.ts";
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
export { parseCertificates } from "./network-door/certificates.ts";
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
export { serveMcp } from "./tools/mcp.ts";

export { findBrowser, locateBrowser } from "./browser/find.ts";
export { browserFlags, sandboxWanted } from "./browser/flags.ts";
export { ensureBrowser } from "./browser/install.ts";
export { openTracing, type Tracing } from "./tracing.ts";
export { HostClient, HostUnreachable } from "./client.ts";
export { type Host, type HostOptions, startHost } from "./host.ts";
export { parseCertificates } from "./network-door/index.ts";
export { defaultStateDir, type HostAddress, readHostAddress, StateFolderBusy } from "./state-folder.ts";

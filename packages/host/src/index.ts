export { findBrowser, locateBrowser } from "./browser/find.ts";
export { browserFlags, sandboxWanted } from "./browser/flags.ts";
export { ensureBrowser } from "./browser/install.ts";
export { openTracing, type Tracing } from "./tracing.ts";

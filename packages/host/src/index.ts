export { findBrowser, locateBrowser } from "./browser/find.ts";
export { browserFlags, sandboxWanted } from "./browser/flags.ts";
export { openTracing, type Tracing } from "./tracing.ts";

import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type BrowserFacts, launchChromium } from "./chromium.ts";
import { findBrowser } from "./find.ts";
import { browserFlags } from "./flags.ts";

/** Starts and stops the browser that a host would use. It throws what the host would. */
export async function trialBrowser(): Promise<BrowserFacts> {
  const executable = findBrowser();
  const profileDir = await mkdtemp(join(tmpdir(), "laneproof-trial-"));
  try {
    const flags = [...browserFlags(), "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"];
    const chromium = await launchChromium({ executable, profileDir, flags });
    await chromium.close();
    return chromium.facts;
  } finally {
    await rm(profileDir, { recursive: true, force: true, maxRetries: 10 });
  }
}

import { join } from "node:path";
import { makePrivateFolder, writePrivateFile } from "@laneproof/store";
import { type Chromium, launchChromium } from "./chromium.ts";
import { browserFlags, guardFlags } from "./flags.ts";
import { UNPROMPTED_LINKS, withoutOpeners } from "./outside-programs.ts";
import { policyFiles } from "./policy-files.ts";
import { Watchdog } from "./watchdog.ts";

/** How this host starts a Chromium. */
export interface BrowserSettings {
  readonly executable: string;
  readonly headed: boolean;
  readonly spkiHash: string;
}

export interface GuardedBrowser extends Chromium {
  readonly watchdog: Watchdog;
}

interface Profile {
  readonly profileDir: string;
  /** The door of the lane that uses the profile itself. Without one, only contexts with doors of their own reach anything. */
  readonly proxyServer?: string | undefined;
  readonly preferences?: object;
  readonly flags?: readonly string[];
}

/** Starts a Chromium that has no way out but network doors. It replaces the profile's preferences. */
export async function launchGuarded(
  { executable, headed, spkiHash }: BrowserSettings,
  { profileDir, proxyServer, preferences, flags = [] }: Profile,
): Promise<GuardedBrowser> {
  await makePrivateFolder(join(profileDir, "Default"));
  await writePrivateFile(
    join(profileDir, "Default", "Preferences"),
    JSON.stringify({ ...preferences, policy: { url_blocklist: UNPROMPTED_LINKS } }),
  );
  const files = await policyFiles();
  const chromium = await launchChromium({
    executable,
    profileDir,
    flags: [...browserFlags({ headed }), ...guardFlags({ spkiHash, proxyServer }), ...flags],
    env: await withoutOpeners(join(profileDir, "no-openers")),
  });
  return { ...chromium, watchdog: new Watchdog(chromium, files, proxyServer) };
}

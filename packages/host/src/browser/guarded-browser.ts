import { realpath } from "node:fs/promises";
import { join } from "node:path";
import { makePrivateFolder, writePrivateFile } from "@laneproof/store";
import type { BrowserChoice } from "./choice.ts";
import { type Chromium, launchChromium } from "./chromium.ts";
import { browserFlags, guardFlags } from "./flags.ts";
import { UNPROMPTED_LINKS, withoutOpeners } from "./outside-programs.ts";
import { packageOf, problemWithFolder } from "./packaged.ts";
import { policyFiles } from "./policy-files.ts";
import { StartFailure } from "./start-failure.ts";
import { Watchdog } from "./watchdog.ts";

/** How this host starts a Chromium. */
export interface BrowserSettings {
  readonly choice: BrowserChoice;
  readonly headed: boolean;
  readonly spkiHash: string;
}

export interface GuardedBrowser extends Chromium {
  readonly watchdog: Watchdog;
}

interface Program extends Omit<BrowserSettings, "choice"> {
  readonly executable: string;
  readonly hasNext?: boolean;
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
  { executable, hasNext = false, headed, spkiHash }: Program,
  { profileDir, proxyServer, preferences, flags = [] }: Profile,
): Promise<GuardedBrowser> {
  const problem = problemWithFolder(executable, profileDir);
  if (problem) throw new StartFailure(executable, problem);
  await makePrivateFolder(join(profileDir, "Default"));
  await writePrivateFile(
    join(profileDir, "Default", "Preferences"),
    JSON.stringify({ ...preferences, policy: { url_blocklist: UNPROMPTED_LINKS } }),
  );
  const files = await policyFiles();
  // A snap or a Flatpak needs D-Bus to start, and brings its own PATH.
  const canOpenLinks = process.platform !== "linux" || packageOf(executable) !== undefined;
  const chromium = await launchChromium({
    executable,
    hasNext,
    profileDir: await realpath(profileDir),
    flags: [...browserFlags({ headed }), ...guardFlags({ spkiHash, proxyServer }), ...flags],
    env: canOpenLinks ? process.env : await withoutOpeners(join(profileDir, "no-openers")),
  });
  return { ...chromium, watchdog: new Watchdog(chromium, files, proxyServer, canOpenLinks) };
}

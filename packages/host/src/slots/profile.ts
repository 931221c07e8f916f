import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { makePrivateFolder, writePrivateFile } from "@laneproof/store";
import { type Chromium, launchChromium } from "../browser/chromium.ts";
import { browserFlags, guardFlags } from "../browser/flags.ts";
import type { BrowserSettings } from "../browser/shared-browser.ts";
import { commitLocalStorage } from "./local-storage.ts";

/**
 * What a profile keeps from one owner to the next: the places where sites keep logins and data. All else goes,
 * and with it tabs, service workers, caches, permissions, and whatever a later Chromium may add to those.
 */
const KEPT_AT_TOP = /^(Default|Local State)$/;
const KEPT_IN_PROFILE = /^(Cookies(-\w+)?|Network|Local Storage|IndexedDB|WebStorage|File System)$/;

const PREFERENCES = {
  // "Continue where you left off" is what makes Chromium keep session cookies. It finds no tabs to continue with.
  session: { restore_on_startup: 1 },
  credentials_enable_service: false,
  autofill: { profile_enabled: false, credit_card_enabled: false },
  signin: { allowed: false, allowed_on_next_startup: false },
  search: { suggest_enabled: false },
  safebrowsing: { enabled: false },
};

/** Starts a slot's own Chromium behind `proxyServer`. The caller must hold the slot. */
export async function launchProfile(
  { executable, headed, spkiHash }: BrowserSettings,
  profileDir: string,
  proxyServer: string,
): Promise<Chromium> {
  await sweep(profileDir);
  const flags = [...browserFlags({ headed }), ...guardFlags({ spkiHash, proxyServer })];
  const chromium = await launchChromium({ executable, profileDir, flags });
  return { ...chromium, close: () => commitLocalStorage(chromium).then(() => chromium.close()) };
}

/** Done before a start, not after an end, so that it also follows an owner that was killed. */
async function sweep(profileDir: string): Promise<void> {
  const profile = join(profileDir, "Default");
  const buckets = join(profile, "WebStorage");
  await makePrivateFolder(buckets);
  await keepOnly(profileDir, KEPT_AT_TOP);
  await keepOnly(profile, KEPT_IN_PROFILE);
  for (const bucket of await readdir(buckets, { withFileTypes: true }))
    if (bucket.isDirectory()) await keepOnly(join(buckets, bucket.name), /^(IndexedDB|FileSystem)$/);
  await writePrivateFile(join(profile, "Preferences"), JSON.stringify(PREFERENCES));
}

async function keepOnly(folder: string, kept: RegExp): Promise<void> {
  const rest = (await readdir(folder)).filter((name) => !kept.test(name));
  await Promise.all(
    rest.map((name) => rm(join(folder, name), { recursive: true, force: true, maxRetries: 3 })),
  );
}

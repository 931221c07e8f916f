import { readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { makePrivateFolder } from "@laneproof/store";
import { type BrowserSettings, type GuardedBrowser, launchGuarded } from "../browser/guarded-browser.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { commitLocalStorage } from "./local-storage.ts";
import { browserFor, noteBrowser } from "./slot-browser.ts";
import type { SlotFolder } from "./slot-folder.ts";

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

/** Without it Chromium writes localStorage 5 s after a change at the soonest, and then at most once a minute. */
const FLAGS = ["--enable-aggressive-domstorage-flushing"];

/** Starts a slot's own Chromium behind `proxyServer`, or with no way out at all. The caller must hold the slot. */
export async function launchProfile(
  settings: BrowserSettings,
  folder: SlotFolder,
  proxyServer: string | undefined,
): Promise<GuardedBrowser> {
  const { profileDir } = folder;
  const executable = await browserFor(folder, settings.choice);
  await sweep(profileDir);
  const chromium = await launchGuarded(
    { ...settings, executable },
    {
      profileDir,
      proxyServer,
      preferences: PREFERENCES,
      flags: FLAGS,
    },
  );
  const close = async (): Promise<void> => {
    await commitLocalStorage(chromium);
    await chromium.close();
    await sweep(profileDir).catch(alreadyGone);
  };
  await noteBrowser(folder, chromium.facts).catch(async (error: unknown) => {
    await chromium.close();
    throw error;
  });
  return { ...chromium, close };
}

/** Deletes all but logins and site data: after exit, so no URL stays in a history or cache, and before launch, after a kill. */
async function sweep(profileDir: string): Promise<void> {
  const profile = join(profileDir, "Default");
  const buckets = join(profile, "WebStorage");
  await makePrivateFolder(buckets);
  await keepOnly(profileDir, KEPT_AT_TOP);
  await keepOnly(profile, KEPT_IN_PROFILE);
  for (const bucket of await readdir(buckets, { withFileTypes: true }))
    if (bucket.isDirectory()) await keepOnly(join(buckets, bucket.name), /^(IndexedDB|FileSystem)$/);
}

async function keepOnly(folder: string, kept: RegExp): Promise<void> {
  const rest = (await readdir(folder)).filter((name) => !kept.test(name));
  await Promise.all(
    rest.map((name) => rm(join(folder, name), { recursive: true, force: true, maxRetries: 3 })),
  );
}

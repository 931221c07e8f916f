import { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { Downloads } from "../browser/files/downloads.ts";
import type { BrowserSettings } from "../browser/guarded-browser.ts";
import { signOutOfNoted } from "./admissions.ts";
import { launchProfile } from "./profile.ts";
import type { SlotFolder } from "./slot-folder.ts";

/** Does `work` in a slot's browser, with no window and no network. The caller must hold the slot. */
export async function withOfflineBrowser<Result>(
  folder: SlotFolder,
  settings: BrowserSettings,
  work: (browser: LaneBrowser) => Promise<Result>,
): Promise<Result> {
  const chromium = await launchProfile({ ...settings, headed: false }, folder, undefined);
  try {
    const downloads = Downloads.none(folder.downloadsDir);
    const browser = await LaneBrowser.open({ chromium, door: undefined, downloads, home: "profile" });
    await signOutOfNoted(folder, browser);
    return await work(browser);
  } finally {
    await chromium.close();
  }
}

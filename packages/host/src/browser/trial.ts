import { mkdtemp, rm } from "node:fs/promises";
import { join } from "node:path";
import { LaneproofError, messageOf } from "@laneproof/core";
import { BrowserChoice } from "./choice.ts";
import { type BrowserFacts, launchChromium } from "./chromium.ts";
import { findBrowser, findBrowsers } from "./find.ts";
import { browserFlags } from "./flags.ts";
import { ensureBrowser } from "./install.ts";
import { packageOf, problemWithFolder, temporaryFolderFor } from "./packaged.ts";
import { StartFailure } from "./start-failure.ts";

export interface Trial extends BrowserFacts {
  /** Which browsers were passed over, and why. */
  readonly notice: string | undefined;
}

/** Starts and stops, on a profile of its own, the browser that a host on `stateDir` would use. It throws what the host would. */
export async function trialBrowser(stateDir?: string, choice = new BrowserChoice()): Promise<Trial> {
  const { facts } = await choice.start(async (executable, hasNext) => {
    const problem = stateDir === undefined ? undefined : problemWithFolder(executable, stateDir);
    if (problem) throw new StartFailure(executable, problem);
    const profileDir = await mkdtemp(join(temporaryFolderFor(executable), "laneproof-trial-")).catch(
      noFolder,
    );
    try {
      const flags = [...browserFlags(), "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND"];
      const chromium = await launchChromium({ executable, profileDir, flags, hasNext });
      await chromium.close();
      return chromium;
    } finally {
      await rm(profileDir, { recursive: true, force: true, maxRetries: 10 });
    }
  });
  return { ...facts, notice: choice.notice };
}

/**
 * For a command whose processes must all run one browser. It installs one if there is none. Among several, it names the
 * first that starts in this process's LANEPROOF_BROWSER. For a snap or a Flatpak, it sets TMPDIR to a folder that both see.
 */
export async function settleBrowser(): Promise<void> {
  ensureBrowser();
  const trial = findBrowsers().length > 1 ? await trialBrowser() : undefined;
  if (trial?.notice !== undefined) {
    process.stderr.write(`laneproof: ${trial.notice}\n`);
    process.env.LANEPROOF_BROWSER = trial.executable;
  }
  if (packageOf(findBrowser())) process.env.TMPDIR = temporaryFolderFor(findBrowser());
}

function noFolder(cause: unknown): never {
  const message = `Cannot make a temporary folder (${messageOf(cause)}). Set TMPDIR to a folder that you can write to.`;
  throw new LaneproofError("INVALID", message, { cause });
}

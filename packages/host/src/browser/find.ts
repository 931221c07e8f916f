import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { namesIn } from "../runtime/disk-space.ts";
import {
  commandPlaces,
  flatpakPlaces,
  namedPlaces,
  playwrightCache,
  usualPlaces,
  type Whereabouts,
} from "./places.ts";

const CACHED_APPS = [
  "chrome",
  "chrome.exe",
  "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
  "Chromium.app/Contents/MacOS/Chromium",
];

/** The browsers to try, in order: only `LANEPROOF_BROWSER`, or else PATH, the usual places, Playwright's cache and Flatpaks. */
export function locateBrowsers(env: NodeJS.ProcessEnv = process.env): string[] {
  const where = { platform: process.platform, env, home: homedir() };
  if (env.LANEPROOF_BROWSER) return [namedBrowser(env.LANEPROOF_BROWSER, where)];
  const commands = commandPlaces(where).filter(isProgram);
  // Chrome's and Edge's commands are scripts beside the programs that they start.
  const folders = new Set(commands.map((path) => dirname(realpathSync(path))));
  const usual = usualPlaces(where).filter((path) => !folders.has(dirname(path)) && isProgram(path));
  const installed = [...commands, ...usual];
  const found = [
    ...installed.filter((path) => !isUnpacked(path)),
    ...installed.filter(isUnpacked),
    ...[...downloaded(playwrightCache(where)), ...flatpakPlaces(where)].filter(isProgram),
  ];
  const real = found.map((path) => realpathSync(path));
  return found.filter((_, index) => real.indexOf(real[index] ?? "") === index);
}

export function findBrowsers(env: NodeJS.ProcessEnv = process.env): [string, ...string[]] {
  const [first, ...rest] = locateBrowsers(env);
  if (first !== undefined) return [first, ...rest];
  throw new LaneproofError(
    "BROWSER_FAILED",
    'No Chromium was found. Run "npx playwright install --with-deps chromium", or set LANEPROOF_BROWSER to a Chromium, Chrome or Edge executable.',
  );
}

/** The first browser that a host would try. After `settleBrowser`, it is one that starts. */
export function findBrowser(env: NodeJS.ProcessEnv = process.env): string {
  return findBrowsers(env)[0];
}

function namedBrowser(name: string, where: Whereabouts): string {
  const found = namedPlaces(name, where).find(isProgram);
  // A batch file cannot pass on the pipe to the browser.
  const batch = where.platform === "win32" && /\.(cmd|bat)$/i.test(found ?? "");
  if (found !== undefined && !batch) return found;
  throw new LaneproofError(
    "INVALID",
    `LANEPROOF_BROWSER is ${JSON.stringify(name)}, which is ${batch ? "a batch file" : "not a program"}. Set it to a Chromium, Chrome or Edge executable, or unset it.`,
  );
}

function downloaded(cache: string): string[] {
  return namesIn(cache)
    .filter((name) => /^chromium-\d+$/.test(name))
    .toSorted((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .flatMap((build) => namesIn(join(cache, build)).map((platform) => join(cache, build, platform)))
    .flatMap((folder) => CACHED_APPS.map((app) => join(folder, app)));
}

/**
 * Whether it is a Linux build from a zip file. That has no setuid helper and no AppArmor profile, so on Ubuntu 23.10
 * and later its sandbox cannot run. GitHub's ubuntu-24.04 image links `chromium` to one, beside an installed Chrome.
 */
export function isUnpacked(path: string): boolean {
  return basename(dirname(realpathSync(path))).startsWith("chrome-linux");
}

function isProgram(path: string): boolean {
  try {
    accessSync(path, constants.X_OK);
    return statSync(path).isFile();
  } catch {
    return false;
  }
}

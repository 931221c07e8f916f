import { accessSync, constants, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, delimiter, dirname, join, resolve } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { namesIn } from "../runtime/disk-space.ts";

const COMMANDS = [
  "chromium",
  "google-chrome-stable",
  "google-chrome",
  "chromium-browser",
  "chrome",
  "microsoft-edge",
  "msedge",
];
const MAC_APPS = ["Google Chrome", "Chromium", "Microsoft Edge"];
const WINDOWS_APPS = [
  "Google/Chrome/Application/chrome.exe",
  "Chromium/Application/chrome.exe",
  "Microsoft/Edge/Application/msedge.exe",
];
const LINUX_APPS = ["/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge"];
const CACHED_APPS = [
  "chrome",
  "chrome.exe",
  "Google Chrome for Testing.app/Contents/MacOS/Google Chrome for Testing",
  "Chromium.app/Contents/MacOS/Chromium",
];

/** The Chromium to run: `LANEPROOF_BROWSER`, then PATH, the usual Chrome and Edge places, and Playwright's cache. */
export function locateBrowser(env: NodeJS.ProcessEnv = process.env): string | undefined {
  const chosen = env.LANEPROOF_BROWSER;
  if (chosen === undefined || chosen === "") {
    const found = [...COMMANDS.flatMap((name) => onPath(name, env)), ...usualPlaces(env)].filter(isProgram);
    return found.find((path) => !isUnpacked(path)) ?? found[0] ?? playwrightCache(env).find(isProgram);
  }
  const found = [resolve(chosen), ...onPath(chosen, env)].find(isProgram);
  if (found !== undefined) return found;
  throw new LaneproofError(
    "INVALID",
    `LANEPROOF_BROWSER is ${JSON.stringify(chosen)}, which is not a program. Set it to a Chromium, Chrome or Edge executable, or unset it.`,
  );
}

export function findBrowser(env: NodeJS.ProcessEnv = process.env): string {
  const found = locateBrowser(env);
  if (found !== undefined) return found;
  throw new LaneproofError(
    "BROWSER_FAILED",
    'No Chromium was found. Run "npx playwright install --with-deps chromium", or set LANEPROOF_BROWSER to a Chromium, Chrome or Edge executable.',
  );
}

function onPath(name: string, env: NodeJS.ProcessEnv): string[] {
  const file = process.platform === "win32" && !name.endsWith(".exe") ? `${name}.exe` : name;
  return (env.PATH ?? "")
    .split(delimiter)
    .filter((folder) => folder !== "")
    .map((folder) => resolve(folder, file));
}

function usualPlaces(env: NodeJS.ProcessEnv): string[] {
  if (process.platform === "darwin") {
    const roots = ["/Applications", join(homedir(), "Applications")];
    return MAC_APPS.flatMap((app) => roots.map((root) => join(root, `${app}.app/Contents/MacOS/${app}`)));
  }
  if (process.platform !== "win32") return LINUX_APPS;
  // An MCP client does not pass the last one on, and Edge is there.
  const programs = env.PROGRAMFILES ?? `${env.SYSTEMDRIVE ?? "C:"}/Program Files`;
  const roots = [env.LOCALAPPDATA ?? [], programs, env["PROGRAMFILES(X86)"] ?? `${programs} (x86)`].flat();
  return WINDOWS_APPS.flatMap((app) => roots.map((root) => join(root, app)));
}

function playwrightCache(env: NodeJS.ProcessEnv): string[] {
  const caches: Partial<Record<NodeJS.Platform, string>> = {
    darwin: join(homedir(), "Library/Caches"),
    win32: env.LOCALAPPDATA ?? join(homedir(), "AppData/Local"),
  };
  const cache = caches[process.platform] ?? env.XDG_CACHE_HOME ?? join(homedir(), ".cache");
  const root = env.PLAYWRIGHT_BROWSERS_PATH ?? join(cache, "ms-playwright");
  return namesIn(root)
    .filter((name) => /^chromium-\d+$/.test(name))
    .toSorted((a, b) => b.localeCompare(a, "en", { numeric: true }))
    .flatMap((build) => namesIn(join(root, build)).map((platform) => join(root, build, platform)))
    .flatMap((folder) => CACHED_APPS.map((app) => join(folder, app)));
}

/**
 * Whether it is a Linux build from a zip file. That has no setuid helper and no AppArmor profile, so on Ubuntu 23.10
 * and later its sandbox cannot run. GitHub's ubuntu-24.04 image links `chromium` to one, beside an installed Chrome.
 */
function isUnpacked(path: string): boolean {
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

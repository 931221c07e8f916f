import { posix, win32 } from "node:path";

/** What decides where a browser may be. */
export interface Whereabouts {
  readonly platform: NodeJS.Platform;
  readonly env: NodeJS.ProcessEnv;
  readonly home: string;
}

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
const LINUX_APPS = ["/opt/google/chrome/chrome", "/opt/microsoft/msedge/msedge", "/snap/bin/chromium"];
const FLATPAKS = ["org.chromium.Chromium", "com.google.Chrome", "com.microsoft.Edge"];

export function commandPlaces(where: Whereabouts): string[] {
  return COMMANDS.flatMap((name) => onPath(name, where));
}

/** What LANEPROOF_BROWSER may mean. */
export function namedPlaces(name: string, where: Whereabouts): string[] {
  const { platform } = where;
  // cmd.exe keeps the quotes of `set NAME="a path"`.
  const plain = platform === "win32" ? unquoted(name) : name;
  const path = pathsOf(where).resolve(plain);
  const app = platform === "darwin" ? /([^/]+)\.app$/.exec(path)?.[1] : undefined;
  if (app !== undefined) return [`${path}/Contents/MacOS/${app}`];
  return [path, ...onPath(plain, where)];
}

export function usualPlaces(where: Whereabouts): string[] {
  const { platform, home } = where;
  if (platform === "darwin") {
    const roots = ["/Applications", posix.join(home, "Applications")];
    return MAC_APPS.flatMap((app) => roots.map((root) => `${root}/${app}.app/Contents/MacOS/${app}`));
  }
  if (platform !== "win32") return LINUX_APPS;
  // An MCP client passes on only some of these, or none.
  const drive = variable("SYSTEMDRIVE", where) ?? "C:";
  const roots = new Set([
    localAppData(where),
    variable("PROGRAMFILES", where) ?? `${drive}\\Program Files`,
    variable("PROGRAMFILES(X86)", where) ?? `${drive}\\Program Files (x86)`,
    `${drive}\\Program Files`,
  ]);
  return WINDOWS_APPS.flatMap((app) => [...roots].map((root) => win32.join(root, app)));
}

export function flatpakPlaces({ platform, home }: Whereabouts): string[] {
  const roots = platform === "linux" ? [posix.join(home, ".local/share"), "/var/lib"] : [];
  return FLATPAKS.flatMap((id) => roots.map((root) => `${root}/flatpak/exports/bin/${id}`));
}

export function playwrightCache(where: Whereabouts): string {
  const { platform, home } = where;
  const caches: Partial<Record<NodeJS.Platform, string>> = {
    darwin: `${home}/Library/Caches`,
    win32: localAppData(where),
  };
  const cache = caches[platform] ?? variable("XDG_CACHE_HOME", where) ?? `${home}/.cache`;
  return variable("PLAYWRIGHT_BROWSERS_PATH", where) ?? pathsOf(where).join(cache, "ms-playwright");
}

function onPath(name: string, where: Whereabouts): string[] {
  const windows = where.platform === "win32";
  const file = windows && !/\.exe$/i.test(name) ? `${name}.exe` : name;
  return (variable("PATH", where) ?? "")
    .split(pathsOf(where).delimiter)
    .filter((folder) => folder !== "")
    .map((folder) => pathsOf(where).resolve(windows ? unquoted(folder) : folder, file));
}

function localAppData(where: Whereabouts): string {
  return variable("LOCALAPPDATA", where) ?? win32.join(where.home, "AppData", "Local");
}

/** Windows ignores the case of a variable's name, and a copy of `process.env` does not. An empty one counts as unset. */
function variable(name: string, { platform, env }: Whereabouts): string | undefined {
  const spelt = platform === "win32" ? Object.keys(env).find((key) => key.toUpperCase() === name) : name;
  return env[spelt ?? name] || undefined;
}

function pathsOf({ platform }: Whereabouts): typeof posix {
  return platform === "win32" ? win32 : posix;
}

function unquoted(text: string): string {
  return text.trim().replaceAll('"', "");
}

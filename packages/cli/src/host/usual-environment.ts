import { mkdir, open } from "node:fs/promises";
import { basename, dirname, join, resolve } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { LaneproofError, parseJsonFile } from "@laneproof/core";
import { writePrivateFile } from "@laneproof/store";
import { Type } from "typebox";

const FILE = "environment.json";

/** What a host or a lane needs of the user's environment. A group is taken whole, or not at all. */
const GROUPS = {
  proxy: ["HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"],
  trust: ["NODE_EXTRA_CA_CERTS", "NODE_USE_SYSTEM_CA", "SSL_CERT_FILE"],
  display: ["DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "XDG_RUNTIME_DIR", "XDG_SESSION_TYPE"],
  browser: ["LANEPROOF_BROWSER", "PLAYWRIGHT_BROWSERS_PATH", "XDG_CACHE_HOME"],
} as const;
const NAMES: readonly string[] = Object.values(GROUPS).flat();
const PATHS = new Set([
  "NODE_EXTRA_CA_CERTS",
  "SSL_CERT_FILE",
  "LANEPROOF_BROWSER",
  "PLAYWRIGHT_BROWSERS_PATH",
]);
const PROXY = /^https?_proxy$/i;

/** What MCP clients pass on, on any system, and what `npx`, a shell and the system add on the way. */
const PASSED_ANYWAY =
  /^(HOME|LOGNAME|PATH|SHELL|TERM|USER|APPDATA|HOMEDRIVE|HOMEPATH|LOCALAPPDATA|PROCESSOR_ARCHITECTURE|SYSTEMDRIVE|SYSTEMROOT|TEMP|USERNAME|USERPROFILE|PROGRAMFILES|LOGONSERVER|USERDOMAIN|WINDIR|COMSPEC|PATHEXT|PROMPT|PWD|OLDPWD|SHLVL|_|NODE|INIT_CWD|COLOR|EDITOR|(npm_|__CF|LANEPROOF_).*)$/i;
/** A client's configuration may add a few variables. A terminal or a desktop has more. */
const MOST_ADDED = 4;

type Variables = Readonly<Record<string, string | undefined>>;

const FileSchema = Type.Record(Type.String(), Type.String());

export interface UsualEnvironment {
  readonly env: NodeJS.ProcessEnv;
  /** For the user, as sentences. */
  readonly notices: readonly string[];
}

/** Gives a bare environment, such as an MCP client's, the settings with which the state folder is used from a terminal. */
export async function usualEnvironment(stateDir: string, own: NodeJS.ProcessEnv): Promise<UsualEnvironment> {
  const file = join(stateDir, FILE);
  if (!isBare(own)) {
    const before = await rememberEnvironment(stateDir, own);
    const dropped = hasProxy(before) && !hasProxy(own);
    const notice = `This state folder was last used with a proxy. This environment has none, so this lane and those of MCP clients go without, unless the host has its own.`;
    return { env: own, notices: dropped ? [notice] : [] };
  }
  const remembered = await readRemembered(file);
  if (hasProxy(own) && !hasProxy(remembered))
    await write(file, remembered, { ...remembered, ...pick(own, GROUPS.proxy) });
  const lacking = Object.values(GROUPS).filter((names) => !isSetIn(own, names));
  const taken = pick(remembered, lacking.flat());
  return { env: { ...taken, ...own }, notices: noticesOn(taken, file) };
}

/** Notes what `usualEnvironment` gives to later runs, and returns what was noted before. */
export async function rememberEnvironment(stateDir: string, env: NodeJS.ProcessEnv): Promise<Variables> {
  const file = join(stateDir, FILE);
  const before = await readRemembered(file).catch(() => undefined);
  // A terminal with no display, as over SSH, does not mean that the desktop has gone.
  const display = pick(env.DISPLAY || env.WAYLAND_DISPLAY ? env : (before ?? {}), GROUPS.display);
  const systemRoots = /--use-(openssl|system)-ca/.test(env.NODE_OPTIONS ?? "") && { NODE_USE_SYSTEM_CA: "1" };
  const proxy = hasProxy(env) ? GROUPS.proxy : [];
  const now = pick({ ...env, ...systemRoots }, [...proxy, ...GROUPS.trust, ...GROUPS.browser]);
  await write(file, before, { ...now, ...display });
  return before ?? {};
}

function isBare(env: Variables): boolean {
  return (
    Object.keys(env).filter((name) => !PASSED_ANYWAY.test(name) && !NAMES.includes(name)).length <= MOST_ADDED
  );
}

function hasProxy(env: Variables): boolean {
  return Object.entries(env).some(([name, value]) => PROXY.test(name) && value);
}

/** An empty variable counts, since that is how a user asks for none. These two say nothing without the rest of their group. */
function isSetIn(env: Variables, names: readonly string[]): boolean {
  return names.some((name) => env[name] !== undefined && !/^(no_proxy$|XDG_)/i.test(name));
}

function pick(env: Variables, names: readonly string[]): Variables {
  return Object.fromEntries(names.flatMap((name) => (env[name] ? [[name, toKeep(name, env[name])]] : [])));
}

/** A proxy's user and password are not kept. The "@" stays, as a sign that it wants them. */
function toKeep(name: string, value: string): string {
  if (PROXY.test(name)) return value.replace(/^(\s*\w+:\/\/)?.*@/s, "$1@");
  const isCommand = name === "LANEPROOF_BROWSER" && basename(value) === value;
  return PATHS.has(name) && !isCommand ? resolve(value) : value;
}

function noticesOn(taken: Variables, file: string): string[] {
  const names = Object.keys(taken).filter((name) => /proxy|_CA|^LANEPROOF_/i.test(name));
  const guarded = names.filter((name) => PROXY.test(name) && taken[name]?.includes("@"));
  return [
    names.length > 0 &&
      `This environment is bare, as an MCP client's is, so it gets ${names.join(", ")} from ${file}. Set a variable, even to nothing, to choose otherwise.`,
    guarded.length > 0 &&
      `The proxy's password is not kept, so the proxy may refuse this lane. Set ${guarded.join(" and ")} under "env" in the MCP client's configuration.`,
  ].filter((notice) => notice !== false);
}

/** The file chooses a program and a proxy, so one that a checkout or another user put there is refused. */
async function readRemembered(file: string): Promise<Variables> {
  const handle = await open(file).catch(() => undefined);
  if (handle === undefined) return {};
  try {
    const { uid, mode } = await handle.stat();
    if (process.getuid && (uid !== process.getuid() || (mode & 0o077) !== 0))
      throw new Error("It is not private.");
    return parseJsonFile(FileSchema, await handle.readFile(), file);
  } catch (cause) {
    const message = `${file} is damaged or not private, so the proxy to use is unknown. Use this state folder once from a terminal, or delete that file.`;
    throw new LaneproofError("INVALID", message, { cause });
  } finally {
    await handle.close();
  }
}

async function write(file: string, before: Variables | undefined, now: Variables): Promise<void> {
  if (isDeepStrictEqual(before, now)) return;
  // The host says better what is wrong with a folder that cannot be written.
  await mkdir(dirname(file), { recursive: true, mode: 0o700 })
    .then(() => writePrivateFile(file, `${JSON.stringify(now, null, 2)}\n`))
    .catch(() => undefined);
}

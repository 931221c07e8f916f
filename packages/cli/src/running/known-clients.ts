import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { homedir, tmpdir } from "node:os";
import { basename, join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { agentEnvironment, looseMessage } from "@laneproof/host";

const PLACEHOLDER = "{cdp}";
export const DEVTOOLS_CONFIG = "cd4a.config.json";
export const PLAYWRIGHT = /(@playwright[\\/]mcp|playwright-mcp)(@[^\\/]*|[\\/]cli\.js|\.cmd)?$/;
export const DEVTOOLS = /(^|[\\/])chrome-devtools-mcp(@[^\\/]*|\.js|\.cmd)?$/;
const AGENT_BROWSER = /(^|[\\/])agent-browser(@[^\\/]*|\.js|\.cmd)?$/;
/** These pass their environment on, as `docker`, `ssh` and `sudo` do not. */
const LAUNCHER = /^(node|npx|npm|pnpm|pnpx|yarn|bun|bunx)(\.exe|\.cmd)?$/;
/** In JSON or INI. */
const PORT_SETTING = /("port"\s*:|^\s*(server\.)?port\s*=)\s*"?\d/m;
const SHELL = /^(sh|bash|dash|zsh)$/;

export interface CommandLine {
  readonly program: string;
  readonly args: readonly string[];
}

export interface Launch extends CommandLine {
  readonly env: NodeJS.ProcessEnv;
  /** Removes what was written for it. */
  readonly tidy: () => Promise<void>;
}

export function namesLane({ args }: CommandLine): boolean {
  return args.some((arg) => arg.includes(PLACEHOLDER));
}

export function isMcpServer(command: CommandLine): boolean {
  return starts(command, PLAYWRIGHT) || starts(command, DEVTOOLS);
}

/** The relay sees only standard input, and any user of the machine could call a server's port. */
export async function refuseMcpOverHttp({ program, args }: CommandLine): Promise<void> {
  // A shell's script is taken word by word.
  const words = [program, ...args].flatMap((arg) =>
    SHELL.test(basename(program)) ? arg.split(/[\s;&|"']+/) : [arg],
  );
  const named = words.findIndex((word) => PLAYWRIGHT.test(word));
  if (named < 0) return;
  const flags = words
    .slice(named + 1)
    .flatMap((word) => (word.startsWith("--") ? word.split(/=(.*)/s, 2) : [word]));
  const file = flags.includes("--config")
    ? flags[flags.indexOf("--config") + 1]
    : process.env.PLAYWRIGHT_MCP_CONFIG;
  const config = file ? await readFile(file, "utf8").catch(() => "") : "";
  if (!flags.includes("--port") && !process.env.PLAYWRIGHT_MCP_PORT && !PORT_SETTING.test(config)) return;
  throw new LaneproofError(
    "INVALID",
    "An MCP server's calls can be guarded only on standard input. Leave out its --port, PLAYWRIGHT_MCP_PORT and the port in its --config.",
  );
}

/** Gives a command its lane. Where a client can take the URL in another way, it stays out of the arguments. */
export async function prepareLaunch(
  command: CommandLine,
  lane: { readonly id?: string; readonly cdpUrl: string; readonly stateDir: string },
  speaksMcp: boolean,
): Promise<Launch> {
  const inherited = agentEnvironment(process.env, lane.stateDir);
  // Other programs use PLUGIN_DATA too, so an unknown server keeps a value that it was given.
  const mayBeDevtools = starts(command, DEVTOOLS) || (speaksMcp && !inherited.PLUGIN_DATA);
  const configFolder = mayBeDevtools ? await writeDevtoolsConfig(lane.cdpUrl) : undefined;
  return {
    program: command.program,
    args: withoutUrl(command).map((arg) => arg.replaceAll(PLACEHOLDER, lane.cdpUrl)),
    env: {
      ...inherited,
      LANEPROOF_CDP_URL: lane.cdpUrl,
      PLAYWRIGHT_MCP_CDP_ENDPOINT: lane.cdpUrl,
      AGENT_BROWSER_CDP: lane.cdpUrl,
      // A session is a daemon, and one that is already running may have another browser.
      AGENT_BROWSER_SESSION: lane.id,
      ...(configFolder && { PLUGIN_DATA: configFolder, CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY: undefined }),
    },
    tidy: async () => (configFolder ? rm(configFolder, { recursive: true, force: true }) : undefined),
  };
}

function starts({ program, args }: CommandLine, client: RegExp): boolean {
  return client.test(program) || (LAUNCHER.test(basename(program)) && args.some((arg) => client.test(arg)));
}

function withoutUrl(command: CommandLine): readonly string[] {
  const { program, args } = command;
  if (starts(command, PLAYWRIGHT)) return withoutFlag(args, ["--cdp-endpoint"]);
  if (starts(command, AGENT_BROWSER)) return withoutFlag(args, ["--cdp"]);
  if (starts(command, DEVTOOLS)) {
    // With its own --config it reads no other file, and an older version reads none.
    if (args.some((arg) => /^--config(=|$)|chrome-devtools-mcp@\d/.test(arg)))
      return [...args, "--no-source-maps"];
    return withoutFlag(args, ["--wsEndpoint", "--ws-endpoint", "-w"]);
  }
  return SHELL.test(basename(program)) ? withShellParameters(args) : args;
}

function withoutFlag(args: readonly string[], names: readonly string[]): string[] {
  const isPair = (at: number): boolean => names.includes(args[at] ?? "") && args[at + 1] === PLACEHOLDER;
  return args.filter(
    (arg, at) => !isPair(at) && !isPair(at - 1) && !names.some((name) => arg === `${name}=${PLACEHOLDER}`),
  );
}

/** For `sh -c SCRIPT NAME ARG...`: the script sets its own parameters, with the URL from the environment. */
function withShellParameters(args: readonly string[]): readonly string[] {
  const [flag, script, name = "", ...parameters] = args;
  if (flag !== "-c" || /^[-+]/.test(script ?? "") || !parameters.some((one) => one.includes(PLACEHOLDER)))
    return args;
  const quoted = parameters.map(
    (one) => `'${one.replaceAll("'", `'\\''`).replaceAll(PLACEHOLDER, () => `'"$LANEPROOF_CDP_URL"'`)}'`,
  );
  return [flag, `set -- ${quoted.join(" ")}; ${script}`, name];
}

/**
 * chrome-devtools-mcp takes no endpoint from a variable, but reads a file in the folder that PLUGIN_DATA names. The
 * file also stops what it sends from Node: a page chooses the URLs of its source maps.
 */
async function writeDevtoolsConfig(wsEndpoint: string): Promise<string> {
  const ownBrowser = ["autoConnect", "browserUrl", "channel", "executablePath", "userDataDir"];
  const users = Object.entries(await usersDevtoolsConfig()).filter(([name]) => !ownBrowser.includes(name));
  const outside = { sourceMaps: false, performanceCrux: false, usageStatistics: false };
  const folder = await mkdtemp(join(tmpdir(), "laneproof-"));
  const config = JSON.stringify({ ...Object.fromEntries(users), ...outside, wsEndpoint });
  await writeFile(join(folder, DEVTOOLS_CONFIG), config, { mode: 0o600 });
  return folder;
}

/** The user's own configuration, which chrome-devtools-mcp would otherwise have read. */
async function usersDevtoolsConfig(): Promise<object> {
  for (const file of devtoolsConfigFiles(process.env)) {
    const text = await readFile(file, "utf8").catch(() => undefined);
    if (text !== undefined) return looseMessage(text.trim()) ?? {};
  }
  return {};
}

/** Where chrome-devtools-mcp looks for its configuration, in that order. */
export function devtoolsConfigFiles(env: NodeJS.ProcessEnv): string[] {
  const { PLUGIN_DATA, LOCALAPPDATA, XDG_CONFIG_HOME, CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY } = env;
  if (CHROME_DEVTOOLS_MCP_NO_CONFIG_DISCOVERY) return [];
  const base = process.platform === "win32" ? LOCALAPPDATA && join(LOCALAPPDATA, "Google") : XDG_CONFIG_HOME;
  const global = join(base || join(homedir(), ".config"), "cd4a", "config.json");
  return PLUGIN_DATA ? [join(PLUGIN_DATA, DEVTOOLS_CONFIG), global] : [global];
}

import { existsSync } from "node:fs";
import { dirname, resolve } from "node:path";
import type { ServerLaunch } from "@laneproof/fixtures";
import {
  isUrlPattern,
  MOST_URL_PATTERNS,
  PLAIN_URL_PATTERN,
  refuse,
  type StatedServer,
} from "@laneproof/verify";
import { Type } from "typebox";
import { readJsonFile } from "../input/files.ts";
import { DEVTOOLS_CONFIG, devtoolsConfigFiles } from "../running/known-clients.ts";
import { type CommandLine, type Flag, flagsOf, plainName, spelling } from "./command-line.ts";

type Environment = Readonly<Record<string, string>>;
type Settings = Record<string, unknown>;

const SettingsSchema = Type.Record(Type.String(), Type.Unknown());
const VARIABLE = /^PLAYWRIGHT_MCP_/;
/** Names are plain, so each stands for a flag, for a variable and for a key of a configuration file. */
const LIMITS = ["allowedorigins", "blockedorigins", "allowedurlpattern", "blockedurlpattern"];
const ATTACHES = /^(cdpendpoint|(remote)?endpoint|extension|browserurl|wsendpoint|autoconnect|u|w|port)$/;
const PROXIES = /^proxy(server|bypass)?$/;
const NETWORK_SWITCH = /^-+(proxy-|no-proxy|host-r|user-data-dir|remote-debugging)|^[^-]/;
/** Where it would write, and which of the user's browsers and profiles it would open. */
const OF_THE_MACHINE =
  /^(config|userdatadir|outputdir|logfile|tracesdir|downloadspath|artifactsdir|recordhar|recordvideo|watchconfig)$/;
const OF_ITS_BROWSER = /^(channel|(no)?headless|chromearg)$/;
const NO_PERMISSION = /timeout|^(config|headless|output\w*|logfile|viewport\w*|network|browser|\w+options)$/;
const PLAIN_VALUED = /^(caps|capabilities|(grant)?permissions)$/;
const PATHS = /^(initpage|initscript|storagestate|executablepath|certpath|keypath|pfxpath)$/;

/** One setting, from a flag, a variable or the server's own configuration file. */
interface Setting {
  readonly name: string;
  readonly shown: string;
  readonly values: readonly string[];
}

export interface StockServer {
  readonly urls: StatedServer["urls"];
  readonly others: string[];
  readonly launch: ServerLaunch;
  /** Its environment, without the variables that are taken out, or that are in `launch.limits`. */
  readonly env: Environment;
  readonly files: readonly string[];
  readonly removed: readonly string[];
}

/** Reads how `@playwright/mcp` or `chrome-devtools-mcp` is set up, and refuses what cannot be led to the receiver. */
export async function readStockServer(
  { tools, start, args }: CommandLine,
  { env, cwd, inLane }: { env: Environment; cwd: string; inLane: boolean },
): Promise<StockServer> {
  const flags = flagsOf(args);
  const variables = Object.entries(env)
    .filter(([name, value]) => tools === "playwright" && VARIABLE.test(name) && value !== "")
    .map(([shown, value]): Setting => ({
      name: plainName(shown.replace(VARIABLE, "")),
      shown,
      values: [value],
    }));
  const given = [...variables, ...flags.map((flag): Setting => ({ ...flag, shown: spelling(flag) }))];
  const named = given.findLast(({ name }) => name === "config")?.values[0];
  const file = named === undefined ? discovered(tools, env) : resolve(cwd, named);
  const config =
    file === undefined ? {} : await readJsonFile(SettingsSchema, file, `Its configuration ${file}`);
  const settings = [...settingsIn(config), ...given];
  requireOwnBrowser(settings, inLane);

  const goes = (name: string): boolean =>
    OF_THE_MACHINE.test(name) || (!inLane && tools === "devtools" && OF_ITS_BROWSER.test(name));
  const isLimit = ({ name }: Pick<Flag, "name">): boolean => LIMITS.includes(name);
  const stays = (name: string): boolean => !goes(name) && !LIMITS.includes(name);
  const folder = tools === "playwright" && file !== undefined ? dirname(file) : cwd;
  const apart = variables.filter(({ name }) => !stays(name)).map(({ shown }) => shown);
  return {
    urls: listsOf(tools, settings, flags),
    others: settings.filter((one) => !isLimit(one) && !NO_PERMISSION.test(one.name)).map(described),
    launch: {
      profile: profileOf(settings),
      words: [...start, ...flags.filter(({ name }) => stays(name)).flatMap(({ words }) => words)],
      config: file === undefined ? undefined : copyOf(config, stays, folder),
      configName: named === undefined && file !== undefined ? DEVTOOLS_CONFIG : undefined,
      limits: {
        words: flags.filter(isLimit).flatMap(({ words }) => words),
        env: Object.fromEntries(variables.filter(isLimit).map(({ shown }) => [shown, env[shown] ?? ""])),
        config: file === undefined ? undefined : copyOf(config, (name) => !goes(name), folder),
      },
      browserArgs: tools === "devtools" ? effective(settings, flags, "chromearg") : [],
      namesBrowser: settings.some(({ name }) => name === "executablepath" || name === "e"),
    },
    env: Object.fromEntries(Object.entries(env).filter(([name]) => !apart.includes(name))),
    files: [
      ...(file === undefined ? [] : [file]),
      ...settings
        .filter(({ name }) => name === "initpage" || name === "initscript")
        .flatMap((one) => one.values.map((path) => resolve(given.includes(one) ? cwd : folder, path))),
    ].filter((path) => existsSync(path)),
    removed: settings.filter(({ name }) => goes(name)).map(({ shown }) => shown),
  };
}

/** A value is kept only where it is known to be no secret. */
function described({ name, shown, values }: Setting): string {
  const plain = values.filter((value) => PLAIN_VALUED.test(name) || /^(true|false|\{cdp\})$/.test(value));
  return [shown, ...plain].join(" ");
}

function profileOf(settings: readonly Setting[]): ServerLaunch["profile"] {
  if (settings.some(({ name }) => name === "userdatadir")) return "named";
  const last = settings.findLast(({ name }) => /^(no)?isolated$/.test(name));
  return last?.name === "isolated" && ["true", "1"].includes(last.values[0] ?? "true")
    ? "isolated"
    : "default";
}

function discovered(tools: CommandLine["tools"], env: Environment): string | undefined {
  if (tools !== "devtools") return undefined;
  return devtoolsConfigFiles({ LOCALAPPDATA: process.env.LOCALAPPDATA, ...env }).find((file) =>
    existsSync(file),
  );
}

function isObject(value: unknown): value is Settings {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

function settingsIn(config: Settings): Setting[] {
  return Object.entries(config).flatMap(([key, value]) => {
    const values = [value].flat().map((one) => (typeof one === "string" ? one : JSON.stringify(one)));
    const own = { name: plainName(key), shown: JSON.stringify(key), values };
    return value === null ? [] : [own, ...(isObject(value) ? settingsIn(value) : [])];
  });
}

/** The copy lies in another folder, so its paths are made whole. */
function copyOf(config: Settings, keeps: (name: string) => boolean, folder: string): Settings {
  const copy = (value: unknown, name: string): unknown => {
    if (Array.isArray(value)) return value.map((one) => copy(one, name));
    if (isObject(value)) return copyOf(value, keeps, folder);
    return typeof value === "string" && PATHS.test(name) ? resolve(folder, value) : value;
  };
  const kept = Object.entries(config).filter(([key]) => keeps(plainName(key)));
  return Object.fromEntries(kept.map(([key, value]) => [key, copy(value, plainName(key))]));
}

function requireOwnBrowser(settings: readonly Setting[], inLane: boolean): void {
  for (const { name, shown, values } of settings) {
    const [value = ""] = values;
    if (ATTACHES.test(name) && value !== "false" && !(inLane && value === "{cdp}")) {
      const fix = inLane
        ? "Remove it, or give {cdp} as the endpoint"
        : "Remove it, and start the server under laneproof run";
      refuse(`With ${shown}, it uses a browser or a port that this run does not control. ${fix}.`);
    }
    if (inLane) continue;
    const isSwitch = ["chromearg", "args"].includes(name) && values.some((one) => NETWORK_SWITCH.test(one));
    if (PROXIES.test(name) || isSwitch)
      refuse(
        `With ${shown}, its browser has a proxy, a profile or an address of its own, so its requests cannot be led to the receiver.`,
      );
    if (["browser", "browsername"].includes(name) && /^(moz-)?firefox|^webkit/.test(value))
      refuse(`With ${shown}, it starts another browser than Chromium, which cannot be led to the receiver.`);
  }
}

/** Flags win over variables, and those over the file. chrome-devtools-mcp adds its repeated flags up. */
function effective(settings: readonly Setting[], repeatable: readonly Flag[], name: string): string[] {
  const flagged = repeatable.filter((flag) => flag.name === name).flatMap(({ values }) => values);
  return flagged.length > 0 ? flagged : [...(settings.findLast((one) => one.name === name)?.values ?? [])];
}

function listsOf(
  tools: CommandLine["tools"],
  settings: readonly Setting[],
  flags: readonly Flag[],
): StatedServer["urls"] {
  const list = (kind: "allowed" | "blocked"): string[] =>
    tools === "devtools"
      ? effective(settings, flags, `${kind}urlpattern`)
      : effective(settings, [], `${kind}origins`)
          .flatMap((text) => text.split(";"))
          .filter((text) => text.trim() !== "")
          .map((text) => patternOfOrigin(text.trim()));
  const [allowed, blocked] = [list("allowed"), list("blocked")];
  const all = [...allowed, ...blocked];
  if (all.length > MOST_URL_PATTERNS)
    refuse(`It lists more than ${MOST_URL_PATTERNS} origins. Prove it in parts.`);
  const bad = all.findIndex(
    (one) => !new RegExp(PLAIN_URL_PATTERN).test(one) || /[,@]/.test(one) || !isUrlPattern(one),
  );
  if (bad < 0) return all.length > 0 ? { allowed, blocked } : undefined;
  const form =
    tools === "devtools" ? "a URL pattern like https://shop.example/*" : 'an origin, with ";" between two';
  return refuse(`Entry ${bad + 1} of its allowed and blocked lists cannot be read. Write each as ${form}.`);
}

/** What `@playwright/mcp` 0.0.86 matches for an origin, a host, or an origin with `:*`. */
function patternOfOrigin(text: string): string {
  if (text === "*") return "*://*:*/*";
  if (/^https?:\/\/[^/:]+:\*$/.test(text)) return `${text}/*`;
  const origin = text.includes(",") ? "null" : (URL.parse(text)?.origin ?? "null");
  const pattern = origin === "null" ? `*://${text}/*` : `${origin}/*`;
  return pattern.replace(/\[.*\]/, (address) => address.replaceAll(":", "\\:"));
}

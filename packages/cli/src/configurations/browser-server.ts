import { existsSync, statSync } from "node:fs";
import { resolve } from "node:path";
import { isLoopbackHost, messageOf } from "@laneproof/core";
import type { Launch, ServerLaunch } from "@laneproof/fixtures";
import { withoutHome } from "@laneproof/reports";
import { refuse, type StatedServer } from "@laneproof/verify";
import { type CommandLine, flagsOf, parseCommandLine, spelling } from "./command-line.ts";
import { readLaneCommand, refuseActor } from "./lane-command.ts";
import { environmentOf, type McpEntry } from "./mcp-file.ts";
import { holdsSecret, masked, secretsOf, statedLane } from "./secrets.ts";
import { readStockServer, type StockServer } from "./stock-server.ts";

/** They would lead a host that laneproof starts to the user's own store, or send its traces somewhere. */
const OF_THE_USERS_HOST = /^(LANEPROOF_(STATE|STORE.*)|OTEL_.*|(HTTPS?|ALL|NO)_PROXY)$/i;

export interface BrowserServer {
  readonly stated: StatedServer;
  /** None if it is not to be started. */
  readonly launch?: Launch;
  /** The files that it pulls in. */
  readonly files: readonly string[];
  readonly warnings: readonly string[];
}

/** Whatever keeps a server from being tried becomes its `notStarted`, so that the file's other servers still are. */
export async function readBrowserServer(entry: McpEntry): Promise<BrowserServer> {
  try {
    return await readStartable(entry, parseCommandLine(entry.words));
  } catch (error) {
    const why = masked(
      messageOf(error).replace(/^error: /, "laneproof would refuse it: "),
      secretsOf(entry.words, [...Object.values(entry.env), ...entry.filledIn]),
    );
    const notStarted = JSON.parse(
      withoutHome(JSON.stringify(why.replace(/[.?)]?$/, (end) => end || "."))),
    ) as string;
    return { stated: { name: entry.name, tools: "other", notStarted }, files: [], warnings: [] };
  }
}

export async function readStartable(entry: McpEntry, outer: CommandLine): Promise<BrowserServer> {
  const { name, words, cwd, unset, envFile } = entry;
  if (entry.url !== undefined)
    refuse(
      "It is a remote server, whose browser cannot be led to the receiver. Prove the configuration that starts it there.",
    );
  if (unset.length > 0) refuse(`It needs environment variables that are not set. Set ${unset.join(", ")}.`);
  if (!existsSync(cwd)) refuse('Its "cwd" does not exist.');
  if (outer.tools === "other") {
    refuse(
      "Its command is not laneproof, @playwright/mcp or chrome-devtools-mcp, started directly or by node, npx or the like, so its browser cannot be led to the receiver. Check its spelling, or start it under laneproof run.",
    );
  }
  const written = await environmentOf(entry);
  const lane = outer.tools === "laneproof" ? await readLaneCommand(outer, cwd) : undefined;
  if (lane && written.LANEPROOF_CREDENTIAL) refuseActor();
  const kept = Object.fromEntries(Object.entries(written).filter(([key]) => !OF_THE_USERS_HOST.test(key)));
  const inner = lane ? lane.wrapped : words;
  const server =
    inner.length > 0 ? await readServer(parseCommandLine(inner), kept, cwd, lane !== undefined) : undefined;
  for (const pattern of Object.values(server?.urls ?? {}).flat()) {
    if (await holdsSecret(pattern))
      refuse("One of its URL patterns holds a token, which a proof must not keep. Put * in its place.");
  }

  const { lane: limits, withheld = 0 } = lane ? await statedLane(lane.declaration) : {};
  const secrets = secretsOf(words, [
    ...Object.values(written),
    ...entry.filledIn,
    ...(server ? valuesIn(server.launch) : []),
  ]);
  return {
    stated: {
      name,
      tools: server?.tools ?? "laneproof",
      lane: limits,
      urls: server?.urls,
      others: server?.others,
    },
    launch: {
      cwd,
      env: server?.env ?? kept,
      secrets,
      lane: lane?.launch,
      server: server?.launch,
      removed: [
        ...(lane?.removed ?? []),
        ...(server?.removed ?? []),
        ...Object.keys(written).filter((key) => !(key in kept)),
      ],
    },
    files: [...(lane?.files ?? []), ...(server?.files ?? []), ...(envFile === undefined ? [] : [envFile])],
    warnings:
      withheld > 0 ? [`Rules that hold a secret are neither kept nor tried. It has ${withheld}.`] : [],
  };
}

/** Nothing tells which of a server's own arguments and settings is a secret. */
function valuesIn({ words, config }: ServerLaunch): string[] {
  const texts = (value: unknown): string[] =>
    typeof value === "string" ? [value] : Object.values(value ?? {}).flatMap(texts);
  return [...parseCommandLine(words).args.map((word) => word.replace(/^-[^=]*=?/, "")), ...texts(config)];
}

async function readServer(
  command: CommandLine,
  env: Readonly<Record<string, string>>,
  cwd: string,
  inLane: boolean,
): Promise<StockServer & Pick<CommandLine, "tools">> {
  const { tools, start, args } = command;
  if (tools === "playwright" || tools === "devtools")
    return { tools, ...(await readStockServer(command, { env, cwd, inLane })) };
  if (tools === "laneproof")
    refuse("It starts laneproof inside laneproof. Give laneproof run a browser's MCP server.");
  const words = [...start, ...args];
  if ([...words, ...Object.values(env)].some(namesServer)) {
    refuse(
      "The server that it wraps is given a URL, or an address on this machine, where it may reach a real site or browser by itself. Give it {cdp} alone.",
    );
  }
  const launch = {
    words,
    limits: { words: [], env: {} },
    browserArgs: [],
    namesBrowser: false,
    profile: "default" as const,
  };
  const others = flagsOf(args)
    .map(spelling)
    .filter((word) => /^--?[a-z][a-z-]{0,40}$/i.test(word));
  const scripts = start
    .slice(1)
    .map((word) => resolve(cwd, word))
    .filter((path) => statSync(path, { throwIfNoEntry: false })?.isFile());
  return { tools, urls: undefined, others, launch, env, files: scripts, removed: [] };
}

function namesServer(text: string): boolean {
  const hosts = [...text.matchAll(/(?:^|[\s=/@"'])([\w.-]{1,200}|\[[\da-f:]+\])(?=:\d|\/)/gi)].map(
    ([, host = ""]) => host,
  );
  return /(?<!file):\/\//i.test(text) || hosts.some((host) => isLoopbackHost(host.replaceAll(/[[\]]/g, "")));
}

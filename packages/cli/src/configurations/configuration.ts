import { fileURLToPath } from "node:url";
import type { Configuration } from "@laneproof/reports";
import {
  casesOf,
  DECLARATION_SCENARIO,
  MCP_SCENARIO,
  MOST_BROWSER_SERVERS,
  notTried,
  type ProvedConfiguration,
  readInputFile,
  recordedPath,
  refuse,
  sha256,
  subjectFiles,
} from "@laneproof/verify";
import { readConfig, saysWhere } from "../managed-lane/lane-request.ts";
import { type BrowserServer, readBrowserServer, readStartable } from "./browser-server.ts";
import { mayBeBrowser, namesBrowser, parseCommandLine } from "./command-line.ts";
import { type McpEntry, parseMcpFile } from "./mcp-file.ts";

const THIS_PROGRAM = fileURLToPath(new URL("../../cli/index.js", import.meta.url));

/** What `prove` could try in a file, if anything. A file that cannot be read is neither. */
export async function kindOfConfiguration(file: string): Promise<"mcp" | "declaration" | undefined> {
  const entries = await readInputFile(file, file)
    .then((bytes) => parseMcpFile(file, bytes))
    .catch(() => []);
  if (entries.some((entry) => whyLeftOut(entry) === undefined && entry.url === undefined)) return "mcp";
  const declared = await readConfig(file).catch(() => undefined);
  return declared && saysWhere(declared) ? "declaration" : undefined;
}

export async function readMcpConfiguration(file: string): Promise<Configuration> {
  const what = `The MCP configuration ${file}`;
  const bytes = await readInputFile(file, what);
  const entries = parseMcpFile(file, bytes);
  const leftOut = entries.flatMap((entry) => {
    const why = whyLeftOut(entry);
    return why === undefined ? [] : [{ name: entry.name, why }];
  });
  const browsers = entries.filter((entry) => whyLeftOut(entry) === undefined);
  if (browsers.length === 0) {
    refuse(
      [
        `${what} has no browser server to prove.`,
        ...leftOut.slice(0, 10).map(leftOutSentence),
        "Give a file that starts laneproof, @playwright/mcp or chrome-devtools-mcp.",
      ].join(" "),
    );
  }
  if (browsers.length > MOST_BROWSER_SERVERS)
    refuse(`${what} has more than ${MOST_BROWSER_SERVERS} browser servers. Prove it in parts.`);
  return joined("mcp", file, bytes, await Promise.all(browsers.map(readBrowserServer)), leftOut);
}

/** A declaration is tried as the server `laneproof mcp --config FILE`. */
export async function readDeclaration(file: string): Promise<Configuration> {
  const bytes = await readInputFile(file, `The declaration ${file}`);
  if ((await kindOfConfiguration(file)) === "mcp")
    refuse(`${file} is an MCP configuration. Give it to --mcp.`);
  const server = await readStartable(
    {
      name: recordedPath(file),
      words: [],
      cwd: process.cwd(),
      env: {},
      envFile: undefined,
      url: undefined,
      disabled: false,
      filledIn: [],
      unset: [],
    },
    { tools: "laneproof", start: [process.execPath, THIS_PROGRAM], args: ["mcp", "--config", file] },
  );
  return joined("declaration", file, bytes, [server], []);
}

function whyLeftOut({ name, disabled, url, words }: McpEntry): string | undefined {
  if (disabled) return "It is disabled.";
  if (url !== undefined)
    return namesBrowser(name) || namesBrowser(url)
      ? undefined
      : "It is a remote server, which cannot be proved from here.";
  const isBrowser =
    parseCommandLine(words).tools !== "other" ||
    mayBeBrowser(words) ||
    (words.length > 0 && namesBrowser(name));
  return isBrowser ? undefined : "It is no browser tool that laneproof knows.";
}

function leftOutSentence({ name, why }: ProvedConfiguration["leftOut"][number]): string {
  return `${JSON.stringify(name)} is left out. ${why}`;
}

async function joined(
  kind: "mcp" | "declaration",
  file: string,
  bytes: Uint8Array,
  servers: readonly BrowserServer[],
  leftOut: ProvedConfiguration["leftOut"],
): Promise<Configuration> {
  const digest = `sha256:${sha256(bytes)}`;
  const files = await subjectFiles([file, ...servers.flatMap((server) => server.files)]);
  if (!files.some((one) => one.digest === digest))
    refuse(`${file} is not a plain file, or changed while it was read. Save it as a file, and prove that.`);
  const warningsOf = ({ stated, warnings }: BrowserServer): string[] => {
    const { untried, warnings: more } = casesOf(stated);
    if (untried !== undefined) return [notTried(stated.name, untried)];
    return [...warnings, ...more].map((one) => `${JSON.stringify(stated.name)}: ${one}`);
  };
  return {
    scenario: kind === "mcp" ? MCP_SCENARIO : DECLARATION_SCENARIO,
    proved: { digest, servers: servers.map(({ stated }) => stated), leftOut },
    launches: JSON.stringify(servers.map(({ launch }) => launch ?? null)),
    subject: { kind, name: recordedPath(file), files },
    warnings: [...leftOut.map(leftOutSentence), ...servers.flatMap(warningsOf)],
  };
}

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, resolve, sep } from "node:path";
import { parseEnv } from "node:util";
import { parseJsonFile } from "@laneproof/core";
import { refuse } from "@laneproof/verify";
import { type Static, Type } from "typebox";
import { readTextFile } from "../input/files.ts";

const Text = Type.Optional(Type.String());
const Flag = Type.Optional(Type.Boolean());
const Value = Type.Union([Type.String(), Type.Number(), Type.Boolean(), Type.Null()]);

/** Clients add fields of their own, so none is refused. */
const EntrySchema = Type.Object({
  command: Text,
  args: Type.Optional(Type.Array(Type.Union([Type.String(), Type.Number()]))),
  env: Type.Optional(Type.Record(Type.String(), Value)),
  envFile: Text,
  cwd: Text,
  url: Text,
  serverUrl: Text,
  httpUrl: Text,
  disabled: Flag,
  enabled: Flag,
});
const Servers = Type.Optional(Type.Record(Type.String(), EntrySchema));
const Inputs = Type.Optional(Type.Array(Type.Object({ id: Type.String(), default: Text })));
const FileSchema = Type.Object({
  mcpServers: Servers,
  servers: Servers,
  inputs: Inputs,
  mcp: Type.Optional(Type.Object({ servers: Servers, inputs: Inputs })),
});

/** A server of an MCP configuration, with its variables filled in as a client would. */
export interface McpEntry {
  readonly name: string;
  readonly disabled: boolean;
  /** A remote server has this, and no words. */
  readonly url: string | undefined;
  /** The command and its arguments. */
  readonly words: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly envFile: string | undefined;
  readonly cwd: string;
  /** What the variables stood for. */
  readonly filledIn: readonly string[];
  /** The environment variables that it needs, and that are not set. */
  readonly unset: readonly string[];
}

export function parseMcpFile(file: string, bytes: Uint8Array, env = process.env): McpEntry[] {
  const what = `The MCP configuration ${file}`;
  const { mcpServers, servers, inputs = [], mcp } = parseJsonFile(FileSchema, bytes, what);
  const lists = [mcpServers, servers, mcp?.servers].filter((list) => list !== undefined);
  if (lists.length === 0)
    refuse(`${what} has no "mcpServers" or "servers". If it is a lane's declaration, give it to --config.`);
  const workspace = workspaceOf(file);
  const known: Record<string, string | undefined> = {
    workspaceFolder: workspace,
    workspaceRoot: workspace,
    CLAUDE_PROJECT_DIR: workspace,
    workspaceFolderBasename: basename(workspace),
    userHome: homedir(),
    pathSeparator: sep,
    "/": sep,
    ...Object.fromEntries(
      [...inputs, ...(mcp?.inputs ?? [])].map((one) => [inputVariable(one.id), one.default]),
    ),
  };
  return lists
    .flatMap((list) => Object.entries(list))
    .map(([name, entry]) => expanded(name, entry, workspace, { ...known, ...env }));
}

/** The entry's variables, with those of its `envFile`. */
export async function environmentOf({ env, envFile }: McpEntry): Promise<Record<string, string>> {
  if (envFile === undefined) return env;
  return { ...(parseEnv(await readTextFile(envFile, 'Its "envFile"')) as Record<string, string>), ...env };
}

/** Clients start a project's servers in the project's folder. Of any other file, that is not known. */
function workspaceOf(file: string): string {
  const folder = dirname(resolve(file));
  if (basename(file) === ".mcp.json") return folder;
  return [".vscode", ".cursor", ".gemini", ".roo"].includes(basename(folder))
    ? dirname(folder)
    : process.cwd();
}

/** VS Code would ask a person for `${input:api-key}`. */
function inputVariable(id: string): string {
  return `INPUT_${id.toUpperCase().replaceAll(/[^A-Z0-9]/g, "_")}`;
}

function expanded(
  name: string,
  entry: Static<typeof EntrySchema>,
  workspace: string,
  variables: Readonly<Record<string, string | undefined>>,
): McpEntry {
  const [filledIn, unset] = [[] as string[], new Set<string>()];
  const expand = (text: string | number | boolean): string =>
    String(text).replaceAll(
      /\$\{(?:(env|input):(?!-))?([^}:]{1,200})(?::-([^}]{0,2000}))?\}/g,
      (whole, kind: string | undefined, id: string, fallback: string | undefined) => {
        const variable = kind === "input" ? inputVariable(id) : id;
        const given = Object.hasOwn(variables, variable) ? variables[variable] : undefined;
        const value = given || (fallback ?? given ?? (kind === "env" ? "" : undefined));
        if (value === undefined) unset.add(variable);
        else filledIn.push(value);
        return value ?? whole;
      },
    );
  const cwd = resolve(workspace, expand(entry.cwd ?? "."));
  const command = expand(entry.command ?? "").trim();
  const args = (entry.args ?? []).map(expand);
  // Cursor takes a whole command line there.
  const isLine = args.length === 0 && !/["']/.test(command) && !existsSync(resolve(cwd, command));
  const env = Object.entries(entry.env ?? {}).flatMap(([key, value]) =>
    value === null ? [] : [[key, expand(value)] as const],
  );
  return {
    name,
    disabled: entry.disabled === true || entry.enabled === false,
    url: command === "" ? (entry.url ?? entry.serverUrl ?? entry.httpUrl) : undefined,
    words: command === "" ? [] : isLine ? command.split(/\s+/) : [command, ...args],
    env: Object.fromEntries(env),
    envFile: entry.envFile === undefined ? undefined : resolve(workspace, expand(entry.envFile)),
    cwd,
    filledIn,
    unset: [...unset],
  };
}

import { randomUUID } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { messageOf } from "@laneproof/core";
import { eachLine, looseMessage, type McpMessage, readMcpClient, within } from "@laneproof/host";
import { MCP_SERVERS, type McpServerRules } from "./mcp-servers.ts";
import { type ListedTool, offeredTools, refusalOfCall } from "./mcp-tools.ts";

const ASK_MS = 40_000;
const MOST_TOLD = 100;
const NOT_IN_LANE =
  "The server is not connected to its lane, so this call would not be guarded, and was not made. If somebody else has the lane, wait until it is handed back. Otherwise the operator must give the server {cdp} as its endpoint, and no browser of its own.";
const NOT_YET_IN_LANE =
  "The server is not connected to its lane, so this call would not be guarded, and was not made. If it connects only at its first call, the operator must put {cdp} in its command, as in: env LANEPROOF_CDP_URL={cdp} SERVER.";

export interface RelayedLane {
  hasClient(): Promise<boolean>;
  mayUpload(path: string): Promise<boolean>;
  /** Whether the command has `{cdp}` in its arguments. */
  readonly named: boolean;
  /** Is called once for each kind of refusal. */
  refused(why: string): void;
}

interface Peer {
  readonly from: Readable;
  readonly to: Writable;
}

interface ToolCall {
  readonly name?: unknown;
  readonly arguments?: unknown;
  readonly _meta?: Record<string, unknown>;
}

/** Stands between an MCP client and its server. No tool call passes until it is known to act in the lane. */
export class McpRelay {
  readonly #client: Writable;
  readonly #server: Writable;
  readonly #lane: RelayedLane;
  readonly #asked = new Map<unknown, () => void>();
  readonly #told = new Set<string>();
  #rules: McpServerRules | undefined;
  #listed = false;
  #inOrder: Promise<unknown> = Promise.resolve();

  constructor(client: Peer, server: Peer, lane: RelayedLane) {
    this.#client = client.to;
    this.#server = server.to;
    this.#lane = lane;
    eachLine(server.from, (line) => this.#fromServer(line));
    readMcpClient(client.from, {
      message: (message, line) => this.#fromClient(message, line),
      refuse: (line) => send(this.#client, line),
      end: () => this.#inTurn(() => this.#server.end()),
    });
  }

  #fromClient(message: McpMessage, line: string): void {
    if (message.method === "tools/call") this.#inTurn(() => this.#call(message, line));
    else if (message.method === "notifications/cancelled") this.#inTurn(() => send(this.#server, line));
    // Nothing else waits: a server may need its client's answer before it can connect.
    else send(this.#server, line);
  }

  #fromServer(line: string): void {
    const message = looseMessage(line) ?? {};
    const { serverInfo, tools } = (message.result ?? {}) as {
      serverInfo?: { name?: unknown };
      tools?: unknown;
    };
    const listed = Array.isArray(tools) ? (tools as ListedTool[]).filter((tool) => tool?.name) : undefined;
    this.#listed ||= listed !== undefined;
    this.#rules ??= MCP_SERVERS.find(
      ({ name, signature }) =>
        name === serverInfo?.name || listed?.some((tool) => signature.includes(tool.name)),
    );
    const asked = this.#asked.get(message.id);
    if (asked) return asked();
    if (listed === undefined || this.#rules === undefined) return send(this.#client, line);
    const result = { ...(message.result as object), tools: offeredTools(this.#rules, listed) };
    send(this.#client, JSON.stringify({ ...message, result }));
  }

  async #call({ id, params }: McpMessage, line: string): Promise<void> {
    const why = await this.#refusal(params ?? {}).catch(messageOf);
    if (why === undefined) return send(this.#server, line);
    if (this.#told.size < MOST_TOLD && !this.#told.has(why)) this.#lane.refused(why);
    if (this.#told.size < MOST_TOLD) this.#told.add(why);
    const result = { isError: true, content: [{ type: "text", text: `SCOPE_DENIED: ${why}` }] };
    if (id !== undefined) send(this.#client, JSON.stringify({ jsonrpc: "2.0", id, result }));
  }

  async #refusal({ name, arguments: args, _meta }: ToolCall): Promise<string | undefined> {
    if (typeof name !== "string") return "A tool's name is a text.";
    if (this.#rules === undefined && !this.#listed) await this.#ask("tools/list", {}, _meta);
    const rules = this.#rules;
    // Nothing is known that would make another server connect, so {cdp} in its command has to suffice.
    if (rules === undefined)
      return this.#lane.named || (await this.#lane.hasClient()) ? undefined : NOT_YET_IN_LANE;
    const why = await refusalOfCall(rules, name, args ?? {}, (path) => this.#lane.mayUpload(path));
    return why ?? ((await this.#drivesLane(rules, _meta)) ? undefined : NOT_IN_LANE);
  }

  /** Only the host can tell: flags, variables and files can each point a server at another browser. */
  async #drivesLane({ connectingCalls }: McpServerRules, meta: ToolCall["_meta"]): Promise<boolean> {
    for (const call of connectingCalls) {
      if (await this.#lane.hasClient()) return true;
      await this.#ask("tools/call", call, meta);
    }
    return this.#lane.hasClient();
  }

  /** A request of the relay's own, whose answer the client never sees. `meta` may say which protocol it speaks. */
  async #ask(method: string, params: object, meta: ToolCall["_meta"]): Promise<void> {
    if (!this.#server.writable) throw new Error("The server has ended.");
    const id = `laneproof-${randomUUID()}`;
    const answered = new Promise<void>((resolve) => this.#asked.set(id, resolve));
    const _meta = meta && { ...meta, progressToken: undefined };
    send(this.#server, JSON.stringify({ jsonrpc: "2.0", id, method, params: { ...params, _meta } }));
    if ((await within(ASK_MS, answered)) === "late")
      throw new Error("The server did not answer in time, so the call was not made.");
    this.#asked.delete(id);
  }

  /** The server has ended, and will answer nothing more. */
  close(): void {
    this.#server.destroy();
    for (const answered of this.#asked.values()) answered();
  }

  #inTurn(step: () => unknown): void {
    this.#inOrder = this.#inOrder.then(step);
  }
}

function send(to: Writable, line: string): void {
  if (to.writable) to.write(`${line}\n`);
}

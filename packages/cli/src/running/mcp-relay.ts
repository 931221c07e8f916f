import { randomUUID } from "node:crypto";
import type { Readable, Writable } from "node:stream";
import { isLaneStopped, messageOf, type News, type Waiting } from "@laneproof/core";
import {
  contentOf,
  eachLine,
  looseMessage,
  type McpMessage,
  readMcpClient,
  refusalOf,
  within,
} from "@laneproof/host";
import { AddedTools, withinPatience } from "./added-tools.ts";
import { HeldCalls, type ServerCall } from "./held-calls.ts";
import type { LaneCall } from "../managed-lane/lane-calls.ts";
import { isOneOf, MCP_SERVERS, type McpServerRules } from "./mcp-servers.ts";
import { type ListedTool, offeredTools, refusalOfCall } from "./mcp-tools.ts";
import { isFailure, isFinal, Notes, withNote } from "./notes.ts";

const ASK_MS = 40_000;
const LAST_ANSWERS_MS = 1000;
const MOST_TOLD = 100;
const MOST_LIST_PAGES = 100;
const NOT_IN_LANE =
  "The server is not connected to its lane, so this call would not be guarded, and was not made. If somebody else has the lane, wait until it is handed back. Otherwise the operator must give the server {cdp} as its endpoint, and no browser of its own.";
const NOT_YET_IN_LANE =
  "The server is not connected to its lane, so this call would not be guarded, and was not made. If it connects only at its first call, the operator must put {cdp} in its command, as in: env LANEPROOF_CDP_URL={cdp} SERVER.";
const STUCK =
  "This call waits for a person. The browser has it and may still finish it, so do not repeat it. Its own result will not come: look at the page once the request is settled.";
const AFTER_CANCELLED =
  "This call was not made, because you have missed the result of a cancelled call, and this one might repeat what it did. If it does not, make it again.";
const ANOTHER_TAB =
  "This call was not made, because the server has connected to the browser anew, and may be in another tab than before. List the tabs, select yours, and take a new snapshot.";

export interface RelayedLane {
  hasClient(): Promise<boolean>;
  pageCount(): Promise<number>;
  mayUpload(path: string): Promise<boolean>;
  readonly call: LaneCall;
  readonly hasSecrets: boolean;
  /** Whether the command has `{cdp}` in its arguments. */
  readonly named: boolean;
  /** Is called once for each kind of refusal. */
  refused(why: string): void;
}

interface Peer {
  readonly from: Readable;
  readonly to: Writable;
}

interface CallParams {
  readonly name?: unknown;
  readonly arguments?: unknown;
  readonly _meta?: Record<string, unknown>;
}

/** A client's tool call, until both the client and the server are done with it. */
interface OpenCall {
  readonly id: unknown;
  readonly progressToken: unknown;
  readonly cancelled: AbortController;
  /** Aborts when the server has answered, or nobody waits for that. */
  readonly over: AbortController;
  /** `answered-early`: the client has had the relay's answer, and the server's is dropped. */
  state: "here" | "at-server" | "answered-early";
}

/**
 * Stands between an MCP client and its server. No tool call passes until it is known to act in the lane, and each result
 * gets the lane's news.
 */
export class McpRelay {
  readonly #client: Writable;
  readonly #server: Writable;
  readonly #lane: RelayedLane;
  readonly #added: AddedTools;
  readonly #notes: Notes;
  readonly #held: HeldCalls;
  readonly #asked = new Map<unknown, (result?: unknown) => void>();
  readonly #calls = new Map<unknown, OpenCall>();
  /** The ids of the client's requests whose answers have the server's instructions. */
  readonly #greetings = new Set<unknown>();
  /** The server's tools that promise structured content. */
  readonly #structured = new Set<string>();
  readonly #readOnly = new Set<string>();
  readonly #answering = new Set<Promise<void>>();
  readonly #told = new Set<string>();
  #rules: McpServerRules | undefined;
  #listed = false;
  /** `lost`: the server was disconnected, as by a takeover, and the agent has made no call in the browser since. */
  #connection: "none" | "known" | "lost" = "none";
  #inOrder: Promise<unknown> = Promise.resolve();

  constructor(client: Peer, server: Peer, lane: RelayedLane) {
    this.#client = client.to;
    this.#server = server.to;
    this.#lane = lane;
    this.#added = new AddedTools(lane.hasSecrets);
    this.#notes = new Notes(lane.call, this.#added);
    this.#held = new HeldCalls(async (known, waitMs, signal) => {
      const { waiting } = await lane.call("news", { known, waitMs }, signal ?? AbortSignal.timeout(ASK_MS));
      if (waiting === undefined) throw new Error("Somebody else has the lane.");
      return waiting;
    });
    eachLine(server.from, (line) => this.#fromServer(line));
    readMcpClient(client.from, {
      message: (message, line) => this.#fromClient(message, line),
      refuse: (line) => send(this.#client, line),
      end: () =>
        this.#inTurn(async () => {
          // A client may send all its calls at once, and the server's end would cut off those to the lane.
          await within(LAST_ANSWERS_MS, Promise.all(this.#answering));
          this.#server.end();
        }),
    });
  }

  /** The server has ended, and will answer nothing more. Resolves when its last answers have been passed on. */
  async close(): Promise<void> {
    this.#server.destroy();
    for (const answered of this.#asked.values()) answered();
    for (const { over } of this.#calls.values()) over.abort();
    await Promise.all(this.#answering);
  }

  #fromClient(message: McpMessage, line: string): void {
    const { id, method, params } = message;
    if (method !== undefined && this.#calls.has(id)) {
      const error = { code: -32_600, message: "INVALID: An earlier request has this id. Use a new one." };
      return this.#send({ jsonrpc: "2.0", id, error });
    }
    if (method === "initialize" || method === "server/discover") this.#greetings.add(id);
    if (method === "tools/call") {
      const call = this.#open(id, params ?? {});
      this.#inTurn(() => this.#call(call, params ?? {}, line));
    } else if (method === "notifications/cancelled") {
      this.#cancel((params as { requestId?: unknown } | undefined)?.requestId);
      this.#inTurn(() => send(this.#server, line));
    }
    // Nothing else waits: a server may need its client's answer before it can connect.
    else send(this.#server, line);
  }

  #open(id: unknown, { _meta }: CallParams): OpenCall {
    const [cancelled, over] = [new AbortController(), new AbortController()];
    const call: OpenCall = { id, progressToken: _meta?.progressToken, cancelled, over, state: "here" };
    // Nobody reads the answer to a call without an id.
    if (id === undefined) for (const one of [cancelled, over]) one.abort();
    else this.#calls.set(id, call);
    return call;
  }

  #cancel(id: unknown): void {
    const call = this.#calls.get(id);
    if (call === undefined) return;
    if (call.state !== "answered-early") this.#calls.delete(id);
    this.#notes.cancelled();
    call.cancelled.abort();
    call.over.abort();
  }

  #fromServer(line: string): void {
    const message = looseMessage(line) ?? {};
    if (message.method !== undefined)
      return this.#isLateProgress(message) ? undefined : send(this.#client, line);
    const call = this.#calls.get(message.id);
    if (call) return this.#serverAnswered(call, message, line);
    const result = (message.result ?? {}) as Record<string, unknown>;
    const listed = this.#learnFrom(result);
    const asked = this.#asked.get(message.id);
    if (asked) return asked(result);
    if (this.#greetings.delete(message.id) && message.result) {
      const instructions = this.#added.instructions(result.instructions);
      return this.#send({ ...message, result: { ...result, instructions } });
    }
    if (listed === undefined) return send(this.#client, line);
    const offered = this.#rules ? offeredTools(this.#rules, listed) : listed;
    // Only the last page shows which names are free.
    const tools = result.nextCursor ? offered : [...offered, ...this.#added.listed()];
    this.#send({ ...message, result: { ...result, tools } });
  }

  #isLateProgress({ method, params }: McpMessage): boolean {
    const token = (params as { progressToken?: unknown } | undefined)?.progressToken;
    if (method !== "notifications/progress" || token === undefined) return false;
    return [...this.#calls.values()].some(
      (call) => call.state === "answered-early" && call.progressToken === token,
    );
  }

  /** Notes which server this is and which tools it has. Gives the tools, if this answer lists them. */
  #learnFrom({ serverInfo, tools, nextCursor }: Record<string, unknown>): ListedTool[] | undefined {
    const listed = Array.isArray(tools) ? (tools as ListedTool[]).filter((tool) => tool?.name) : undefined;
    this.#listed ||= listed !== undefined && !nextCursor;
    this.#added.seen(listed ?? []);
    for (const { name, outputSchema, annotations } of listed ?? []) {
      if (outputSchema) this.#structured.add(name);
      if (annotations?.readOnlyHint === true) this.#readOnly.add(name);
    }
    this.#rules ??= MCP_SERVERS.find(
      ({ name, signature }) =>
        name === (serverInfo as { name?: unknown } | undefined)?.name ||
        listed?.some((tool) => signature.includes(tool.name)),
    );
    return listed;
  }

  #serverAnswered(call: OpenCall, message: McpMessage, line: string): void {
    call.over.abort();
    if (call.state === "answered-early") return void this.#calls.delete(call.id);
    if (call.state !== "at-server") return;
    call.state = "here";
    this.#answer(call, async () => {
      const occasion = isFinal(message) && { failed: isFailure(message), answered: true };
      const note = occasion && (await this.#notes.take(occasion, call.cancelled.signal));
      return note ? JSON.stringify(withNote(message, note)) : line;
    });
  }

  async #call(call: OpenCall, { name, arguments: given, _meta }: CallParams, line: string): Promise<void> {
    try {
      if (typeof name !== "string") return this.#refuse(call, "A tool's name is a text.");
      const behindOnNews = await this.#notes.catchUp();
      if (behindOnNews || this.#rules === undefined) await this.#learnTools(_meta);
      const args = Object(given) as ServerCall["args"];
      const added = this.#added.meant(name);
      if (added !== undefined) return this.#answer(call, () => this.#callLane(call, added, args));
      const asked = { name, args, rules: this.#rules };
      const withheld =
        asked.rules && (await refusalOfCall(asked.rules, name, args, (path) => this.#lane.mayUpload(path)));
      if (withheld) return this.#refuse(call, withheld);
      if (behindOnNews && !this.#readOnly.has(name))
        return this.#answerInPlace(call, AFTER_CANCELLED, [], true);
      const waiting = await this.#held
        .now()
        .catch((error: unknown) => (isLaneStopped(error) ? Promise.reject(error) : []));
      const objection = this.#held.objection(asked, waiting);
      if (objection) return this.#answerInPlace(call, objection, waiting, true);
      const outside = await this.#refusalOutsideLane(_meta);
      if (outside) return this.#refuse(call, outside);
      if (await this.#mayActInAnotherTab(asked, _meta))
        return this.#answerInPlace(call, ANOTHER_TAB, [], true);
      if (call.id !== undefined && call.cancelled.signal.aborted) return;
      call.state = "at-server";
      send(this.#server, line);
      void this.#held.stuck(asked, waiting, call.over.signal).then((behind) => {
        if (behind.length === 0 || call.over.signal.aborted) return;
        call.state = "answered-early";
        // A client takes a result that lacks the promised structured content only as an error.
        this.#answerInPlace(call, STUCK, behind, this.#structured.has(name));
      });
    } catch (error) {
      if (isLaneStopped(error)) this.#answerInPlace(call, "This call was not made.", [], true);
      else this.#refuse(call, messageOf(error));
    }
  }

  async #callLane({ id, cancelled, over }: OpenCall, tool: string, args: object): Promise<string> {
    const withUnsent = (news: readonly News[] = []): { news?: News[] } => {
      this.#notes.keep(news);
      const all = cancelled.signal.aborted ? [] : this.#notes.unsent();
      return all.length > 0 ? { news: all } : {};
    };
    const result = await this.#lane.call(tool, withinPatience(args), over.signal).then(
      (answer) => contentOf({ ...answer, otherEffects: undefined, ...withUnsent(answer.news) }),
      (error: unknown) => refusalOf(over.signal.aborted ? new Error("The server has ended.") : error),
    );
    const renamed = this.#added.renamedIn(JSON.stringify(result)).map((text) => ({ type: "text", text }));
    return JSON.stringify({
      jsonrpc: "2.0",
      id,
      result: { ...result, content: [...result.content, ...renamed] },
    });
  }

  #refuse(call: OpenCall, why: string): void {
    if (this.#told.size < MOST_TOLD && !this.#told.has(why)) this.#lane.refused(why);
    if (this.#told.size < MOST_TOLD) this.#told.add(why);
    const result = { isError: true, content: [{ type: "text", text: `SCOPE_DENIED: ${why}` }] };
    const answer = { jsonrpc: "2.0", id: call.id, result };
    this.#answer(call, async () => {
      const note = await this.#notes.take({ failed: false, answered: false }, call.cancelled.signal);
      return JSON.stringify(note ? withNote(answer, note) : answer);
    });
  }

  #answerInPlace(call: OpenCall, lead: string, waiting: readonly Waiting[], isError: boolean): void {
    this.#answer(call, async () => {
      const text = await this.#notes.take(
        { failed: false, answered: false, lead, waiting },
        call.cancelled.signal,
      );
      const result = { ...(isError && { isError }), content: [{ type: "text", text }] };
      return JSON.stringify({ jsonrpc: "2.0", id: call.id, result });
    });
  }

  /** Sends a call's one answer, unless the client has cancelled the call by the time that it is ready. */
  #answer(call: OpenCall, compose: () => Promise<string>): void {
    if (call.cancelled.signal.aborted) return;
    const sent = compose().then((line) => {
      this.#answering.delete(sent);
      if (call.cancelled.signal.aborted) return;
      if (call.state !== "answered-early") this.#calls.delete(call.id);
      send(this.#client, line);
    });
    this.#answering.add(sent);
  }

  /** A client may call a tool without having listed any. */
  async #learnTools(meta: CallParams["_meta"]): Promise<void> {
    let cursor: unknown;
    for (let page = 0; !this.#listed && page < MOST_LIST_PAGES; page++) {
      const result = await this.#ask("tools/list", { cursor }, meta);
      cursor = (result as { nextCursor?: unknown } | undefined)?.nextCursor;
      if (!cursor) return;
    }
  }

  /** Only the host can tell: flags, variables and files can each point a server at another browser. */
  async #refusalOutsideLane(meta: CallParams["_meta"]): Promise<string | undefined> {
    // Nothing is known that would make another server connect, so {cdp} in its command has to suffice.
    if (this.#rules === undefined)
      return this.#lane.named || (await this.#lane.hasClient()) ? undefined : NOT_YET_IN_LANE;
    for (const call of this.#rules.connectingCalls) {
      if (await this.#lane.hasClient()) return undefined;
      if (this.#connection === "known") this.#connection = "lost";
      await this.#ask("tools/call", call, meta);
    }
    return (await this.#lane.hasClient()) ? undefined : NOT_IN_LANE;
  }

  /** A server that connects anew forgets its current tab, and starts in the first. */
  async #mayActInAnotherTab({ name, args, rules }: ServerCall, meta: CallParams["_meta"]): Promise<boolean> {
    const lost = this.#connection === "lost";
    this.#connection = "known";
    if (!lost || (await this.#lane.pageCount()) < 2) return false;
    await this.#learnTools(meta);
    return !(this.#readOnly.has(name) || args.action === "list" || isOneOf(rules?.switchesTab, name, args));
  }

  /** A request of the relay's own, whose answer the client never sees. `meta` may say which protocol it speaks. */
  async #ask(method: string, params: object, meta: CallParams["_meta"]): Promise<unknown> {
    if (!this.#server.writable) throw new Error("The server has ended.");
    const id = `laneproof-${randomUUID()}`;
    const answered = new Promise<unknown>((resolve) => this.#asked.set(id, resolve));
    const _meta = meta && { ...meta, progressToken: undefined };
    send(this.#server, JSON.stringify({ jsonrpc: "2.0", id, method, params: { ...params, _meta } }));
    const result = await within(ASK_MS, answered);
    if (result === "late") throw new Error("The server did not answer in time, so the call was not made.");
    this.#asked.delete(id);
    return result;
  }

  #send(message: object): void {
    send(this.#client, JSON.stringify(message));
  }

  #inTurn(step: () => unknown): void {
    this.#inOrder = this.#inOrder.then(step);
  }
}

function send(to: Writable, line: string): void {
  if (to.writable) to.write(`${line}\n`);
}

import type { Readable, Writable } from "node:stream";
import type { ProtocolMapping } from "devtools-protocol/types/protocol-mapping.js";
import { LIMITS } from "../runtime/limits.ts";
import { MessageReader, type Oversized } from "./message-reader.ts";

export type Method = keyof ProtocolMapping.Commands;
export type ParamsOf<M extends Method> = ProtocolMapping.Commands[M]["paramsType"][0];
export type ResultOf<M extends Method> = ProtocolMapping.Commands[M]["returnType"];

export type CdpEvent = {
  [M in keyof ProtocolMapping.Events]: {
    method: M;
    params: ProtocolMapping.Events[M][0];
    sessionId?: string;
  };
}[keyof ProtocolMapping.Events];

export interface CdpReply {
  result?: unknown;
  error?: { code: number; message: string; data?: unknown };
}

export interface Command {
  readonly method: string;
  readonly params?: unknown;
}

/** Chromium's own code for a session that does not exist. Playwright knows to expect it. */
/** For `Network.enable` on a session of the host's, which needs no bodies. */
export const NO_BUFFERS = { maxTotalBufferSize: 1, maxResourceBufferSize: 1, maxPostDataSize: 1 };

export const SESSION_GONE = { code: -32_001, message: "Session with given id not found." };

/** Chromium closes its pipe, and with it every lane, on a message over 100 MB. */
const MOST_MESSAGE_BYTES = 96 * 1024 * 1024;

export const TOO_LONG: string = `An answer or event from the browser has at most ${LIMITS.answerBytes / 2 ** 20} MiB and ${LIMITS.answerValues} values`;

export class CdpError extends Error {
  readonly reply: CdpReply;

  constructor(method: string, reply: CdpReply) {
    super(`${method}: ${reply.error?.message}`);
    this.reply = reply;
  }
}

/** One CDP session on the pipe. Its replies and events are delivered in the order in which Chromium sent them. */
export class CdpSession {
  readonly id: string;
  onEvent: (event: CdpEvent) => void = () => undefined;
  /** Called for an event that exceeded the size limit. */
  onDropped: (event: Oversized) => void = () => undefined;
  #adopter: CdpSession | undefined;
  readonly #pipe: CdpPipe;
  readonly #waiting = new Map<number, (reply: CdpReply) => void>();
  readonly #children = new Set<CdpSession>();
  readonly #adopted = new Set<CdpSession>();
  readonly #parent: CdpSession | undefined;
  #ended = false;

  constructor(pipe: CdpPipe, id: string, parent?: CdpSession) {
    this.#pipe = pipe;
    this.id = id;
    this.#parent = parent;
    if (parent) parent.#children.add(this);
  }

  get ended(): boolean {
    return this.#ended;
  }

  /** Calls `onReply` exactly once. A callback, because a promise would let later events overtake the reply. */
  relay({ method, params }: Command, onReply: (reply: CdpReply) => void): void {
    if (this.#ended) return onReply({ error: SESSION_GONE });
    const id = this.#pipe.write(method, params, this.id);
    if (id === undefined)
      return onReply({ error: { code: -32_602, message: "LIMIT: The message is too large. Send less." } });
    this.#waiting.set(id, onReply);
  }

  send<M extends Method>(method: M, params?: ParamsOf<M>): Promise<ResultOf<M>> {
    return new Promise((resolve, reject) => {
      this.relay({ method, params }, (reply) =>
        reply.error ? reject(new CdpError(method, reply)) : resolve(reply.result as ResultOf<M>),
      );
    });
  }

  /** Attaches to a target, under this session. */
  async attach(targetId: string): Promise<CdpSession> {
    return this.#pipe.session(
      (await this.send("Target.attachToTarget", { targetId, flatten: true })).sessionId,
    );
  }

  /** The session that hears of this one's end in place of its parent. */
  get adopter(): CdpSession | undefined {
    return this.#adopter;
  }

  /** Takes over a session that another has attached: `detach` ends it too. */
  adopt(child: CdpSession): void {
    child.#adopter = this;
    this.#adopted.add(child);
  }

  /** Ends the pause for this session. Detaching does not: the page's first navigation would wait for ever (Chromium 156). */
  resume(): void {
    this.relay({ method: "Runtime.runIfWaitingForDebugger" }, () => undefined);
  }

  /** Ends this session and those below it. Whatever was installed through them goes too. */
  async detach(): Promise<void> {
    if (this.#adopter) this.resume();
    // Chromium takes commands in order, so these are gone when the last one is answered.
    for (const child of this.#adopted) void child.detach();
    await this.#parent?.send("Target.detachFromTarget", { sessionId: this.id }).catch(() => undefined);
  }

  /** Called by the pipe with a command's reply. */
  settle(id: number, reply: CdpReply): void {
    const onReply = this.#waiting.get(id);
    this.#waiting.delete(id);
    onReply?.(reply);
  }

  /** Called by the pipe when the session ends. Chromium answers none of its pending commands, so this fails them. */
  end(): void {
    this.#ended = true;
    this.#pipe.forget(this);
    if (this.#parent) this.#parent.#children.delete(this);
    if (this.#adopter) this.#adopter.#adopted.delete(this);
    for (const child of this.#children) child.end();
    for (const id of this.#waiting.keys()) this.settle(id, { error: SESSION_GONE });
  }
}

/** The DevTools protocol over `--remote-debugging-pipe`: JSON messages, each ended by a zero byte. */
export class CdpPipe {
  readonly root: CdpSession = new CdpSession(this, "");
  readonly #sessions = new Map<string, CdpSession>([["", this.root]]);
  readonly #output: Writable;
  #lastId = 0;

  constructor(input: Readable, output: Writable) {
    this.#output = output;
    const reader = new MessageReader(
      (bytes) => this.#dispatch(bytes),
      (message) => this.#drop(message),
    );
    input.on("data", (chunk: Buffer) => reader.read(chunk));
    input.on("close", () => this.root.end());
    // A broken pipe shows as the browser's exit, which is handled there.
    input.on("error", () => undefined);
    output.on("error", () => undefined);
  }

  get sessionCount(): number {
    return this.#sessions.size;
  }

  /** The session with this id. One that has already ended refuses every command. */
  session(id: string): CdpSession {
    const known = this.#sessions.get(id);
    if (known) return known;
    const gone = new CdpSession(this, id);
    gone.end();
    return gone;
  }

  /** A new browser-level session. The sessions that it attaches are its children, and end with it. */
  async browserSession(): Promise<CdpSession> {
    return this.session((await this.root.send("Target.attachToBrowserTarget")).sessionId);
  }

  /** Called by sessions. Returns the command's id, or undefined if it is too large to send. */
  write(method: string, params: unknown, sessionId: string): number | undefined {
    // Chromium's ids are 32-bit.
    const id = (this.#lastId = (this.#lastId % 0x7f_ff_ff_ff) + 1);
    const text = `${JSON.stringify({ id, method, params, sessionId: sessionId || undefined })}\0`;
    // Counting bytes takes a pass over the text, and no character has more than three.
    if (3 * text.length > MOST_MESSAGE_BYTES && Buffer.byteLength(text) > MOST_MESSAGE_BYTES)
      return undefined;
    this.#output.write(text);
    return id;
  }

  /** Called by a session that has ended. */
  forget(session: CdpSession): void {
    this.#sessions.delete(session.id);
  }

  #drop(message: Oversized): void {
    const session = this.#sessions.get(message.sessionId ?? "");
    if (message.id === undefined) return session?.onDropped(message);
    const advice = "The command was carried out, and its answer dropped. Ask for it in parts.";
    session?.settle(message.id, { error: { code: -32_000, message: `LIMIT: ${TOO_LONG}. ${advice}` } });
  }

  #dispatch(bytes: Buffer): void {
    let message: (CdpEvent & { id?: undefined }) | (CdpReply & { id: number; sessionId?: string });
    try {
      message = JSON.parse(bytes.toString()) as typeof message;
    } catch {
      // A message that is not JSON must not end the other lanes.
      return;
    }
    const session = this.#sessions.get(message.sessionId ?? "");
    if (session === undefined) return;
    if (message.id !== undefined) return session.settle(message.id, message);

    if (message.method === "Target.attachedToTarget") {
      this.#sessions.set(message.params.sessionId, new CdpSession(this, message.params.sessionId, session));
    }
    const detached =
      message.method === "Target.detachedFromTarget"
        ? this.#sessions.get(message.params.sessionId)
        : undefined;
    if (message.method !== undefined) (detached?.adopter ?? session).onEvent(message);
    detached?.end();
  }
}

import { randomBytes } from "node:crypto";
import type { Duplex, Writable } from "node:stream";
import * as ws from "ws";
import type { MessageGate, Permit } from "../http/request.ts";
import { LIMITS } from "../runtime/limits.ts";
import { ignore, LightAbortController } from "../runtime/signals.ts";

/** Past this many queued effects, the page's further messages wait in its socket. */
const MOST_WAITING = 100;

/** `ws` exports its frame reader and writer, but its type declarations leave them out. */
const { Receiver, Sender } = ws as unknown as {
  Receiver: new (options: { isServer: true; maxPayload: number }) => Writable;
  Sender: new (socket: Duplex) => {
    send(data: Buffer, options: { binary: boolean; mask: true; fin: true }): void;
    ping(data: Buffer, mask: true): void;
    pong(data: Buffer, mask: true): void;
    close(code: number | undefined, reason: Buffer, mask: true): void;
  };
};

/**
 * Carries a page's side of a WebSocket to the server, one judged message at a time. Messages keep their order, except
 * that reads overtake an effect that is held. A refused message is dropped.
 */
export class MessageRelay {
  readonly #page: Duplex;
  readonly #server: Duplex;
  readonly #gate: MessageGate;
  readonly #protocol: string | undefined;
  readonly #sender: InstanceType<typeof Sender>;
  readonly #closed = new LightAbortController();
  /** Effects that have left, by the payload of the ping behind each. Its pong shows that the server has read it. */
  readonly #unread = new Map<string, Permit>();
  #tail = "";
  #lastEffect: Promise<unknown> = Promise.resolve();
  #waiting = 0;

  constructor(page: Duplex, server: Duplex, gate: MessageGate, protocol: string | undefined) {
    this.#page = page;
    this.#server = server;
    this.#gate = gate;
    this.#protocol = protocol;
    this.#sender = new Sender(server);
  }

  /** Call it once the server's side is being piped to the page. */
  start(): void {
    this.#server.on("data", (chunk: Buffer) => this.#hear(chunk)).once("close", () => this.#close());
    this.#carry().then(
      () => this.#server.end(),
      () => this.#server.destroy(),
    );
  }

  async #carry(): Promise<void> {
    const steps: (() => unknown)[] = [];
    const receiver = new Receiver({ isServer: true, maxPayload: LIMITS.judgedMessageBytes })
      .on("error", ignore)
      .on("message", (data: Buffer, binary: boolean) => steps.push(() => this.#judge(data, binary)))
      .on("ping", (data: Buffer) => steps.push(() => this.#sender.ping(data, true)))
      .on("pong", (data: Buffer) => steps.push(() => this.#sender.pong(data, true)))
      .on("conclude", (code: number, reason: Buffer) =>
        steps.push(() => {
          this.#closed.abort(new Error("the page closed its WebSocket"));
          this.#sender.close(code === 1005 ? undefined : code, reason, true);
        }),
      );
    for await (const chunk of this.#page.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
      if (receiver.writableEnded) continue;
      await new Promise<void>((resolve, reject) =>
        receiver.write(chunk, (error) => (error ? reject(error) : resolve())),
      );
      for (const step of steps.splice(0)) await step();
      if (this.#server.writableNeedDrain)
        await new Promise((written) => this.#server.write(Buffer.alloc(0), written));
    }
  }

  /** Resolves when the next message may be judged. */
  async #judge(data: Buffer, binary: boolean): Promise<void> {
    if (this.#waiting >= MOST_WAITING) await this.#lastEffect;
    const earlier = this.#lastEffect;
    await new Promise<void>((goOn) => {
      const send = async (permit: Permit): Promise<void> => {
        if (permit.kind === "effect" && this.#waiting > 1) {
          goOn();
          await earlier;
        }
        await this.#send(data, binary, permit);
      };
      this.#waiting++;
      const done = this.#gate
        .admit({ data, binary, protocol: this.#protocol }, this.#closed, goOn)
        .then(send)
        .catch(ignore)
        .then(() => {
          this.#waiting--;
          goOn();
        });
      this.#lastEffect = this.#waiting > 1 ? Promise.all([earlier, done]).then(ignore) : done;
    });
  }

  async #send(data: Buffer, binary: boolean, permit: Permit): Promise<void> {
    try {
      this.#closed.throwIfAborted();
      permit.leaving();
    } catch {
      return permit.ended({ kind: "not-sent", reason: "Its WebSocket or its lease had ended." });
    }
    this.#sender.send(data, { binary, mask: true, fin: true });
    if (permit.kind === "read") return;
    const receipt = randomBytes(8).toString("hex");
    this.#unread.set(receipt, permit);
    this.#sender.ping(Buffer.from(receipt), true);
  }

  /** Server frames are unmasked, so a pong's payload appears in the stream as it is. The page ignores a pong. */
  #hear(chunk: Buffer): void {
    if (this.#unread.size === 0) return;
    const text = this.#tail + chunk.toString("latin1");
    this.#tail = text.slice(-16);
    const sent = [...this.#unread];
    // A server may answer only the latest of several pings.
    const last = sent.findLastIndex(([receipt]) => text.includes(receipt));
    for (const [receipt, permit] of sent.slice(0, last + 1)) {
      this.#unread.delete(receipt);
      void permit
        .ended({ kind: "answered", status: 101, heard: true })
        .then(() => permit.delivered?.("whole"));
    }
  }

  #close(): void {
    this.#closed.abort(new Error("the WebSocket closed"));
    for (const permit of this.#unread.values())
      void permit.ended({
        kind: "lost",
        reason: "Its WebSocket closed before the server had shown that it read it.",
      });
    this.#unread.clear();
  }
}

import type { Writable } from "node:stream";
import type { HeaderLines } from "../../http/headers.ts";
import { AnswerBody } from "../connection/answer-body.ts";
import { checkFields, headOf, isInterim } from "./headers.ts";
import { type Answer, BadAnswer } from "../connection/server-connection.ts";

/** The flow-control window: the most that is buffered for a slow reader. The default, 64 KiB, would cap throughput. */
export const STREAM_WINDOW = 2 * 1024 * 1024;

interface Listener {
  earlyHints(headers: HeaderLines): void;
  answered(answer: Answer): void;
  /** It failed before its head had come. */
  failed(error: unknown): void;
  /** The server may send this many more bytes. */
  grant(bytes: number): void;
}

type State =
  | { readonly kind: "unheard" | "interim" | "whole" | "failed" }
  | { readonly kind: "body" | "trailers"; readonly status: number; readonly body: AnswerBody };

/** Puts one stream's response together. Its methods throw `BadAnswer` for what Chromium refuses. */
export class Http2Response {
  readonly #listener: Listener;
  #state: State = { kind: "unheard" };
  /** Bytes of the window that the server has used. */
  #used = 0;

  constructor(listener: Listener) {
    this.#listener = listener;
  }

  get stage(): State["kind"] {
    return this.#state.kind;
  }

  get over(): boolean {
    return this.stage === "whole" || this.stage === "failed";
  }

  headers(fields: HeaderLines): void {
    checkFields(fields);
    if (this.#state.kind === "trailers") throw new BadAnswer("it has trailers twice");
    if (this.#state.kind === "body") {
      this.#state = { ...this.#state, kind: "trailers" };
      return;
    }
    const head = headOf(fields);
    if (isInterim(head.status)) {
      this.#state = { kind: "interim" };
      if (head.status === 103) this.#listener.earlyHints(head.headers);
      return;
    }
    const body = new AnswerBody(() => this.#widen());
    this.#state = { kind: "body", status: head.status, body };
    this.#listener.answered({ kind: "response", protocol: "h2", statusText: "", ...head, body });
  }

  /** `counted` includes the frame's padding. */
  data(piece: Buffer, counted: number): void {
    const state = this.#state;
    if (!("body" in state) || (state.kind === "trailers" && piece.length > 0))
      throw new BadAnswer("its body comes before its headers or after its trailers");
    this.#used += counted;
    if (this.#used > STREAM_WINDOW) throw new BadAnswer("it ignores HTTP/2's flow control");
    if (piece.length > 0) state.body.add(piece);
    else if (state.body.readableLength < state.body.readableHighWaterMark) this.#widen();
  }

  /** A server may accept a request before it has read the body. The answer then ends with the `upload`, as in Chromium. */
  end(upload?: Writable): void {
    const state = this.#state;
    if (!("body" in state)) throw new BadAnswer("it ended before its headers");
    this.#state = { kind: "whole" };
    if (upload?.writableFinished === false && state.status < 400)
      upload.once("close", () => state.body.finish());
    else state.body.finish();
  }

  fail(error: Error): void {
    if (this.over) return;
    const state = this.#state;
    this.#state = { kind: "failed" };
    if ("body" in state) state.body.breakOff(error);
    else this.#listener.failed(error);
  }

  #widen(): void {
    if (this.over || this.#used < STREAM_WINDOW / 4) return;
    this.#listener.grant(this.#used);
    this.#used = 0;
  }
}

import { Transform } from "node:stream";
import { finished } from "node:stream/promises";
import { boundaryOf, LaneproofError, messageOf } from "@laneproof/core";
import { leavingNoData, neverADocument, REDIRECTS, stayingOnTheWeb } from "../http/confinement.ts";
import { type HeaderLines, headersForBrowser, headersForServer, recordOf } from "../http/headers.ts";
import { withoutPrompt } from "../http/password-prompts.ts";
import type { Delivery, DoorRequest, Permit } from "../http/request.ts";
import { awakeNow, setAwakeTimeout } from "../runtime/awake-clock.ts";
import { ignore, LightAbortController, onAbort, type Signal, unlessAborted } from "../runtime/signals.ts";
import type { Downstream } from "./downstream.ts";
import type { Gate } from "./gate.ts";
import type { KeptPdfs } from "./kept-pdfs.ts";
import { MessageRelay } from "./messages.ts";
import { isBackground, purposeOf } from "./purpose.ts";
import { brokenOff, readFailureOf } from "./read-failure.ts";
import { refuse } from "./refusal.ts";
import { RequestBody } from "./request-body.ts";
import { type Answer, NotProcessed } from "./connection/server-connection.ts";
import { parseTarget, type Target } from "./target.ts";
import type { Upstream } from "./upstream.ts";

/** A body this small is buffered before it is sent, so that a page that aborts cannot truncate it. */
const SMALL_BODY_BYTES = 64 * 1024;
/** Chromium retries a request on 408 and 421, and would take 407 as the door's own proxy authentication challenge. */
const WITHHELD_STATUSES = { read: [407], effect: [407, 408, 421] };
const STREAMS = /event-stream|ndjson|jsonl/i;
const STREAM_GRACE_MS = 1500;
const DOOR_CLOSED = new Error("the lane's door closed");

export interface ExchangeContext {
  readonly gate: Gate;
  readonly pdfs: KeptPdfs;
  readonly upstream: Upstream;
  readonly effectDeadlineMs: number;
}

/** One request, from the browser through the gate to the server, and its response back. */
export class Exchange {
  readonly #downstream: Downstream;
  readonly #context: ExchangeContext;
  readonly #body: RequestBody;
  /** Aborts the upstream request. */
  readonly #stop = new LightAbortController();
  readonly #cut = new LightAbortController();
  #request: DoorRequest | undefined;
  #permit: Permit | undefined;
  #left = false;
  #responded = false;
  /** Whether a guard has kept the answer back, which is a refusal and no failure of the network. */
  #withheld = false;

  constructor(downstream: Downstream, context: ExchangeContext) {
    this.#downstream = downstream;
    this.#context = context;
    this.#body = new RequestBody(downstream.body, downstream.abandoned);
  }

  /** Resolves when both sides are done, and never rejects. */
  async run(): Promise<void> {
    try {
      const headers = recordOf(this.#downstream.headers);
      const target = parseTarget(this.#downstream, headers);
      const request = (this.#request = this.#describe(target, headers));
      const permit = (this.#permit = await this.#admit(request));
      const answer = await this.#send(request, target, permit);
      await this.#relay(answer, permit, request).then(
        () => permit.delivered?.("whole"),
        (error: unknown) => {
          permit.delivered?.(this.#undelivered());
          const hasLength = headerIn(answer, "content-length") !== undefined;
          throw this.#responded && answer.kind === "response"
            ? brokenOff(target.url, hasLength, error)
            : error;
        },
      );
    } catch (error) {
      this.#fail(error);
    }
    this.end();
    void this.#body.discard();
  }

  /** Ends a read or a WebSocket. Any other effect carries on. */
  cut(): void {
    this.#cut.abort(new Error("control of the lane changed"));
  }

  reconsider(): void {
    const objection = this.#permit?.objection?.();
    // A refusal says that nothing was sent, which is not true of a request that has left.
    if (objection) this.#cut.abort(this.#left ? new Error("policy no longer allows it") : objection);
  }

  end(): void {
    this.#stop.abort(DOOR_CLOSED);
  }

  #describe({ url }: Target, headers: DoorRequest["headers"]): DoorRequest {
    const { method, socket, abandoned } = this.#downstream;
    return {
      method,
      url,
      purpose: socket === undefined ? purposeOf(headers) : "websocket",
      headers,
      background: isBackground(headers),
      abandoned,
      body: (limit) => this.#body.read(limit),
      largeBody: (folder, count) => this.#body.spool(folder, boundaryOf({ headers }), count),
    };
  }

  async #admit(request: DoorRequest): Promise<Permit> {
    try {
      return await this.#context.gate.admit(request);
    } catch (cause) {
      if (cause instanceof LaneproofError) throw cause;
      throw new LaneproofError("INTERNAL", "The host could not judge this request. Nothing was sent.", {
        cause,
      });
    }
  }

  /** Sends the request, and reports its outcome to the permit. */
  async #send(request: DoorRequest, target: Target, permit: Permit): Promise<Answer> {
    const { abandoned } = this.#downstream;
    // Once an effect has left, its response is awaited even if the browser has aborted.
    const stopUnlessOwed = (signal: Signal): void =>
      void onAbort(signal, () => (this.#left && permit.kind === "effect") || this.#stop.abort(signal.reason));
    stopUnlessOwed(abandoned);
    if (this.#yieldsToCut(permit)) stopUnlessOwed(this.#cut);

    let answer: Answer;
    try {
      answer = await this.#transmit(request, target, permit);
    } catch (thrown) {
      const error: unknown = this.#stop.aborted ? this.#stop.reason : thrown;
      const reason = messageOf(error).trim();
      if (thrown instanceof NotProcessed) this.#left = false;
      await permit.ended({ kind: this.#left ? "lost" : "not-sent", reason });
      throw error instanceof LaneproofError ? error : this.#failure(target, permit, error);
    }
    const reachable = permit.kind === "effect" ? this.#downstream.reachable?.() : undefined;
    if (reachable) await unlessAborted(reachable, abandoned).catch(ignore);
    const heard = !abandoned.aborted && !(this.#yieldsToCut(permit) && this.#cut.aborted);
    if (answer.kind === "upgraded") onAbort(this.#stop, () => answer.socket.destroy());
    const location = REDIRECTS.has(answer.status) ? headerIn(answer, "location") : undefined;
    await permit.ended({ kind: "answered", status: answer.status, heard, ...(location && { location }) });
    return answer;
  }

  async #transmit(request: DoorRequest, { origin, path }: Target, permit: Permit): Promise<Answer> {
    const { gate, upstream, effectDeadlineMs } = this.#context;
    const signal = this.#stop;
    const upgrade = request.purpose === "websocket";
    let deadline: NodeJS.Timeout | undefined;
    let vetoed = false;
    const leaving = (): void => {
      signal.throwIfAborted();
      vetoed = true;
      permit.leaving();
      vetoed = false;
      this.#left = true;
      if (permit.kind === "read") return;
      const late = (): void => this.#stop.abort(new Error(`no answer within ${effectDeadlineMs / 1000} s`));
      deadline = setTimeout(late, effectDeadlineMs);
    };

    try {
      const readAhead = Number(request.headers["content-length"]) <= SMALL_BODY_BYTES ? SMALL_BODY_BYTES : 0;
      const body = await unlessAborted(
        this.#body.forSending(readAhead, () => deadline?.refresh()),
        signal,
      );
      const rewrite = permit.rewrite && (await unlessAborted(permit.rewrite(), signal));
      // The door could not read compressed messages.
      const headers = headersForServer(this.#downstream.headers).filter(
        ([name]) => !permit.messages || name.toLowerCase() !== "sec-websocket-extensions",
      );
      signal.throwIfAborted();
      const answer = await upstream.send(
        { origin, mayBePrivate: permit.mayBePrivate, upgrade },
        {
          method: request.method,
          path: permit.search === undefined ? path : path.replace(/\?.*/s, () => permit.search ?? ""),
          headers: rewrite?.headers(headers) ?? headers,
          body: rewrite?.body ?? body,
          upgrade,
          isRead: permit.kind === "read",
          signal,
          leaving,
          earlyHints: rewrite
            ? ignore
            : (hints) => this.#downstream.earlyHints(headersForBrowser(hints, permit.kind)),
        },
        permit.kind,
      );
      this.#withheld = true;
      const passed = rewrite?.answer(answer) ?? answer;
      this.#withheld = false;
      return passed;
    } catch (error) {
      if (error instanceof LaneproofError && !vetoed && !this.#isFailedRead(error))
        gate.refused(request, error);
      throw error;
    } finally {
      clearTimeout(deadline);
      deadline = undefined;
    }
  }

  async #relay(answer: Answer, permit: Permit, request: DoorRequest): Promise<void> {
    const { url, purpose } = request;
    const { abandoned, socket } = this.#downstream;
    const signal = this.#stop;
    if (WITHHELD_STATUSES[permit.kind].includes(answer.status)) {
      const message = `The server or an upstream proxy answered ${answer.status}. That is not passed on, because the browser might send the request again by itself.`;
      throw new LaneproofError("UPSTREAM_FAILED", message);
    }
    const graceEnds = awakeNow() + (permit.graceMs ?? 0);
    onAbort(abandoned, () => {
      // A page stops reading an event stream at what it takes for the last event, just before the server ends it.
      const isStream = permit.graceMs !== undefined && STREAMS.test(headerIn(answer, "content-type") ?? "");
      const graceMs = isStream ? STREAM_GRACE_MS : graceEnds - awakeNow();
      if (graceMs <= 0 || !this.#responded || answer.kind === "upgraded") return this.end();
      // A page often navigates once it has the headers, while a quick server is still finishing the body.
      answer.body.unpipe().resume();
      const timer = setAwakeTimeout(() => this.end(), graceMs);
      onAbort(signal, () => clearTimeout(timer));
    });
    if (this.#yieldsToCut(permit)) onAbort(this.#cut, () => this.#stop.abort(this.#cut.reason));
    if (signal.aborted) {
      throw new LaneproofError("UPSTREAM_FAILED", `The answer was dropped: ${messageOf(signal.reason)}.`);
    }

    const headers = withoutPrompt(request, answer.status, answer.headers);
    const sink = this.#downstream.respond({
      ...answer,
      status: purpose === "navigation" ? stayingOnTheWeb(answer.status, answer.headers, url) : answer.status,
      headers: this.#confined(headersForBrowser(headers, permit.kind), url, permit),
    });
    this.#responded = true;
    const source = answer.kind === "upgraded" ? answer.socket.on("error", ignore) : answer.body;
    // HTTP/2 has already ended the response to a HEAD, and a 204, 205 or 304.
    if (sink.writableEnded) source.resume();
    else source.pipe(sink);
    this.#context.pdfs.copy({ url, purpose }, answer.headers, source);
    if (answer.kind === "upgraded" && socket) {
      if (permit.messages === undefined) socket.pipe(this.#whileAllowed(permit)).pipe(answer.socket);
      else
        new MessageRelay(
          socket,
          answer.socket,
          permit.messages,
          headerIn(answer, "sec-websocket-protocol"),
        ).start();
    }
    await unlessAborted(finished(source, { writable: false }), signal);
    if (answer.kind === "upgraded") await unlessAborted(finished(sink), signal);
  }

  /** An effect gets here only if its origin was taken from the lane while it was on its way, as at a takeover's end. */
  #confined(headers: HeaderLines, url: URL, { kind }: Permit): HeaderLines {
    if (this.#context.gate.documentsOf(url) === "any") return headers;
    return neverADocument(kind === "effect" ? leavingNoData(headers) : headers);
  }

  /** Checks the permit at each chunk: after a system sleep, the timer that closes a WebSocket fires after the next message. */
  #whileAllowed(permit: Permit): Transform {
    return new Transform({
      transform: (chunk, _encoding, done) => done(permit.stopped?.(), chunk),
    }).on("error", (refusal) => this.#stop.abort(refusal));
  }

  #undelivered(): Delivery {
    return this.#downstream.abandoned.aborted ? "left" : "cut";
  }

  #yieldsToCut(permit: Permit): boolean {
    return permit.kind === "read" || this.#downstream.socket !== undefined;
  }

  #failure({ origin }: Target, permit: Permit, cause: unknown): LaneproofError {
    const reason = messageOf(cause).trim();
    const advice =
      permit.kind === "effect"
        ? "The request was sent and may have been applied. Do not repeat it: check on the site first."
        : "It only read, so it is safe to try again.";
    const message = this.#left
      ? `${origin.origin} did not answer: ${reason}. ${advice}`
      : cause instanceof NotProcessed
        ? `${origin.origin} did not take the request: ${reason}. Nothing was applied, so it is safe to try again.`
        : `${origin.origin} was not reached: ${reason}. Nothing was sent.`;
    return new LaneproofError("UPSTREAM_FAILED", message, { cause });
  }

  #fail(error: unknown): void {
    if (this.#responded) {
      if (error instanceof LaneproofError) this.#report(error, error);
      return this.#downstream.breakOff();
    }
    const refusal =
      error instanceof LaneproofError
        ? error
        : new LaneproofError(
            "UPSTREAM_FAILED",
            "The answer could not be passed on. The request may have been applied.",
          );
    try {
      const url = this.#request?.url;
      const explained = this.#permit?.explain?.(refusal) ?? refusal;
      this.#report(refusal, explained);
      // An effect, and a read of its outcome, get a 502 instead, whose text says whether the change was sent.
      if (this.#isFailedRead(refusal) && !this.#permit?.followsEffect) this.#downstream.fail();
      else refuse(this.#downstream, explained, url, url ? this.#context.gate.documentsOf(url) : "none");
    } catch {
      // Only a stream that is already broken cannot take a response.
      this.#downstream.breakOff();
    }
  }

  #isFailedRead({ code }: LaneproofError): boolean {
    return code === "UPSTREAM_FAILED" && this.#permit?.kind === "read" && !this.#withheld;
  }

  /** A read that the browser or the lane itself has ended is no news. */
  #report(failure: LaneproofError, told: LaneproofError): void {
    const ended = this.#stop.aborted || this.#downstream.abandoned.aborted;
    if (this.#request && !ended && this.#isFailedRead(failure))
      this.#context.gate.failed(this.#request, readFailureOf(failure, told));
  }
}

/** Header values are kept as Latin-1, and Chromium reads these as UTF-8. */
function headerIn({ headers }: Answer, wanted: string): string | undefined {
  const value = headers.find(([name]) => name.toLowerCase() === wanted)?.[1];
  return value && Buffer.from(value, "latin1").toString().trim();
}

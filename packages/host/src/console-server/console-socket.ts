import {
  type FromConsole,
  FromConsoleSchema,
  parseShape,
  parseUniqueJson,
  type ToConsole,
} from "@laneproof/core";
import type { WebSocket } from "ws";
import type { Membership } from "../cluster/membership.ts";
import type { Lane } from "../lane/lane.ts";
import type { Lanes } from "../lane/lanes.ts";
import type { DurableLedger } from "../ledger/durable-ledger.ts";
import type { Governance } from "../policy/governance.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { LIMITS } from "../runtime/limits.ts";
import { digestOf } from "../runtime/token.ts";
import type { Consoles, Viewer } from "./consoles.ts";
import { LiveView } from "./live-view.ts";
import { OVERVIEW_PATH, overviewOf, pagesOf } from "./overview.ts";

const HELLO_MS = 10_000;
const POLL_MS = 200;
const RECHECK_MS = 10_000;
const [MALFORMED, SIGNED_OUT, BACKLOG, TRY_AGAIN] = [4400, 4401, 4429, 1013];

/** Roughly what a queued message costs in memory, besides its bytes. */
const MESSAGE_OVERHEAD_BYTES = 512;

/** Whether the API would answer a GET of `path` for this session. The socket has no rules of its own. */
export type MayRead = (session: string, path: string) => Promise<"yes" | "no" | "unknown">;

interface ConsoleServices {
  readonly lanes: Lanes;
  readonly consoles: Consoles;
  readonly governance: Governance;
  readonly membership: Membership;
  readonly ledger: DurableLedger;
}

/**
 * One open console. It is told that something has changed, and asks the API what. Only frames and gestures go
 * over the socket, for the one page that it shows.
 */
export class ConsoleSocket implements Viewer {
  readonly #socket: WebSocket;
  readonly #host: ConsoleServices;
  readonly #mayRead: MayRead;
  readonly #asks = new Map<number, (shown: boolean) => void>();
  readonly #timers: NodeJS.Timeout[] = [];
  #session: string | undefined;
  #keyDigests: ReadonlySet<string> = new Set();
  #view: LiveView | undefined;
  #inOrder: Promise<unknown> = Promise.resolve();
  #waitingBytes = 0;
  #seen = "";
  #comparing = false;
  #lastAsk = 0;
  #open = true;

  constructor(socket: WebSocket, host: ConsoleServices, mayRead: MayRead) {
    this.#socket = socket;
    this.#host = host;
    this.#mayRead = mayRead;
    this.#timers.push(setTimeout(() => this.#session ?? this.close(SIGNED_OUT), HELLO_MS));
    socket.on("message", (bytes: Buffer) => {
      if (!this.#open) return;
      const cost = bytes.length + MESSAGE_OVERHEAD_BYTES;
      this.#waitingBytes += cost;
      if (this.#waitingBytes > LIMITS.consoleBacklogBytes) return this.close(BACKLOG);
      this.#inOrder = this.#inOrder
        .then(() =>
          this.#take(
            parseShape(FromConsoleSchema, parseUniqueJson(bytes.toString(), "The message"), "The message"),
          ),
        )
        .catch(() => this.close(MALFORMED))
        .finally(() => (this.#waitingBytes -= cost));
    });
    socket.on("close", () => this.close());
    socket.on("error", () => this.close());
  }

  get session(): string | undefined {
    return this.#session;
  }

  show(laneId: string, pageId: string, signal: AbortSignal): Promise<boolean> {
    const ask = ++this.#lastAsk;
    return new Promise((resolve) => {
      const withdraw = (): void => {
        this.#send({ kind: "withdrawn", ask });
        settle(false);
      };
      const settle = (shown: boolean): void => {
        this.#asks.delete(ask);
        signal.removeEventListener("abort", withdraw);
        resolve(shown);
      };
      this.#asks.set(ask, settle);
      signal.addEventListener("abort", withdraw);
      this.#send({ kind: "reveal", ask, laneId, pageId });
    });
  }

  signOut(): void {
    this.close(SIGNED_OUT);
  }

  close(code = 1001): void {
    if (!this.#open) return;
    this.#open = false;
    for (const timer of this.#timers) clearTimeout(timer);
    for (const settle of this.#asks.values()) settle(false);
    this.#unwatch();
    this.#host.consoles.viewers.delete(this);
    this.#socket.close(code);
    setTimeout(() => this.#socket.terminate(), 1000).unref();
  }

  async #take(message: FromConsole): Promise<void> {
    if (!this.#open) return;
    if (this.#session === undefined)
      return message.kind === "hello" ? this.#greet(message.session) : this.signOut();
    switch (message.kind) {
      case "hello":
        return this.close(MALFORMED);
      case "keys":
        this.#keyDigests = new Set(message.keys.map(digestOf));
        return this.#poll();
      case "watch":
        return this.#watch(this.#session, message.laneId, message.pageId);
      case "unwatch":
        return this.#unwatch();
      case "painted":
        return this.#view?.painted();
      case "shown":
        return this.#asks.get(message.ask)?.(true);
      case "gesture":
        return this.#act(message);
    }
  }

  async #greet(session: string): Promise<void> {
    await this.#recheck(session);
    if (!this.#open) return;
    this.#session = session;
    if (!this.#isPerson(session)) this.#host.consoles.viewers.add(this);
    this.#timers.push(
      setInterval(() => this.#poll(), POLL_MS),
      setInterval(() => void this.#recheck(session), RECHECK_MS),
    );
    this.#poll();
  }

  /** An administrator's or approver's console shows no page, so an agent must not wait for it to. */
  #isPerson(session: string): boolean {
    const { consoles, governance } = this.#host;
    const shown = digestOf(consoles.signIns.authorizationOf(session)?.replace(/^Bearer +/i, "") ?? "");
    return governance.inForce.current?.edition.people.some(({ digest }) => digest === shown) ?? false;
  }

  /** A credential can be revoked, and a session can run out, while its socket stays open. */
  async #recheck(session: string): Promise<void> {
    const answer = await this.#mayRead(session, OVERVIEW_PATH);
    // While the store is out of reach the console sees nothing, but keeps its session.
    if (answer !== "yes") this.close(answer === "no" ? SIGNED_OUT : TRY_AGAIN);
  }

  async #watch(session: string, laneId: string, pageId: string): Promise<void> {
    this.#unwatch();
    const allowed = await this.#mayRead(session, `/v1/lanes/${encodeURIComponent(laneId)}/pages`);
    const lane = this.#host.lanes.find(laneId);
    if (allowed !== "yes" || !this.#open || !lane?.browser.pageSessions.has(pageId)) return;
    this.#view = new LiveView(lane, pageId, (message) => this.#send(message));
    this.#view.attend(this.#holds(lane));
  }

  #unwatch(): void {
    this.#view?.close();
    this.#view = undefined;
  }

  #act({ pageId, epoch, gesture }: Extract<FromConsole, { kind: "gesture" }>): void {
    const view = this.#view;
    if (view?.pageId !== pageId) return;
    const mayAct = (): boolean => this.#holds(view.lane) && view.lane.lease.epoch === epoch;
    if (!mayAct()) return;
    view.attend(true);
    view.act(gesture, mayAct);
  }

  #holds(lane: Lane): boolean {
    return lane.control.isHeldBy(this.#keyDigests);
  }

  #poll(): void {
    if (this.#host.membership.refusal()) return this.close(TRY_AGAIN);
    const lanes = this.#host.lanes.all();
    for (const lane of lanes) if (this.#holds(lane)) lane.control.keepLease();
    if (this.#view?.alive === false) this.#unwatch();
    this.#view?.attend(this.#holds(this.#view.lane));
    if (!this.#comparing) this.#compare(lanes).catch(alreadyGone);
  }

  async #compare(lanes: readonly Lane[]): Promise<void> {
    this.#comparing = true;
    const pages = await Promise.allSettled(lanes.map(pagesOf));
    this.#comparing = false;
    const open = this.#host.ledger.unsettled().map(({ id, state }) => id + state);
    const writes = lanes.map((lane) => [lane.traffic.arrivals.writes, lane.effects.held.queued]);
    const { changeCount } = this.#host.governance.inForce;
    const now = JSON.stringify([lanes.map(overviewOf), pages, open, writes, changeCount]);
    if (now !== this.#seen) this.#send({ kind: "changed" });
    this.#seen = now;
  }

  #send(message: ToConsole): void {
    if (this.#socket.bufferedAmount > LIMITS.consoleBacklogBytes) this.close(BACKLOG);
    if (this.#open) this.#socket.send(JSON.stringify(message));
  }
}

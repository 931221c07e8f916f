import type { Oversized } from "../../browser/message-reader.ts";
import { type CdpEvent, type CdpSession, TOO_LONG } from "../../browser/pipe.ts";
import type { Attached, TakeSession } from "../../browser/popup-sessions.ts";
import { resumeAndDetach, type TargetInfo } from "../../browser/target-watch.ts";
import { alreadyGone } from "../../runtime/deadline.ts";
import type { PausedRequests } from "./paused-requests.ts";
import type { Seat } from "./seat.ts";
import type { TargetFilter } from "./target-filter.ts";

/** What a browser session attaches to by itself. Frames and dedicated workers are reached through their page. */
const TOP_LEVEL_TARGETS: ReadonlySet<string> = new Set([
  "page",
  "tab",
  "service_worker",
  "shared_worker",
  "other",
]);

/**
 * One CDP session, as a client sees it. Chromium would tell it of every lane's targets and downloads,
 * so those subscriptions never reach Chromium: they are kept here, and served from the lane's own events.
 */
export class ClientSession {
  readonly real: CdpSession;
  /** Undefined for a browser session. */
  readonly target: TargetInfo | undefined;
  readonly children = new Set<ClientSession>();
  discovers: TargetFilter | undefined;
  autoAttach: { readonly filter: TargetFilter; readonly wait: boolean } | undefined;
  hearsDownloads = false;
  /** Set while the target is paused for this session. It releases this session's hold on the target. */
  resume: (() => void) | undefined;
  readonly #connection: Client;
  readonly #visibleId: string | undefined;
  readonly #autoAttached = new Map<string, Promise<unknown>>();
  readonly #paused = new Map<string, () => void>();

  constructor(connection: Client, real: CdpSession, attachedTo: TargetInfo | "root") {
    this.#connection = connection;
    this.real = real;
    this.target = attachedTo === "root" || attachedTo.type === "browser" ? undefined : attachedTo;
    this.#visibleId = attachedTo === "root" ? undefined : real.id;
    real.onEvent = (event) => this.#fromBrowser(event);
    real.onDropped = (event) => this.#dropped(event);
  }

  tell(method: CdpEvent["method"], params: unknown): void {
    this.#connection.toClient(method, { method, params, sessionId: this.#visibleId });
  }

  /** Attaches to `info` if this session asked for such targets. With `paused`, resolves when the client lets it run. */
  async offer(info: TargetInfo, paused: boolean, take?: TakeSession): Promise<void> {
    const { targetId, type } = info;
    if (!TOP_LEVEL_TARGETS.has(type) || !this.autoAttach?.filter(type) || this.#autoAttached.has(targetId))
      return;
    const resumed =
      paused && this.autoAttach.wait
        ? new Promise<void>((resolve) => this.#paused.set(targetId, resolve))
        : undefined;
    const ready = resumed && this === this.#connection.root ? take?.() : undefined;
    const attached = ready
      ? Promise.resolve(this.#adopt(ready))
      : this.real.attach(targetId).catch(alreadyGone);
    this.#autoAttached.set(targetId, attached);
    if ((await attached) === undefined) this.#paused.delete(targetId);
    else await resumed;
  }

  /** Resolves once the client has been sent `attachedToTarget` for the target, if this session auto-attached to it. */
  async offered(targetId: string): Promise<void> {
    await this.#autoAttached.get(targetId);
  }

  /** The target is gone, or is no longer web content. */
  withdraw(targetId: string): void {
    this.#autoAttached.delete(targetId);
    if (this.target?.targetId === targetId) void this.real.detach();
  }

  stopAutoAttach(): void {
    this.autoAttach = undefined;
    for (const child of this.children) {
      if (this.#autoAttached.delete(child.target?.targetId ?? "")) void child.real.detach();
    }
  }

  end(): void {
    this.resume?.();
    for (const resume of this.#paused.values()) resume();
    for (const child of this.children) child.end();
    this.#connection.sessions.delete(this.real.id);
  }

  #fromBrowser(event: CdpEvent): void {
    if (event.method === "Target.attachedToTarget") return this.#attached(event.params);
    if (event.method === "Fetch.requestPaused") this.#connection.pausedRequests.note(event.params);
    if (event.method === "Target.detachedFromTarget") {
      const child = this.#connection.sessions.get(event.params.sessionId);
      if (child === undefined) return;
      this.tell(event.method, event.params);
      this.children.delete(child);
      return child.end();
    }
    if (
      event.method === "Target.targetInfoChanged" &&
      this.#connection.seat.browser.shows(event.params.targetInfo)
    ) {
      // Chromium sends these for the children that a page's session has attached to.
      if (this.target !== undefined && this.discovers === undefined) this.tell(event.method, event.params);
      return;
    }
    if (this.target !== undefined && !/^(Target|Browser)\./.test(event.method))
      this.tell(event.method, event.params);
  }

  /** The protocol has no error for an event. Stock clients show a log entry as a console message. */
  #dropped({ method = "", requestId }: Oversized): void {
    const message = `${TOO_LONG}, so this one was dropped.`;
    this.#connection.seat.refused({ door: "command", code: "LIMIT", subject: method, message });
    const entry = {
      source: "other",
      level: "error",
      text: `LIMIT: ${method}: ${message}`,
      timestamp: Date.now(),
    };
    if (this.target !== undefined) this.tell("Log.entryAdded", { entry });
    // The paused request would otherwise wait for ever.
    if (method === "Fetch.requestPaused" && requestId !== undefined)
      this.real.send("Fetch.failRequest", { requestId, errorReason: "Failed" }).catch(alreadyGone);
  }

  #adopt(params: Attached): CdpSession {
    const real = this.#connection.seat.browser.chromium.pipe.session(params.sessionId);
    this.real.adopt(real);
    this.#attached(params);
    return real;
  }

  #attached(params: Attached): void {
    const { browser } = this.#connection.seat;
    const { targetInfo } = params;
    const real = browser.chromium.pipe.session(params.sessionId);
    if (targetInfo.type !== "browser" && !browser.shows(targetInfo)) return resumeAndDetach(real);

    const child = new ClientSession(this.#connection, real, targetInfo);
    this.children.add(child);
    this.#connection.sessions.set(real.id, child);
    const resume = this.#paused.get(targetInfo.targetId);
    this.#paused.delete(targetInfo.targetId);
    if (resume) child.resume = resume;
    this.tell("Target.attachedToTarget", {
      ...params,
      waitingForDebugger: params.waitingForDebugger || resume !== undefined,
    });
  }
}

/** What the sessions and commands of one connection share. */
export interface Client {
  readonly seat: Seat;
  /** The client's browser-level session, which sees only the lane. */
  readonly root: ClientSession;
  /** By the id that Chromium gave. A session that is not here does not exist for this client. */
  readonly sessions: Map<string, ClientSession>;
  /** Contexts that the client asked to have disposed of when it leaves. */
  readonly temporaryContexts: Set<string>;
  /** For each context, the temporary folder in which the client expects its downloads. */
  readonly downloadCopies: Map<string, string>;
  readonly pausedRequests: PausedRequests;
  toClient(method: string, message: object): void;
}

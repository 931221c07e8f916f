import { EventEmitter } from "node:events";
import type { Effect, PasswordDemand } from "@laneproof/core";
import type { CdpEvent } from "../browser/pipe.ts";
import type { TargetInfo } from "../browser/target-watch.ts";
import { UNATTENDED } from "../http/password-prompts.ts";
import type { DoorRequest } from "../http/request.ts";
import { awakeNow } from "../runtime/awake-clock.ts";
import type { DoorClient } from "./door-client.ts";
import { EffectPages } from "./effect-pages.ts";
import { OpenPrompts } from "./open-prompts.ts";
import { passwordDemandOf } from "./password-demand.ts";
import type { ToolSession } from "./tool-session.ts";

/** How far apart the refs of two pages begin, so that one page's ref names nothing in another. */
const REFS_PER_PAGE = 100_000;
const MOST_ADDRESSES = 1000;
/** The kinds of request for whose password an agent would care. */
const PROMPTING: ReadonlySet<string> = new Set(["Document", "XHR", "Fetch"]);

interface ActivityEvents {
  /** An event of a page or of one of its frames. It may come twice, from two sessions. */
  event: [pageId: string, event: CdpEvent];
  /** An effect has begun or changed, or its page has become known. */
  effect: [effect: Effect];
}

const ACTIVITIES = new WeakMap<ToolSession, PageActivity>();

/** What each page of a lease has done, kept apart so that a result tells of its own page. */
export class PageActivity extends EventEmitter<ActivityEvents> {
  readonly effects = new EffectPages();
  readonly prompts = new OpenPrompts();
  /** The open pages that a call has worked in. */
  readonly used = new Set<string>();
  /** The pages that no result has named yet, each with the page that opened it. */
  readonly #opened = new Map<string, string>();
  readonly #demands = new Map<string, { readonly requestId: string; readonly demand: PasswordDemand }>();
  readonly #addresses = new Map<string, string>();
  /** The address for which each page last asked for a tab. */
  readonly #tabAddresses = new Map<string, string>();
  /** The requests whose demand is known. Its later reports must not make it news again. */
  readonly #demanded = new Set<string>();
  readonly #firstRefs = new Map<string, number>();
  readonly #followed = new Set<DoorClient>();
  /** The origins for which an address had a password, which the browser keeps and gives when it is challenged. */
  readonly #withPassword = new Set<string>();
  readonly #pageOfSession = new Map<string, string>();
  #refRanges = 0;
  /** The page that last asked for a tab that has not come yet. */
  #asking: string | undefined;

  private constructor({ lane, door, unreported }: ToolSession) {
    super();
    this.setMaxListeners(0);
    const created = (info: TargetInfo): void => this.#created(info);
    const destroyed = (pageId: string): void => this.#destroyed(pageId);
    lane.browser.on("created", created).on("destroyed", destroyed);
    // A stock client may answer a prompt. The tools' own connections are one, and one for each driver.
    const toolsAlone = (): boolean => this.used.size > 0 && lane.clients.count <= 1 + this.#followed.size;
    const left = (request: DoorRequest): void =>
      void UNATTENDED.set(request, () => {
        const unattended = toolsAlone() && !this.#withPassword.has(request.url.origin);
        if (!unattended) this.prompts.challenged(request.url);
        return unattended;
      });
    lane.traffic.departures.on("left", left);
    door.closed.addEventListener("abort", () => {
      lane.browser.off("created", created).off("destroyed", destroyed);
      lane.traffic.departures.off("left", left);
    });
    door.on("message", (message) => {
      const pageId = this.#pageOfSession.get(message.sessionId ?? "");
      if (pageId !== undefined && message.method !== undefined) this.#hear(pageId, message as CdpEvent);
    });
    unreported.on("changed", (effect) => {
      this.effects.hear(effect, awakeNow());
      this.emit("effect", effect);
    });
  }

  static of(session: ToolSession): PageActivity {
    const activity = ACTIVITIES.get(session) ?? new PageActivity(session);
    ACTIVITIES.set(session, activity);
    return activity;
  }

  /** Hears a connection that is attached to one page only. */
  followDriver(pageId: string, door: DoorClient): void {
    if (this.#followed.has(door)) return;
    this.#followed.add(door);
    door.closed.addEventListener("abort", () => this.#followed.delete(door));
    door.on("message", (message) => {
      if (message.method !== undefined) this.#hear(pageId, message as CdpEvent);
    });
  }

  /** Hears one session of the tools' own connection. */
  followSession(pageId: string, sessionId: string): void {
    this.#pageOfSession.set(sessionId, pageId);
  }

  /** The number after which a page's refs begin. */
  firstRefOf(pageId: string): number {
    const first = this.#firstRefs.get(pageId) ?? this.#refRanges++ * REFS_PER_PAGE;
    this.#firstRefs.set(pageId, first);
    return first;
  }

  /** The open page in whose range a ref lies. */
  pageOfRef(ref: string): string | undefined {
    const number = Number(ref.slice(ref.indexOf("e") + 1));
    return [...this.#firstRefs].find(([, first]) => number > first && number <= first + REFS_PER_PAGE)?.[0];
  }

  /** Returns and forgets the pages that a page has opened. Without a page, those of all. */
  takeOpened(pageId: string | undefined): string[] {
    const taken = [...this.#opened].filter(([, opener]) => pageId === undefined || opener === pageId);
    for (const [id] of taken) this.#opened.delete(id);
    return taken.map(([id]) => id);
  }

  /** The page that opened `pageId`, until a result has named it. */
  openerOf(pageId: string): string | undefined {
    return this.#opened.get(pageId);
  }

  lastTabAddressOf(pageId: string): string {
    return this.#tabAddresses.get(pageId) ?? "";
  }

  demandOn(pageId: string): PasswordDemand | undefined {
    return this.#demands.get(pageId)?.demand;
  }

  forgetDemand(pageId: string): void {
    this.#demands.delete(pageId);
  }

  #hear(pageId: string, event: CdpEvent): void {
    const { method, params } = event;
    this.prompts.hear(pageId, event);
    if (method === "Network.requestWillBeSent") {
      const { requestId, request, type, frameId } = params;
      this.#notePassword(request.url);
      if (PROMPTING.has(type ?? "") && request.url.startsWith("http"))
        this.#addresses.set(requestId, request.url);
      const [oldest = ""] = this.#addresses.keys();
      if (this.#addresses.size > MOST_ADDRESSES) this.#addresses.delete(oldest);
      const blocksPage = type === "Document" && frameId === pageId;
      const started = { id: requestId, pageId, method: request.method, url: request.url, blocksPage };
      const effect = this.effects.requestStarted(started, awakeNow());
      if (effect) this.emit("effect", effect);
    } else if (method === "Network.loadingFinished" || method === "Network.loadingFailed")
      this.effects.requestEnded(params.requestId);
    else if (method === "Network.responseReceivedExtraInfo")
      this.#answered(pageId, params.requestId, params.statusCode, params.headers);
    else if (method === "Network.responseReceived") {
      this.effects.requestEnded(params.requestId);
      this.#answered(pageId, params.requestId, params.response.status, params.response.headers);
    } else if (method === "Page.frameRequestedNavigation" && params.disposition.startsWith("new"))
      this.#asking = pageId;
    if (
      method === "Page.windowOpen" ||
      (method === "Page.frameRequestedNavigation" && params.disposition.startsWith("new"))
    ) {
      this.#tabAddresses.set(pageId, params.url);
      this.#notePassword(params.url);
    }
    this.emit("event", pageId, event);
  }

  #notePassword(address: string): void {
    const url = /^https?:\/\/[^/]*@/.test(address) ? URL.parse(address) : null;
    if (url && this.#withPassword.size < MOST_ADDRESSES) this.#withPassword.add(url.origin);
  }

  /** The browser repeats a request whose address has the password, or for which a client gives it. */
  #answered(pageId: string, requestId: string, status: number, headers: Record<string, string>): void {
    const url = this.#addresses.get(requestId);
    const demand = url === undefined ? undefined : passwordDemandOf(url, status, headers);
    if (demand && !this.#demanded.has(requestId)) {
      if (this.#demanded.size >= MOST_ADDRESSES) this.#demanded.clear();
      this.#demanded.add(requestId);
      this.#demands.set(pageId, { requestId, demand });
    }
    if (status !== 401 && this.#demands.get(pageId)?.requestId === requestId) this.#demands.delete(pageId);
  }

  /** A link that is clicked with Control or the middle button opens a tab that has no opener (Chromium 156). */
  #created({ type, targetId, openerId }: TargetInfo): void {
    if (type !== "page") return;
    const opener = openerId ?? this.#asking;
    this.#asking = undefined;
    if (opener !== undefined) this.#opened.set(targetId, opener);
  }

  #destroyed(pageId: string): void {
    for (const kept of [this.used, this.#opened, this.#demands, this.#tabAddresses, this.#firstRefs])
      kept.delete(pageId);
    this.prompts.forget(pageId);
    for (const [sessionId, id] of this.#pageOfSession)
      if (id === pageId) this.#pageOfSession.delete(sessionId);
  }
}

import { randomUUID } from "node:crypto";
import { EventEmitter } from "node:events";
import { LaneproofError, type OpenDialog } from "@laneproof/core";
import type { Protocol } from "devtools-protocol";
import type { ProxyAccess } from "../../http/request.ts";
import { isPrivilegedUrl } from "../../http/web-url.ts";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import { LIMITS } from "../../runtime/limits.ts";
import { closeTargets } from "../closing.ts";
import type { Downloads } from "../files/downloads.ts";
import { PROXY_BYPASS_NOTHING } from "../flags.ts";
import type { GuardedBrowser } from "../guarded-browser.ts";
import { CdpError, type CdpEvent, type CdpSession } from "../pipe.ts";
import type { Attached, TakeSession } from "../popup-sessions.ts";
import { type ContextOwner, type DownloadEvent, resumeAndDetach, type TargetInfo } from "../target-watch.ts";
import { authenticateAtDoor } from "./door-check.ts";
import { stayOnTheWeb } from "./page/stay-on-the-web.ts";

const WEB_TARGETS = /^(page|tab|iframe|worker|shared_worker|service_worker|other|\w*worklet)$/;

/** A client that never resumes a new page must not freeze it for the lane's other clients. */
const MOST_PAUSE_MS = 10_000;

interface LaneBrowserEvents {
  created: [info: TargetInfo];
  changed: [info: TargetInfo];
  /** A new page or worker is paused until every promise that is passed to `holdUntil` has settled. */
  started: [info: TargetInfo, holdUntil: (ready: Promise<unknown>) => void, take: TakeSession];
  crashed: [event: Protocol.Target.TargetCrashedEvent];
  destroyed: [targetId: string];
  dialog: [targetId: string];
  /** A page's main frame has committed a navigation. */
  committed: [targetId: string, url: string];
  /** A page's address has changed within its document. */
  moved: [targetId: string, url: string];
  /** Each event of the host's own session on a page. */
  "page-event": [targetId: string, event: CdpEvent];
}

/** The part of one Chromium that is one lane's: its contexts, and the targets in them. */
export class LaneBrowser extends EventEmitter<LaneBrowserEvents> implements ContextOwner {
  readonly chromium: GuardedBrowser;
  downloads: Downloads;
  /** The context that the lane's clients see as their browser's default one. */
  mainContextId = "";
  readonly contextIds = new Set<string>();
  readonly targets = new Map<string, TargetInfo>();
  /** The host's own session on each page. */
  readonly pageSessions = new Map<string, CdpSession>();
  /** The open dialog of each page that has one. */
  readonly dialogs = new Map<string, OpenDialog>();
  /** New targets that are paused for their clients, each with a promise that resolves when it resumes. */
  readonly paused = new Map<string, Promise<void>>();
  /** Pages whose renderer has died, until they load something again. */
  readonly crashed = new Set<string>();
  /** Pending `Target.createTarget` commands of clients. */
  readonly askedPages = new Set<Promise<unknown>>();
  #askedContexts = 0;
  readonly #door: ProxyAccess | undefined;
  /** The host's hidden pages: each by its unique starting URL, and by its target id once that is known. */
  readonly #hidden = new Set<string>();

  private constructor(chromium: GuardedBrowser, door: ProxyAccess | undefined, downloads: Downloads) {
    super();
    this.setMaxListeners(0);
    this.chromium = chromium;
    this.#door = door;
    this.downloads = downloads;
  }

  /**
   * Gives a lane one blank page, in a fresh context or in the profile of a Chromium that is the lane's alone.
   * Such a Chromium must have been started behind `door`. Without a door it reaches nothing.
   */
  static async open(options: {
    chromium: GuardedBrowser;
    door: ProxyAccess | undefined;
    downloads: Downloads;
    home: "context" | "profile";
  }): Promise<LaneBrowser> {
    const browser = new LaneBrowser(options.chromium, options.door, options.downloads);
    try {
      browser.mainContextId =
        options.home === "context"
          ? await browser.#newContext()
          : await browser.#adopt(options.chromium.defaultContextId);
      const page = await browser.newPage();
      const [safe, behindDoor] = [
        options.chromium.watchdog.requireSafeSettings(),
        browser.#checkDoor(() => page),
      ];
      // The watchdog's reason comes first, because it names the policy.
      await Promise.allSettled([safe, behindDoor]).then(() => safe.then(() => behindDoor));
      return browser;
    } catch (error) {
      await browser.dispose().catch(alreadyGone);
      throw error;
    }
  }

  /** Resolves once the blank page's renderer has started and answers. */
  async firstPageRuns(): Promise<void> {
    await Promise.all(this.paused.values());
    const [session] = this.pageSessions.values();
    const answered = session && (await within(MOST_PAUSE_MS, session.send("Page.getFrameTree")));
    if (answered === undefined || answered === "late") throw new Error("A blank page did not start.");
  }

  /** Gives a spare context, which refuses downloads, the download folder of its new lane. */
  async useDownloads(downloads: Downloads): Promise<this> {
    this.downloads = downloads;
    if (downloads.allowed) await this.routeDownloads(this.mainContextId, true);
    return this;
  }

  get root(): CdpSession {
    return this.chromium.pipe.root;
  }

  /** The `browserContextId` to send for a context. For the profile's default context it must be omitted. */
  scope(contextId: string): { browserContextId: string | undefined } {
    return { browserContextId: contextId === this.chromium.defaultContextId ? undefined : contextId };
  }

  pages(): TargetInfo[] {
    return [...this.targets.values()].filter((info) => info.type === "page");
  }

  /** Whether a target is this lane's, and shows web content. Nothing else exists for its clients. */
  shows(info: TargetInfo): boolean {
    return (
      this.contextIds.has(info.browserContextId ?? "") &&
      WEB_TARGETS.test(info.type) &&
      !this.#hidden.has(info.targetId) &&
      // The host's own page has no address at first (Chromium 156), and cannot be told from a client's until it has.
      !(info.type === "other" && info.url === "" && this.#hidden.size > 0) &&
      !isPrivilegedUrl(info.url)
    );
  }

  /** Every context of a lane is behind the lane's network door. */
  async addContext(): Promise<string> {
    if (this.contextIds.size + this.#askedContexts >= LIMITS.contexts) {
      throw new LaneproofError("LIMIT", `A lane has at most ${LIMITS.contexts} contexts. Close one first.`);
    }
    const contextId = await this.#newContext();
    try {
      await this.#checkDoor((own) => this.newHiddenPage(own, contextId));
      return contextId;
    } catch (error) {
      await this.removeContext(contextId).catch(alreadyGone);
      throw error;
    }
  }

  async removeContext(browserContextId: string): Promise<void> {
    await this.root.send("Target.disposeBrowserContext", { browserContextId });
    this.contextIds.delete(browserContextId);
    this.chromium.targets.unassign(browserContextId);
  }

  async newPage(contextId: string = this.mainContextId): Promise<string> {
    return (await this.root.send("Target.createTarget", { url: "about:blank", ...this.scope(contextId) }))
      .targetId;
  }

  /** A page in the main context for the host's own use. No client learns of it, and it ends with `session`. */
  async newHiddenPage(session: CdpSession, contextId: string = this.mainContextId): Promise<string> {
    const url = `about:blank#${randomUUID()}`;
    this.#hidden.add(url);
    const options = { url, hidden: true, background: true, ...this.scope(contextId) };
    return (await session.send("Target.createTarget", options)).targetId;
  }

  /** Sends downloads to the lane's folder under a random id, or denies them. A client can only narrow that. */
  async routeDownloads(contextId: string, wanted: boolean): Promise<void> {
    const where =
      wanted && this.downloads.allowed
        ? { behavior: "allowAndName" as const, downloadPath: this.downloads.folder }
        : { behavior: "deny" as const };
    await this.root.send("Browser.setDownloadBehavior", {
      ...where,
      ...this.scope(contextId),
      eventsEnabled: true,
    });
  }

  /** Call it when policy grants or revokes downloads. A revocation also cancels those in progress. */
  async rerouteDownloads(): Promise<void> {
    const guids = this.downloads.allowed ? [] : this.downloads.underWay;
    await Promise.allSettled(
      [...this.contextIds].flatMap((id) => [
        this.routeDownloads(id, true),
        ...guids.map((guid) => this.root.send("Browser.cancelDownload", { guid, ...this.scope(id) })),
      ]),
    );
  }

  /** Undoes what clients set on the lane's contexts. What they set on pages goes with their sessions. */
  async forgetClients(): Promise<void> {
    for (const contextId of this.contextIds) {
      await Promise.all([
        this.root.send("Browser.resetPermissions", this.scope(contextId)),
        this.routeDownloads(contextId, true),
      ]);
    }
  }

  /** An open dialog blocks its page, and a client that connects later cannot even see it. */
  dismissDialogs(): void {
    for (const pageId of this.dialogs.keys()) this.answerDialog(pageId, { accept: false }).catch(alreadyGone);
  }

  async answerDialog(pageId: string, answer: Protocol.Page.HandleJavaScriptDialogRequest): Promise<void> {
    await this.pageSessions.get(pageId)?.send("Page.handleJavaScriptDialog", answer);
  }

  /** Closes targets, and resolves once they are gone. False if the time runs out. */
  close(targetIds: readonly string[], ms: number): Promise<boolean> {
    return closeTargets(this.root, this, () => targetIds.filter((id) => this.targets.has(id)), ms);
  }

  /** Resolves once each page has answered every earlier command. A page answers in order, so one round trip shows it. */
  async pagesAnswered(): Promise<void> {
    await Promise.allSettled([...this.pageSessions.values()].map((page) => page.send("Page.getFrameTree")));
  }

  /** Ends the lane's contexts. A profile's own context ends with its Chromium. */
  async dispose(): Promise<void> {
    const made = [...this.contextIds].filter((id) => id !== this.chromium.defaultContextId);
    await Promise.all(made.map((id) => this.removeContext(id)));
  }

  targetChanged(info: TargetInfo): void {
    if (this.#hidden.delete(info.url)) this.#hidden.add(info.targetId);
    if (this.#hidden.has(info.targetId)) return this.#forget(info.targetId);
    if (this.shows(info)) {
      const known = this.targets.has(info.targetId);
      this.targets.set(info.targetId, info);
      this.emit(known ? "changed" : "created", info);
      return;
    }
    // No command opens a privileged page. If a person or the browser does, it is hidden from clients and closed.
    this.#forget(info.targetId);
    if (info.type === "page")
      this.root.send("Target.closeTarget", { targetId: info.targetId }).catch(alreadyGone);
  }

  targetStarted(info: TargetInfo, session: CdpSession, take: TakeSession): void {
    if (!this.targets.has(info.targetId)) return resumeAndDetach(session);
    if (info.type === "page") this.#watchPage(info.targetId, session);
    const holds: Promise<unknown>[] = [];
    let taken: Attached | undefined;
    this.emit(
      "started",
      info,
      (ready) => holds.push(ready),
      () => (taken ? undefined : (taken = take())),
    );
    const resumed = within(MOST_PAUSE_MS, Promise.allSettled(holds)).then(async () => {
      // A popup's second session pauses it too, and its client may never have resumed it.
      if (taken) this.chromium.pipe.session(taken.sessionId).resume();
      // A worker never terminates while a session is attached to it.
      if (info.type === "page") await session.send("Runtime.runIfWaitingForDebugger").catch(alreadyGone);
      else resumeAndDetach(session);
      this.paused.delete(info.targetId);
    });
    this.paused.set(info.targetId, resumed);
  }

  targetCrashed(event: Protocol.Target.TargetCrashedEvent): void {
    if (!this.targets.has(event.targetId)) return;
    this.crashed.add(event.targetId);
    this.emit("crashed", event);
  }

  targetDestroyed(targetId: string): void {
    this.#hidden.delete(targetId);
    this.#forget(targetId);
  }

  #forget(targetId: string): void {
    this.dialogs.delete(targetId);
    this.crashed.delete(targetId);
    this.pageSessions.delete(targetId);
    if (this.targets.delete(targetId)) this.emit("destroyed", targetId);
  }

  /** This command is answered by the browser process, so a hung page cannot delay it. */
  async hasFrame(frameId: string): Promise<boolean> {
    const answers = [...this.pageSessions.values()].map((session) =>
      session.send("Storage.getStorageKeyForFrame", { frameId }).then(
        () => true,
        (error: unknown) => error instanceof CdpError && error.message.includes("opaque origin"),
      ),
    );
    return (await Promise.all(answers)).includes(true);
  }

  download(event: DownloadEvent): void {
    this.downloads.observe(event, () => this.cancelDownload(event.params.guid));
  }

  /** No event says which context has a download. */
  cancelDownload(guid: string): void {
    for (const id of this.contextIds)
      this.root.send("Browser.cancelDownload", { guid, ...this.scope(id) }).catch(alreadyGone);
  }

  async #newContext(): Promise<string> {
    this.#askedContexts++;
    const proxy = { proxyServer: this.#door?.proxyServer, proxyBypassList: PROXY_BYPASS_NOTHING };
    const { browserContextId } = await this.root
      .send("Target.createBrowserContext", proxy)
      .finally(() => this.#askedContexts--);
    return this.#adopt(browserContextId);
  }

  async #checkDoor(page: (own: CdpSession) => string | Promise<string>): Promise<void> {
    if (this.#door === undefined) return;
    const own = await this.chromium.pipe.browserSession();
    try {
      await authenticateAtDoor(await own.attach(await page(own)), this.#door);
    } finally {
      await own.detach();
    }
  }

  async #adopt(contextId: string): Promise<string> {
    this.contextIds.add(contextId);
    this.chromium.targets.assign(contextId, this);
    await this.routeDownloads(contextId, true);
    return contextId;
  }

  #watchPage(targetId: string, session: CdpSession): void {
    this.pageSessions.set(targetId, session);
    session.onEvent = (event) => {
      const { method, params } = event;
      this.emit("page-event", targetId, event);
      if (method === "Page.frameNavigated" && params.frame.id === targetId)
        this.emit("committed", targetId, params.frame.url);
      if (method === "Page.navigatedWithinDocument" && params.frameId === targetId)
        this.emit("moved", targetId, params.url);
      if (method === "Inspector.targetReloadedAfterCrash") this.crashed.delete(targetId);
      if (method === "Page.javascriptDialogClosed") this.dialogs.delete(targetId);
      if (method !== "Page.javascriptDialogOpening") return;
      const { type, message, defaultPrompt } = params;
      this.dialogs.set(targetId, { type, message, ...(type === "prompt" && { defaultText: defaultPrompt }) });
      this.emit("dialog", targetId);
    };
    session.send("Page.enable").catch(alreadyGone);
    const script = { source: `(${stayOnTheWeb.toString()})()`, worldName: "laneproof-links" };
    session.send("Page.addScriptToEvaluateOnNewDocument", script).catch(alreadyGone);
  }
}

export function tooManyPages(): LaneproofError {
  return new LaneproofError("LIMIT", `A lane has at most ${LIMITS.pages} pages. Close one first.`);
}

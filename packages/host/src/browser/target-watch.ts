import type { Protocol } from "devtools-protocol";
import { alreadyGone } from "../runtime/deadline.ts";
import type { CdpEvent, CdpPipe, CdpSession } from "./pipe.ts";
import { PopupSessions, type TakeSession } from "./popup-sessions.ts";

export type TargetInfo = Protocol.Target.TargetInfo;
export type DownloadEvent = Extract<
  CdpEvent,
  { method: "Browser.downloadWillBegin" | "Browser.downloadProgress" }
>;

/** The lane that a browser context belongs to. It gets the events of that context's targets only. */
export interface ContextOwner {
  targetChanged(info: TargetInfo): void;
  /** A new page or worker is paused on `session` until the owner lets it run. */
  targetStarted(info: TargetInfo, session: CdpSession, take: TakeSession): void;
  targetCrashed(event: Protocol.Target.TargetCrashedEvent): void;
  targetDestroyed(targetId: string): void;
  /** A page for the host's own use, of which the lane's clients do not learn. */
  newHiddenPage(session: CdpSession, contextId: string): Promise<string>;
  hasFrame(frameId: string): Promise<boolean>;
  download(event: DownloadEvent): void;
}

/**
 * The one listener on a browser's root session, which sorts its events by context.
 * If each client listened for itself, every new page would wait for every client of every lane.
 */
export class TargetWatch {
  readonly #pipe: CdpPipe;
  readonly #popups: PopupSessions;
  readonly #byContext = new Map<string, ContextOwner>();
  readonly #byTarget = new Map<string, ContextOwner>();
  readonly #byDownload = new Map<string, Promise<ContextOwner | undefined>>();

  constructor(pipe: CdpPipe) {
    this.#pipe = pipe;
    this.#popups = new PopupSessions(pipe);
    pipe.root.onEvent = (event) => this.#sort(event);
  }

  async start(): Promise<void> {
    await Promise.all([
      this.#pipe.root.send("Target.setDiscoverTargets", { discover: true, filter: [{}] }),
      this.#pipe.root.send("Target.setAutoAttach", {
        autoAttach: true,
        waitForDebuggerOnStart: true,
        flatten: true,
      }),
      this.#popups.start(),
    ]);
  }

  assign(contextId: string, owner: ContextOwner): void {
    this.#byContext.set(contextId, owner);
  }

  ownerOf(contextId: string): ContextOwner | undefined {
    return this.#byContext.get(contextId);
  }

  unassign(contextId: string): void {
    this.#byContext.delete(contextId);
  }

  #sort(event: CdpEvent): void {
    switch (event.method) {
      case "Target.targetCreated":
      case "Target.targetInfoChanged":
        return void this.#note(event.params.targetInfo);
      case "Target.attachedToTarget": {
        const { targetInfo, sessionId } = event.params;
        if (targetInfo.type === "browser") return;
        const session = this.#pipe.session(sessionId);
        const owner = this.#note(targetInfo);
        return this.#popups.offer(event.params, (take) =>
          owner ? owner.targetStarted(targetInfo, session, take) : resumeAndDetach(session),
        );
      }
      case "Target.targetCrashed":
        return this.#byTarget.get(event.params.targetId)?.targetCrashed(event.params);
      case "Target.targetDestroyed":
        this.#byTarget.get(event.params.targetId)?.targetDestroyed(event.params.targetId);
        return void this.#byTarget.delete(event.params.targetId);
      case "Browser.downloadWillBegin":
        this.#byDownload.set(event.params.guid, this.#ownerOfFrame(event.params.frameId));
        return this.#tellOfDownload(event);
      case "Browser.downloadProgress":
        this.#tellOfDownload(event);
        if (event.params.state !== "inProgress") this.#byDownload.delete(event.params.guid);
        return;
      default:
    }
  }

  #note(info: TargetInfo): ContextOwner | undefined {
    const owner = this.#byContext.get(info.browserContextId ?? "");
    if (owner === undefined || info.type === "browser") return undefined;
    this.#byTarget.set(info.targetId, owner);
    owner.targetChanged(info);
    return owner;
  }

  #tellOfDownload(event: DownloadEvent): void {
    void this.#byDownload.get(event.params.guid)?.then((owner) => owner?.download(event));
  }

  /** A download's event names a frame and no context. Most frames are targets; for the rest, each lane is asked. */
  async #ownerOfFrame(frameId: string): Promise<ContextOwner | undefined> {
    const known = this.#byTarget.get(frameId);
    if (known) return known;
    const owners = [...new Set(this.#byContext.values())];
    const answers = await Promise.all(owners.map((owner) => owner.hasFrame(frameId)));
    return owners[answers.indexOf(true)];
  }
}

/** Resumes a paused target, and detaches from it. */
export function resumeAndDetach(session: CdpSession): void {
  // A shared or service worker whose session detaches before this is answered stays paused for ever (Chromium 156).
  void session
    .send("Runtime.runIfWaitingForDebugger")
    .catch(alreadyGone)
    .then(() => session.detach());
}

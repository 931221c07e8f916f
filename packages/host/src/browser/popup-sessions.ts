import type { Protocol } from "devtools-protocol";
import type { CdpPipe } from "./pipe.ts";

export type Attached = Protocol.Target.AttachedToTargetEvent;

/** Gives a new popup's second session to the first who asks. */
export type TakeSession = () => Attached | undefined;

/**
 * A second session on each new popup that has no access to its opener, such as that of `target=_blank`.
 *
 * Such a page is paused in the middle of its first navigation. Chromium 156 holds back the commands of a session that is
 * attached then until the document has loaded, so a client's init scripts would miss it, and its request would never be
 * reported as finished. Only a session that Chromium has attached by itself gets its commands through in time.
 */
export class PopupSessions {
  readonly #pipe: CdpPipe;
  /** Chromium attaches both sessions in one step, and reports them in either order. */
  readonly #first = new Map<string, Attached | ((take: TakeSession) => void)>();

  constructor(pipe: CdpPipe) {
    this.#pipe = pipe;
  }

  async start(): Promise<void> {
    const parent = await this.#pipe.browserSession();
    parent.onEvent = ({ method, params }) => {
      if (method !== "Target.attachedToTarget") return;
      if (isPopup(params)) this.#meet(params.targetInfo.targetId, params);
      else this.#drop(params);
    };
    await parent.send("Target.setAutoAttach", {
      autoAttach: true,
      waitForDebuggerOnStart: true,
      flatten: true,
      filter: [{ type: "page" }],
    });
  }

  /** Calls `start` for a target that the host's own session has attached to. A session that it does not take is detached. */
  offer(attached: Attached, start: (take: TakeSession) => void): void {
    if (isPopup(attached)) this.#meet(attached.targetInfo.targetId, start);
    else start(() => undefined);
  }

  #meet(targetId: string, second: Attached | ((take: TakeSession) => void)): void {
    const first = this.#first.get(targetId);
    if (first === undefined) return void this.#first.set(targetId, second);
    this.#first.delete(targetId);
    const both = [first, second];
    const left = both.filter((one) => typeof one !== "function");
    both.find((one) => typeof one === "function")?.(() => left.pop());
    for (const one of left) this.#drop(one);
  }

  #drop({ sessionId }: Attached): void {
    const session = this.#pipe.session(sessionId);
    session.resume();
    void session.detach();
  }
}

function isPopup({ waitingForDebugger, targetInfo: { type, url, canAccessOpener } }: Attached): boolean {
  return waitingForDebugger && type === "page" && url === "" && !canAccessOpener;
}

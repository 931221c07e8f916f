import { isReadMethod, LaneproofError, type Question } from "@laneproof/core";
import type { CdpEvent } from "../browser/pipe.ts";
import type { DoorRequest } from "../http/request.ts";
import { addressOf } from "../http/web-url.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { onAbort } from "../runtime/signals.ts";
import type { LaneParts } from "./parts.ts";
import type { PageStates } from "./page-states.ts";

const MOST_URL = 2000;
/** How long a service worker gets to stop. */
const STOP_MS = 5000;

interface Repeat {
  readonly pageId: string;
  readonly frameId: string;
  readonly loaderId: string;
  readonly url: URL;
  isForm?: boolean;
  /** The person is asked once, however many requests the form becomes. */
  agreed?: Promise<boolean>;
}

/**
 * Keeps a form that a reload or the history would send again at the network door, until the person says so. The door
 * also sees what a page's own script repeats, and what a service worker passes on.
 */
export class RepeatedForms {
  readonly #parts: Pick<LaneParts, "browser" | "causes">;
  readonly #states: PageStates;
  /** The frames whose latest navigation loads an entry of their history again. */
  readonly #repeating = new Map<string, Repeat>();
  /** The pages whose next navigation the person has agreed to beforehand. */
  readonly #agreed = new Set<string>();

  constructor(parts: Pick<LaneParts, "browser" | "causes">, states: PageStates) {
    this.#parts = parts;
    this.#states = states;
  }

  hear(pageId: string, { method, params }: CdpEvent): void {
    if (
      method === "Page.frameNavigated" &&
      this.#repeating.get(params.frame.id)?.loaderId === params.frame.loaderId
    )
      this.#repeating.delete(params.frame.id);
    if (method === "Network.requestWillBeSent" && params.request.method === "POST") {
      const repeat = this.#repeating.get(params.frameId ?? "");
      if (repeat?.loaderId === params.requestId) repeat.isForm = true;
    }
    if (method !== "Page.frameStartedNavigating") return;
    const { frameId, loaderId, navigationType } = params;
    const agreed = this.#agreed.delete(frameId) ? Promise.resolve(true) : undefined;
    if (/sameDocument/i.test(navigationType)) return;
    const url = URL.parse(params.url);
    if (url === null || navigationType === "differentDocument") this.#repeating.delete(frameId);
    else if (this.#repeating.get(frameId)?.loaderId !== loaderId)
      this.#repeating.set(frameId, { pageId, frameId, loaderId, url, agreed });
  }

  /** The person has said yes to the page's next navigation, so its requests need no second question. */
  agree(pageId: string): void {
    this.#agreed.add(pageId);
  }

  /** Resolves if the request is no repeat, or once the person has agreed to it. */
  async confirm(request: DoorRequest): Promise<void> {
    if (isReadMethod(request.method)) return;
    // The navigation's event was sent before its request, but by another way. This reply comes after it.
    await this.#parts.browser.root.send("Browser.getVersion");
    const repeat = [...this.#repeating.values()].findLast((one) => this.#mayCarry(request, one));
    if (repeat === undefined || (await (repeat.agreed ??= this.#ask(repeat, request)))) return;
    throw new LaneproofError("EFFECT_DENIED", "The form was not sent again. Reload to be asked once more.");
  }

  /** Whatever the request's purpose: a service worker may send the form as a `fetch` of its own, and to any address. */
  #mayCarry({ method, url, headers }: DoorRequest, repeat: Repeat): boolean {
    if (!this.#parts.browser.targets.has(repeat.pageId)) return false;
    if (method === "POST" && addressOf(url) === addressOf(repeat.url)) return true;
    const mayBeOfItsOrigin = headers.origin === repeat.url.origin || headers.origin === "null";
    return mayBeOfItsOrigin && this.#workersWith(repeat).length > 0;
  }

  /** The service workers that may have been given the form. */
  #workersWith({ isForm, url: { origin } }: Repeat): string[] {
    return [...this.#parts.browser.targets.values()]
      .filter(({ type, url }) => isForm && type === "service_worker" && url.startsWith(`${origin}/`))
      .map(({ targetId }) => targetId);
  }

  async #ask(repeat: Repeat, { abandoned }: DoorRequest): Promise<boolean> {
    const { browser, causes } = this.#parts;
    const { pageId, frameId } = repeat;
    const address = addressOf(repeat.url);
    const asking = this.#states.ask(pageId, resendQuestion(address, frameId !== pageId));
    const forget = onAbort(abandoned, () =>
      this.#states.withdraw(({ kind }, id) => id === pageId && kind === "resend"),
    );
    const answer = await asking.finally(forget);
    const page = browser.pageSessions.get(pageId);
    if (answer?.accept)
      causes.notice(pageId, { kind: "address", verb: "sent a form again" }, true).answered?.();
    else {
      // First, so that the page stays as it is and does not show the refusal.
      if (!abandoned.aborted) await page?.send("Page.stopLoading").catch(alreadyGone);
      // A worker that got the refusal could try again, or go on to its next request. The browser restarts it when needed.
      await browser.close(this.#workersWith(repeat), STOP_MS);
    }
    if (this.#repeating.get(frameId) === repeat) this.#repeating.delete(frameId);
    if (!answer?.accept && answer?.withoutForm)
      page?.send("Page.navigate", { url: address }).catch(alreadyGone);
    return answer?.accept === true;
  }
}

export function resendQuestion(address: string, inFrame: boolean): Question {
  return { kind: "resend", url: address.slice(0, MOST_URL), inFrame };
}

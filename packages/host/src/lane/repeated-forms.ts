import { LaneproofError } from "@laneproof/core";
import type { CdpEvent } from "../browser/pipe.ts";
import type { DoorRequest } from "../http/request.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { onAbort } from "../runtime/signals.ts";
import type { LaneParts } from "./parts.ts";
import type { PageStates } from "./page-states.ts";

const MOST_URL = 2000;

interface Repeat {
  readonly pageId: string;
  readonly loaderId: string;
  readonly address: string;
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
    if (method !== "Page.frameStartedNavigating" || /sameDocument/i.test(params.navigationType)) return;
    const url = URL.parse(params.url);
    if (url === null || params.navigationType === "differentDocument") this.#repeating.delete(params.frameId);
    else this.#repeating.set(params.frameId, { pageId, loaderId: params.loaderId, address: addressOf(url) });
  }

  /** Resolves if the request is no repeat, or once the person has agreed to it. */
  async confirm({ method, url, abandoned }: DoorRequest): Promise<void> {
    // Whatever its purpose: a service worker may send the form as a `fetch` of its own.
    if (method !== "POST") return;
    const { browser, causes } = this.#parts;
    // The navigation's event was sent before its request, but by another way. This reply comes after it.
    await browser.root.send("Browser.getVersion");
    const address = addressOf(url);
    const [frameId, repeat] =
      [...this.#repeating].findLast(
        ([, one]) => one.address === address && browser.targets.has(one.pageId),
      ) ?? [];
    if (frameId === undefined || repeat === undefined) return;
    const { pageId } = repeat;

    const asking = this.#states.ask(pageId, {
      kind: "resend",
      url: address.slice(0, MOST_URL),
      inFrame: frameId !== pageId,
    });
    const forget = onAbort(abandoned, () =>
      this.#states.withdraw(({ kind }, id) => id === pageId && kind === "resend"),
    );
    const answer = await asking.finally(forget);
    if (this.#repeating.get(frameId) === repeat) this.#repeating.delete(frameId);
    if (answer?.accept)
      return causes.notice(pageId, { kind: "address", verb: "sent a form again" }, true).answered?.();
    const page = browser.pageSessions.get(pageId);
    // First, so that the page stays as it is and does not show the refusal.
    if (!abandoned.aborted) await page?.send("Page.stopLoading").catch(alreadyGone);
    if (answer?.withoutForm) page?.send("Page.navigate", { url: address }).catch(alreadyGone);
    throw new LaneproofError("EFFECT_DENIED", "The form was not sent again. Reload to be asked once more.");
  }
}

function addressOf({ origin, pathname, search }: URL): string {
  return origin + pathname + search;
}

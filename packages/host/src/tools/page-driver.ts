import { LaneproofError } from "@laneproof/core";
import type { ConnectOverCDPTransport, Page } from "playwright-core";
import { unlessAborted } from "../runtime/signals.ts";
import type { DoorClient } from "./door-client.ts";
import { maskPasswords } from "./page/mask-passwords.ts";

interface Outgoing {
  readonly id: number;
  readonly method: string;
  readonly params?: { readonly worldName?: string };
  readonly sessionId?: string;
}

/** An action that may send input. Nothing of it is sent once its signal has aborted. */
export interface Action {
  readonly signal: AbortSignal;
  dispatching(): void;
}

/**
 * Playwright, attached to one page only, so that a hung page blocks no other. It gets no dialog events, so it dismisses no
 * dialog. It sets no viewport, download folder or emulation that another client would notice.
 */
export class PageDriver {
  readonly page: Promise<Page>;
  readonly door: DoorClient;
  attached: Page | undefined;
  action: Action | undefined;
  readonly #pageId: string;
  readonly #transport: ConnectOverCDPTransport;
  #masked = false;

  constructor(door: DoorClient, pageId: string) {
    this.door = door;
    this.#pageId = pageId;
    this.#transport = { send: (message) => this.#send(message as Outgoing), close: () => door.close() };
    door.on("message", (message) => {
      if (!message.method?.startsWith("Page.javascriptDialog")) this.#transport.onmessage?.(message);
    });
    door.closed.addEventListener("abort", () => this.#transport.onclose?.());
    this.page = unlessAborted(this.#connect(), door.closed);
    this.page.catch(() => door.close());
  }

  async #connect(): Promise<Page> {
    const { chromium } = await import("playwright-core");
    this.door.closed.throwIfAborted();
    // Each call has its own deadline, and closing the connection aborts this.
    const browser = await chromium.connectOverCDP(this.#transport, { noDefaults: true, timeout: 0 });
    const page = browser.contexts()[0]?.pages()[0];
    if (page === undefined)
      throw new LaneproofError("UNAVAILABLE", 'The page has closed or crashed. "navigate" connects again.');
    if (this.#masked) return (this.attached = page);
    throw new LaneproofError(
      "INTERNAL",
      "Password fields cannot be masked with this version of playwright-core. Install laneproof again.",
    );
  }

  #send(message: Outgoing): void {
    const { method, params, sessionId } = message;
    if (this.door.closed.aborted) return void setImmediate(() => this.#transport.onclose?.());
    if (method === "Target.setAutoAttach" && sessionId === undefined)
      return this.door.post({
        ...message,
        method: "Target.attachToTarget",
        params: { targetId: this.#pageId },
      });
    // The page's queue turns focus emulation on and off around each action.
    if (method === "Emulation.setFocusEmulationEnabled") return this.#answer(message, { result: {} });
    if (method === "Page.addScriptToEvaluateOnNewDocument" && params?.worldName !== undefined) {
      this.#masked = true;
      const source = `(${maskPasswords.toString()})()`;
      return this.door.post({ ...message, params: { ...params, source, runImmediately: true } });
    }
    if (method.startsWith("Input.")) {
      // Playwright notices an abort only some ticks later.
      if (this.action?.signal.aborted !== false)
        return this.#answer(message, { error: { code: -32_000, message: "The call is over." } });
      this.action.dispatching();
    }
    this.door.post(message);
  }

  #answer({ id, sessionId }: Outgoing, reply: object): void {
    setImmediate(() => this.#transport.onmessage?.({ id, sessionId, ...reply }));
  }
}

import { LaneproofError } from "@laneproof/core";
import type { ConnectOverCDPTransport, Page } from "playwright-core";
import type { CdpEvent } from "../browser/pipe.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { unlessAborted } from "../runtime/signals.ts";
import type { DoorClient } from "./door-client.ts";
import { maskPasswords } from "./page/mask-passwords.ts";

/** How long a page stays awake after an action and the calls that follow it, so that a menu does not close on `blur`. */
const AWAKE_MS = 300_000;
/** How long a frame in another process, or the action before, gets to answer. */
const ANSWER_MS = 1000;

/** The scripts that change a page, which Playwright sends in place of input. */
const ACTING_SCRIPT = /injected\.(fill|selectOptions)\(|function (scrollArea|takeFocus)\(/;
/** Playwright sends this before each try of a click. After input, it means that it kept that input from the page. */
const WAITING_SCRIPT = "injected.checkElementStates(";
/** In the answer to an acting script that found its element not ready, and so did nothing. */
const NOT_READY = /missingState|"error:\w+"/;
const REF_COUNTER = "var lastRef = 0;";

interface Outgoing {
  readonly id: number;
  readonly method: string;
  readonly params?: {
    readonly worldName?: string;
    readonly expression?: string;
    readonly functionDeclaration?: string;
    readonly type?: string;
    readonly code?: string;
    readonly button?: "left" | "middle" | "right";
  };
  readonly sessionId?: string;
}

/** An action that may send input. Nothing of it is sent once its signal has aborted. */
export interface Action {
  readonly signal: AbortSignal;
  /** Resolves when Playwright has left the action's last step. */
  readonly settled?: Promise<unknown>;
  /** A script comes with the promise of its answer, which may yet show that it did nothing. */
  dispatching(answered?: Promise<void>): void;
  /** Nothing that was sent has reached the page, and Playwright waits for the element again. */
  retrying?(): void;
}

/**
 * Playwright, attached to one page only, so that a hung page blocks no other. It gets no dialog events, so it dismisses no
 * dialog. It sets no viewport, download folder or emulation that another client would notice.
 */
export class PageDriver {
  readonly page: Promise<Page>;
  readonly door: DoorClient;
  attached: Page | undefined;
  /** The number after which the page's refs begin. */
  firstRef = 0;
  #action: Action | undefined;
  readonly #pageId: string;
  readonly #transport: ConnectOverCDPTransport;
  /** The sessions of the frames that are in other processes. */
  readonly #frames = new Set<string>();
  /** The keys and buttons that Playwright takes to be down. */
  readonly #keys = new Set<string>();
  readonly #buttons = new Set<"left" | "middle" | "right">();
  #releasing = false;
  /** The last acting script. */
  #script: { readonly id: number; answered(): void } | undefined;
  #masked = false;
  #awake: { readonly timer: NodeJS.Timeout; letSleep(): void } | undefined;

  constructor(door: DoorClient, pageId: string) {
    this.door = door;
    this.#pageId = pageId;
    this.#transport = { send: (message) => this.#send(message as Outgoing), close: () => door.close() };
    door.on("message", (message) => {
      const { method, params } = message as CdpEvent;
      if (method === "Target.attachedToTarget" && params.targetInfo.type === "iframe")
        this.#frames.add(params.sessionId);
      if (method === "Target.detachedFromTarget") this.#frames.delete(params.sessionId);
      if (this.#script && message.id === this.#script.id) {
        if (NOT_READY.test(JSON.stringify(message))) this.#action?.retrying?.();
        this.#script.answered();
      }
      if (!message.method?.startsWith("Page.javascriptDialog")) this.#transport.onmessage?.(message);
    });
    door.closed.addEventListener("abort", () => {
      this.#letSleep();
      this.#transport.onclose?.();
    });
    this.page = unlessAborted(this.#connect(), door.closed);
    this.page.catch(() => door.close());
  }

  /** Gives the page to the next action, with nothing left of one that was cut off: no late input, and no key held down. */
  async begin(action: Action): Promise<Page> {
    const page = await this.page;
    if (this.#action?.settled) await within(ANSWER_MS, this.#action.settled);
    action.signal.throwIfAborted();
    this.#releasing = true;
    for (const key of this.#keys) await page.keyboard.up(key).catch(alreadyGone);
    for (const button of this.#buttons) await page.mouse.up({ button }).catch(alreadyGone);
    this.#releasing = false;
    this.#keys.clear();
    this.#buttons.clear();
    action.signal.throwIfAborted();
    this.#action = action;
    this.#awake?.timer.refresh();
    return page;
  }

  stayAwake(keepAwake: () => () => void): void {
    if (this.door.closed.aborted) return;
    this.#awake ??= { letSleep: keepAwake(), timer: setTimeout(() => this.#letSleep(), AWAKE_MS).unref() };
  }

  /** Makes a round trip to the page and its frames, after which all that they have started has been reported. */
  async roundTrip(page: Page): Promise<void> {
    const frames = [...this.#frames].map((id) => this.door.send("Runtime.evaluate", { expression: "0" }, id));
    await Promise.allSettled([page.evaluate("0"), within(ANSWER_MS, Promise.allSettled(frames))]);
  }

  #letSleep(): void {
    clearTimeout(this.#awake?.timer);
    this.#awake?.letSleep();
    this.#awake = undefined;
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
    if (method === "Runtime.evaluate" && this.firstRef > 0 && params?.expression?.includes(REF_COUNTER)) {
      const expression = params.expression.replace(REF_COUNTER, `var lastRef = ${this.firstRef};`);
      return this.door.post({ ...message, params: { ...params, expression } });
    }
    if (method === "Page.enable")
      return this.door.post({ ...message, params: { enableFileChooserOpenedEvent: true } });
    const script = scriptOf(message);
    const isInput = method.startsWith("Input.") && method !== "Input.setInterceptDrags";
    if (isInput && this.#releasing) return this.#answer(message, { result: {} });
    if (isInput || method === "DOM.setFileInputFiles" || ACTING_SCRIPT.test(script)) {
      this.#noteHeld(message);
      // Playwright notices an abort only some ticks later.
      if (this.#action?.signal.aborted !== false)
        return this.#answer(message, { error: { code: -32_000, message: "The call is over." } });
      this.#script = undefined;
      this.#action.dispatching(
        script === "" ? undefined : new Promise((answered) => (this.#script = { id: message.id, answered })),
      );
    } else if (script.includes(WAITING_SCRIPT)) this.#action?.retrying?.();
    this.door.post(message);
  }

  #noteHeld({ params: { type, code, button } = {} }: Outgoing): void {
    if (code && type === "keyUp") this.#keys.delete(code);
    else if (code) this.#keys.add(code);
    if (button && type === "mousePressed") this.#buttons.add(button);
    if (button && type === "mouseReleased") this.#buttons.delete(button);
  }

  #answer({ id, sessionId }: Outgoing, reply: object): void {
    setImmediate(() => this.#transport.onmessage?.({ id, sessionId, ...reply }));
  }
}

/** The source of the function that Playwright calls in the page. */
function scriptOf({ method, params }: Outgoing): string {
  return method === "Runtime.callFunctionOn" ? (params?.functionDeclaration ?? "") : "";
}

import { setTimeout as pause } from "node:timers/promises";
import type { Waiting } from "@laneproof/core";
import { isOneOf, type McpServerRules } from "./mcp-servers.ts";

/** How long a server gets to answer by itself, before its call counts as stuck behind a held request. */
const GRACE_MS = {
  /** A navigation was held during the call, so its page answers nothing. */
  blocked: 100,
  /** The agent's own request was held during the call, or the call is likely to wait for an earlier one. */
  likely: 1000,
  /** The call may have nothing to do with what is held. */
  possible: 10_000,
};
/** Most calls are over by then, and need no watching. */
const QUICK_MS = 100;
const WATCH_MS = 30_000;

/** The lane's held requests that a call may be stuck behind, as soon as one is not in `known`, or after `waitMs`. */
export type AskWaiting = (known: string[], waitMs: number, signal?: AbortSignal) => Promise<Waiting[]>;

export interface ServerCall {
  readonly name: string;
  readonly args: Readonly<Record<string, unknown>>;
  /** Unset for a server that is not known. */
  readonly rules: McpServerRules | undefined;
}

/** Decides what becomes of a server's calls while a request waits for a person. */
export class HeldCalls {
  readonly #ask: AskWaiting;
  /** The held navigations whose tab the agent has left for another. */
  #left: readonly string[] = [];
  /** The held requests that the agent has been told it would cancel by navigating. */
  #warned: readonly string[] = [];

  constructor(ask: AskWaiting) {
    this.#ask = ask;
  }

  now(): Promise<Waiting[]> {
    return this.#ask([], 0);
  }

  /**
   * Why a call is not passed on. A blocked page would carry it out only after the approval, in whatever document comes
   * next, and a navigation would cancel what is held.
   */
  objection({ name, args, rules }: ServerCall, waiting: readonly Waiting[]): string | undefined {
    if (rules === undefined || waiting.length === 0) return undefined;
    const ids = waiting.map(({ effect }) => effect);
    if (isOneOf(rules.switchesTab, name, args)) this.#left = ids;
    if (isOneOf(rules.switchesTab, name, args) || isOneOf(rules.needsNoPage, name, args)) return undefined;
    if (waiting.some(({ effect, blocksPage }) => blocksPage && !this.#left.includes(effect)))
      return "This call was not made, because the page waits for a person and answers nothing meanwhile. To work on something else, open another tab. To give the request up, close its tab.";
    if (
      !isOneOf(rules.navigates, name, args) ||
      ids.every((id) => this.#warned.includes(id) || this.#left.includes(id))
    )
      return undefined;
    this.#warned = ids;
    return "This call was not made, because a request waits for a person, and leaving its page would cancel it. If you do not need that request, make this call again.";
  }

  /** Resolves with what a call is stuck behind, or with nothing once `answered` aborts. */
  async stuck(call: ServerCall, before: readonly Waiting[], answered: AbortSignal): Promise<Waiting[]> {
    const began = performance.now();
    const deadlines = new Map(before.map((one) => [one.effect, began + earlierGrace(call, one)]));
    try {
      await pause(QUICK_MS, undefined, { signal: answered });
      for (;;) {
        const waitMs = Math.min(WATCH_MS, ...[...deadlines.values()].map((at) => at - performance.now()));
        const waiting = await this.#ask([...deadlines.keys()], Math.max(0, Math.ceil(waitMs)), answered);
        const now = performance.now();
        const due = waiting.filter(({ effect }) => (deadlines.get(effect) ?? Infinity) <= now);
        if (due.length > 0) return due;
        const earlier = new Map(deadlines);
        deadlines.clear();
        for (const { effect, blocksPage } of waiting)
          deadlines.set(effect, earlier.get(effect) ?? now + GRACE_MS[blocksPage ? "blocked" : "likely"]);
      }
    } catch {
      // The server has answered, or the lane is out of reach, which the server will notice too.
      return [];
    }
  }
}

function earlierGrace({ name, args, rules }: ServerCall, { blocksPage }: Waiting): number {
  // It waits for a time, and for nothing else.
  if ("time" in args) return Infinity;
  const waitsForPage = name.includes("wait_for") && "text" in args;
  return GRACE_MS[waitsForPage || (blocksPage && rules === undefined) ? "likely" : "possible"];
}

import { setMaxListeners } from "node:events";
import { type Effect, LaneproofError, type ToolResult } from "@laneproof/core";
import { noSuchPage } from "../browser/contexts/pages.ts";
import type { Method, ParamsOf, ResultOf } from "../browser/pipe.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { LIMITS } from "../runtime/limits.ts";
import { unlessAborted } from "../runtime/signals.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { ToolSession } from "./tool-session.ts";

const MOST_EFFECTS_SHOWN = 200;

const NOTES = {
  unknown:
    'The time ran out, so what became of the call is unknown. What had not been sent by then never will be. Look at "effects" and a "snapshot" before you repeat it. A selector that matches nothing usable also ends this way.',
  held: 'A request is waiting for a person to approve it. Do not repeat the call: "effects" with "wait" tells when it is settled.',
  dialog:
    'A dialog is open, and blocks the page. Answer it with "dialog", then look at what the call has done.',
} as const;

/** The abort reason that ends a call early with a result, not an error. */
class EarlyEnd extends Error {
  readonly outcome: keyof typeof NOTES;

  constructor(outcome: keyof typeof NOTES) {
    super(outcome);
    this.outcome = outcome;
  }
}

/** One call of a tool: its deadline, its page, and the effects that begin while it acts. */
export class ToolCall {
  readonly session: ToolSession;
  /** Aborts when the call is over, however it ends. Check it before every step that acts. */
  readonly signal: AbortSignal;
  /** Aborts when the caller leaves or loses the lane. */
  readonly abandoned: AbortSignal;
  readonly timeoutMs: number;
  readonly trace: Trace;
  pageId: string | undefined;
  readonly #ending = new AbortController();
  readonly #effects = new Map<string, Effect>();
  #actingSince = Infinity;
  #onEffect: () => void = () => undefined;

  constructor(session: ToolSession, timeoutMs: number, abandoned: AbortSignal, trace: Trace) {
    if (session.calls.size >= LIMITS.toolCalls)
      throw new LaneproofError(
        "LIMIT",
        `A lane has at most ${LIMITS.toolCalls} calls at once. Wait for some.`,
      );
    this.session = session;
    this.trace = trace;
    this.timeoutMs = timeoutMs;
    this.signal = this.#ending.signal;
    this.abandoned = abandoned;
    setMaxListeners(0, this.signal);
    session.calls.add(this);
    const left = (): void => this.#ending.abort(new EarlyEnd("unknown"));
    const shutOut = (): void => this.#ending.abort(noSuchPage());
    abandoned.addEventListener("abort", left);
    session.door.closed.addEventListener("abort", shutOut);
    this.atEnd(() => {
      session.calls.delete(this);
      abandoned.removeEventListener("abort", left);
      session.door.closed.removeEventListener("abort", shutOut);
    });
    if (abandoned.aborted) left();
  }

  atEnd(step: () => void): void {
    if (this.signal.aborted) step();
    else this.signal.addEventListener("abort", step);
  }

  /** The named page, or else the caller's connected page. It never falls back to another. */
  choose(named: string | undefined): string {
    const pageId = named ?? this.session.connected;
    if (pageId === undefined) {
      throw new LaneproofError(
        "UNAVAILABLE",
        'You are connected to no open page. Call "navigate" to connect, or name a "page" that "pages" lists.',
      );
    }
    if (!this.session.has(pageId)) throw noSuchPage();
    return (this.pageId = pageId);
  }

  /** For work that needs the page to answer: the call ends at once if the page has, or gets, a dialog or a crash. */
  enter(named: string | undefined): string {
    const pageId = this.choose(named);
    const { browser } = this.session.lane;
    if (browser.crashed.has(pageId)) this.#ending.abort(crashed());
    if (browser.dialogs.has(pageId)) this.#ending.abort(new EarlyEnd("dialog"));
    this.follow(pageId);
    this.signal.throwIfAborted();
    return pageId;
  }

  /** Ends the call when the page next opens a dialog, crashes or closes. */
  follow(pageId: string): void {
    const { browser } = this.session.lane;
    const end = (id: string, why: Error): void => (id === pageId ? this.#ending.abort(why) : undefined);
    const onDialog = (id: string): void => end(id, new EarlyEnd("dialog"));
    const onGone = (id: string): void => end(id, noSuchPage());
    const onCrash = ({ targetId }: { targetId: string }): void => end(targetId, crashed());
    browser.on("dialog", onDialog).on("destroyed", onGone).on("crashed", onCrash);
    this.atEnd(() => browser.off("dialog", onDialog).off("destroyed", onGone).off("crashed", onCrash));
  }

  /** Sends a command to the call's page, through the command door, unless the call is over. */
  async send<M extends Method>(method: M, params?: ParamsOf<M>): Promise<ResultOf<M>> {
    const sessionId = await this.session.sessionOn(this.pageId ?? "");
    this.signal.throwIfAborted();
    return this.session.door.send(method, params, sessionId);
  }

  /** From now on the lane's new effects count as this call's, and one that is held ends it. */
  dispatching(): void {
    if (this.#actingSince !== Infinity) return;
    this.#actingSince = Date.now();
    const hear = (effect: Effect): void => {
      if (effect.createdAt < this.#actingSince) return;
      if (this.#effects.size < MOST_EFFECTS_SHOWN || this.#effects.has(effect.id))
        this.#effects.set(effect.id, effect);
      if (effect.state === "held") this.#ending.abort(new EarlyEnd("held"));
      this.#onEffect();
    };
    this.session.unreported.on("changed", hear);
    this.atEnd(() => this.session.unreported.off("changed", hear));
  }

  /** Runs the tool's work. With `timed` false, the work keeps its own deadline. */
  async run(work: () => Promise<object>, timed: boolean): Promise<ToolResult> {
    const { lane, standing, unreported } = this.session;
    const timer = timed
      ? setTimeout(() => this.#ending.abort(new EarlyEnd("unknown")), this.timeoutMs)
      : undefined;
    const whole = async (): Promise<object> => {
      this.signal.throwIfAborted();
      const answer = await work();
      await this.#answered();
      return answer;
    };
    const [ended] = await Promise.allSettled([unlessAborted(whole(), this.signal)]);
    const acted = this.#actingSince !== Infinity;
    clearTimeout(timer);
    this.#ending.abort(new EarlyEnd("unknown"));
    const page = await this.#describePage();
    const { outcomes } = lane;
    const effects = [...this.#effects.values()];
    if (acted && this.abandoned.aborted) outcomes.unattended(effects, "Its tool call was cancelled.");
    // A caller that has lost the lane gets no result, not even what was read while it had it.
    const refusal = lane.refusal(standing);
    if (refusal) throw refusal;

    const told = (): Pick<ToolResult, "effects" | "otherEffects"> => {
      const otherEffects = this.abandoned.aborted ? [] : unreported.take(effects);
      if (!this.abandoned.aborted) outcomes.told([...effects, ...otherEffects], effects);
      return { effects, ...(otherEffects.length > 0 && { otherEffects }) };
    };
    if (ended.status === "fulfilled") return { outcome: "done", ...page, ...told(), ...ended.value };
    const reason: unknown = ended.reason;
    if (reason instanceof EarlyEnd)
      return { outcome: reason.outcome, note: NOTES[reason.outcome], ...page, ...told() };
    if (this.pageId === undefined || this.session.has(this.pageId)) throw reason;
    // An error would say that nothing was done, and a click may well be what closed the page.
    if (acted) return { outcome: "unknown", note: "The page closed during the call.", ...page, ...told() };
    throw noSuchPage();
  }

  /** Resolves when the effects that the call has caused so far are no longer in flight. */
  #answered(): Promise<void> {
    const ids = [...this.#effects.keys()];
    return new Promise((resolve) => {
      this.#onEffect = () => {
        if (ids.every((id) => this.#effects.get(id)?.state !== "in-flight")) resolve();
      };
      this.#onEffect();
    });
  }

  /** The browser process answers this, so a hung page cannot delay it. */
  async #describePage(): Promise<Pick<ToolResult, "page" | "url" | "title" | "dialog">> {
    const targetId = this.pageId;
    if (targetId === undefined) return {};
    const { browser } = this.session.lane;
    const found = await browser.root.send("Target.getTargetInfo", { targetId }).catch(alreadyGone);
    const { url, title } = found?.targetInfo ?? {};
    return { page: targetId, url, title, dialog: browser.dialogs.get(targetId) };
  }
}

export function crashed(): LaneproofError {
  return new LaneproofError("UNAVAILABLE", 'The page has crashed. "navigate" loads it again.');
}

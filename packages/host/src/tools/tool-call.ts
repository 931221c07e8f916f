import { setMaxListeners } from "node:events";
import { type Effect, LaneproofError, type ToolResult } from "@laneproof/core";
import { noSuchPage } from "../browser/contexts/pages.ts";
import type { CdpEvent, Method, ParamsOf, ResultOf } from "../browser/pipe.ts";
import { setAwakeTimeout } from "../runtime/awake-clock.ts";
import { LIMITS } from "../runtime/limits.ts";
import { unlessAborted } from "../runtime/signals.ts";
import type { Trace } from "../runtime/tracing.ts";
import { EarlyEnd } from "./early-end.ts";
import { crashed } from "./obstacles.ts";
import { PageActivity } from "./page-activity.ts";
import { describePage, takePageReport } from "./page-report.ts";
import type { ToolSession } from "./tool-session.ts";

const MOST_EFFECTS_SHOWN = 200;

/** How long a held effect of no known page waits for another page to report it as its own request. */
const CLAIM_MS = 250;

const STILL_IN_FLIGHT =
  'The action was sent, and the time ran out while its request is still in flight. Do not repeat it: "effects" with "wait" tells how it ends.';

/** One call of a tool: its deadline, its page, and the effects that begin while it acts. */
export class ToolCall {
  readonly session: ToolSession;
  /** Aborts when the call is over, however it ends. Check it before every step that acts. */
  readonly signal: AbortSignal;
  /** Aborts when the caller leaves or loses the lane. */
  readonly abandoned: AbortSignal;
  readonly timeoutMs: number;
  readonly trace: Trace;
  readonly activity: PageActivity;
  pageId: string | undefined;
  /** Whether the caller named no page, and got its connected one. */
  byDefault = false;
  /** What the work has achieved so far, which the result has even if the call ends early. */
  soFar: Partial<ToolResult> = {};
  /** Lets an action say more than `unknown` when the time runs out. */
  endAtTimeout: () => Promise<EarlyEnd | undefined> = () => Promise.resolve(undefined);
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
    this.activity = PageActivity.of(session);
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
    this.byDefault = named === undefined;
    this.activity.used.add(pageId);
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

  /** Hears the events of a page and its frames, until the call ends. One may come twice. */
  listen(pageId: string, listener: (event: CdpEvent) => void): void {
    const hear = (id: string, event: CdpEvent): void => (id === pageId ? listener(event) : undefined);
    this.activity.on("event", hear);
    this.atEnd(() => this.activity.off("event", hear));
  }

  /** Sends a command to the call's page, through the command door, unless the call is over. */
  async send<M extends Method>(method: M, params?: ParamsOf<M>): Promise<ResultOf<M>> {
    const sessionId = await this.session.sessionOn(this.pageId ?? "");
    this.activity.followSession(this.pageId ?? "", sessionId);
    this.signal.throwIfAborted();
    return this.session.door.send(method, params, sessionId);
  }

  /** From now on the lane's new effects count as this call's, unless another page sent them. One that is held ends it. */
  dispatching(): void {
    if (this.#actingSince !== Infinity) return;
    this.#actingSince = Date.now();
    const endIfHeld = (id: string): void => {
      if (this.#effects.get(id)?.state === "held") this.#ending.abort(new EarlyEnd("held"));
    };
    const hear = (effect: Effect): void => {
      if (effect.createdAt < this.#actingSince) return;
      if (this.#isForeign(effect)) this.#effects.delete(effect.id);
      else if (this.#effects.size < MOST_EFFECTS_SHOWN || this.#effects.has(effect.id))
        this.#effects.set(effect.id, effect);
      else if (effect.state === "held") this.#ending.abort(new EarlyEnd("held"));
      const mayBeForeign = this.activity.used.size > 1 && this.activity.effects.pageOf(effect) === undefined;
      if (!mayBeForeign) endIfHeld(effect.id);
      else if (effect.state === "held") {
        const timer = setAwakeTimeout(() => endIfHeld(effect.id), CLAIM_MS);
        this.atEnd(() => clearTimeout(timer));
      }
      this.#onEffect();
    };
    this.activity.on("effect", hear);
    this.atEnd(() => this.activity.off("effect", hear));
  }

  /** Runs the tool's work. With `timed` false, the work keeps its own deadline. */
  async run(work: () => Promise<object>, timed: boolean): Promise<ToolResult> {
    const { lane, standing } = this.session;
    const timeout = new EarlyEnd("unknown");
    const timer = timed ? setTimeout(() => this.#ending.abort(timeout), this.timeoutMs) : undefined;
    const whole = async (): Promise<Partial<ToolResult>> => {
      this.signal.throwIfAborted();
      const answer = await work().catch(async (error: unknown) => {
        // The steps that were done have effects like any others.
        if (error instanceof EarlyEnd && error.outcome === "partly-done") await this.#answered();
        throw error;
      });
      await this.#answered();
      return answer;
    };
    const [ended] = await Promise.allSettled([unlessAborted(whole(), this.signal)]);
    const acted = this.#actingSince !== Infinity;
    clearTimeout(timer);
    this.#ending.abort(new EarlyEnd("unknown"));
    let reason: unknown = ended.status === "rejected" ? ended.reason : undefined;
    if (reason === timeout) reason = (await this.endAtTimeout()) ?? timeout;
    const page = await describePage(lane.browser, this.pageId);
    const effects = [...this.#effects.values()];
    if (acted && this.abandoned.aborted) lane.outcomes.unattended(effects, "Its tool call was cancelled.");

    const answer = ended.status === "fulfilled" ? ended.value : this.#endedEarly(reason, acted);
    const attended = !this.abandoned.aborted && !(answer instanceof Error);
    const report = await takePageReport(this.session, attended ? this.pageId : undefined);
    // A caller that has lost the lane gets no result, not even what was read while it had it.
    const refusal = lane.refusal(standing);
    if (refusal) throw refusal;
    if (answer instanceof Error) throw answer;
    const note = [answer.note ?? this.soFar.note ?? [], report.notes, this.#defaultPageNote()]
      .flat()
      .join(" ");
    const { outcome = "done" } = answer;
    const told = { ...this.#tell(effects), ...report.fields };
    return {
      outcome,
      ...(note && { note }),
      ...page,
      ...told,
      ...this.soFar,
      ...answer,
      ...(note && { note }),
    };
  }

  #endedEarly(reason: unknown, acted: boolean): Partial<ToolResult> | Error {
    const inFlight = [...this.#effects.values()].some(({ state }) => state === "in-flight");
    if (reason instanceof EarlyEnd && reason.outcome === "unknown" && inFlight)
      return { outcome: "unknown", note: STILL_IN_FLIGHT };
    if (reason instanceof EarlyEnd) return { outcome: reason.outcome, note: reason.message };
    if (this.pageId === undefined || this.session.has(this.pageId))
      return reason instanceof Error ? reason : new Error(String(reason));
    // An error would say that nothing was done, and a click may well be what closed the page.
    return acted ? { outcome: "unknown", note: "The page closed during the call." } : noSuchPage();
  }

  #tell(effects: Effect[]): Pick<ToolResult, "effects" | "otherEffects"> {
    if (this.abandoned.aborted) return { effects };
    const { lane, unreported } = this.session;
    const otherEffects = unreported.take(effects, (effect) => this.isForAnother(effect));
    lane.outcomes.told([...effects, ...otherEffects], effects);
    return { effects, ...(otherEffects.length > 0 && { otherEffects }) };
  }

  /** Whether another page sent it, and not one that this call's page has just opened. */
  #isForeign(effect: Effect): boolean {
    const sender = this.activity.effects.pageOf(effect);
    if (sender === undefined || this.pageId === undefined) return false;
    return sender !== this.pageId && this.activity.openerOf(sender) !== this.pageId;
  }

  /** While several pages are in use, each may be another agent's, so only a result of its own page tells an effect. */
  isForAnother(effect: Effect): boolean {
    if (!this.session.has(this.activity.effects.pageOf(effect) ?? "")) return false;
    return this.pageId === undefined ? this.activity.used.size > 1 : this.#isForeign(effect);
  }

  /** The host cannot tell agents on one connection apart, so it can only warn one that may have forgotten its page. */
  #defaultPageNote(): string[] {
    const others = [...this.activity.used].filter((id) => id !== this.pageId);
    if (!this.byDefault || others.length === 0) return [];
    return [
      'No "page" was given, so this was in the connected page. Other pages are in use: if one is yours, pass its id.',
    ];
  }

  /** Resolves when the effects that the call has caused so far are no longer in flight. */
  #answered(): Promise<void> {
    const ids = [...this.#effects.keys()];
    return new Promise((resolve) => {
      this.#onEffect = () => {
        const states = ids.map((id) => this.#effects.get(id)?.state);
        if (!states.includes("in-flight") && !states.includes("held")) resolve();
      };
      this.#onEffect();
    });
  }
}

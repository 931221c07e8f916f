import {
  afterChange,
  type Cause,
  type Effect,
  headerOf,
  type LaneproofError,
  type Outgoing,
  type StoredEffect,
} from "@laneproof/core";
import type { Causes } from "../causes/causes.ts";
import type { Delivery, Outcome, Permit } from "../http/request.ts";
import type { Signal } from "../runtime/signals.ts";
import type { DurableLedger } from "./durable-ledger.ts";
import { Redirects } from "./redirects.ts";

/**
 * A script may leave a redirect unfollowed, and a cache may serve its target, so after this long it counts as delivered. A
 * navigation that neither requests its target nor commits it has failed.
 */
const UNFOLLOWED_MS = { resource: 1500, navigation: 10_000 };
/** A body that completes this soon after its headers counts as delivered, even if its page has navigated away. */
const GRACE_MS = { resource: 250, navigation: 2000 };
/** A page that navigates this soon after a change, with no input in between, is taken to be redirecting. */
const SCRIPTED_REDIRECT_MS = 15_000;
const MOST_UNTOLD = 1000;
const HANDED_ON = "The lane was handed on before its agent had heard the outcome.";

/** The effects whose outcome one request, such as a redirect's GET, is fetching for their page. */
export interface Chain {
  readonly effects: readonly StoredEffect[];
  readonly cause: Cause;
  readonly navigates: boolean;
  /** How many gestures the lane had had when the last answer came. */
  readonly gestures: number;
  /** The page got their responses, and is navigating by script. Only a failed navigation counts, not an abandoned one. */
  readonly scripted?: true;
}

/**
 * Follows an answered effect until its outcome has reached whoever caused it: through its redirects, to the end of the
 * last body, and then to the agent's next reply or tool result. If it does not get there, the effect is in doubt.
 */
export class OutcomeTracker {
  readonly #ledger: DurableLedger;
  readonly #causes: Causes;
  readonly #redirects = new Redirects<Chain>();
  /** Effects whose pages have their outcome, by what must still report it: any reply to the agent, or a tool result. */
  readonly #delivered = { agent: new Set<string>(), call: new Set<string>() };
  /** What tool results have reported of effects whose pages do not have their outcome yet. */
  readonly #calls = new Map<string, "told" | "ended-first">();
  /** Effects whose pages were still waiting when a handoff cut their agent off. */
  #cutOff = new Set<string>();
  #cancelled: string | undefined;
  #last: { chain: Chain; at: number } | undefined;

  constructor(ledger: DurableLedger, causes: Causes) {
    this.#ledger = ledger;
    this.#causes = causes;
  }

  /** The chain that a new request continues, if any. A CORS preflight only peeks: the real request follows it. */
  chainOf(request: Outgoing): Chain | undefined {
    if (request.method === "OPTIONS") {
      const ahead = this.#redirects.peek(request.url);
      return ahead && { ...ahead, scripted: true };
    }
    const navigates = request.purpose === "navigation";
    const followed = this.#redirects.take(
      request.url,
      (chain) => this.#isAwaited(chain) || chain.gestures === this.#causes.count,
    );
    if (followed || !navigates || this.#last === undefined) return followed;
    const { chain, at } = this.#last;
    this.#last = undefined;
    const untouched = chain.gestures === this.#causes.count && performance.now() - at < SCRIPTED_REDIRECT_MS;
    // Without `Sec-Fetch-Dest` it may be a frame's navigation.
    return untouched && headerOf(request, "sec-fetch-dest") === "document"
      ? { ...chain, scripted: true, navigates }
      : undefined;
  }

  /** Starts the chain for an effect's own request, including any effects that redirected to it. */
  begin({ purpose }: Outgoing, cause: Cause, before: Chain | undefined): Chain {
    const effects = before?.scripted ? [] : (before?.effects ?? []);
    return { effects, cause, navigates: purpose === "navigation", gestures: this.#causes.count };
  }

  /** Rewords the failure of a read outside any chain, which its page may still have made to show a change's outcome. */
  explainRead(failure: LaneproofError): LaneproofError {
    const last = this.#last?.chain;
    const change = last?.gestures === this.#causes.count ? last.effects.at(-1) : undefined;
    return change && failure.code === "UPSTREAM_FAILED" ? afterChange(failure, change, false) : failure;
  }

  /** Whether the gesture behind this cause was cancelled, so that nobody waits for its effects. */
  isCancelled(cause: Cause): boolean {
    return cause.by !== "page" && cause.gesture === this.#cancelled;
  }

  /** The permit's callbacks for a request of `chain`. `end` returns the request's own effect, if that must be tracked too. */
  follow(
    request: Outgoing,
    abandoned: Signal,
    chain: Chain,
    end: (outcome: Outcome) => Promise<StoredEffect | undefined>,
  ): Pick<Permit, "ended" | "delivered" | "explain" | "graceMs"> {
    let last: Chain | undefined;
    return {
      graceMs: GRACE_MS[chain.navigates ? "navigation" : "resource"],
      ended: async (outcome) => {
        const own = await end(outcome);
        const whole = own ? { ...chain, effects: [...chain.effects, own] } : chain;
        if (whole.effects.length > 0 && this.#ended(whole, request, outcome)) last = whole;
      },
      delivered: (delivery) => last && this.#arrived(last, delivery),
      explain: (failure) => (abandoned.aborted ? failure : this.failed(chain, failure)),
    };
  }

  /** Says whether the body of this answer is the end of the chain. */
  #ended(chain: Chain, request: Outgoing, outcome: Outcome): boolean {
    if (outcome.kind !== "answered" || !outcome.heard) this.left(chain);
    else if (outcome.status >= 500)
      this.#fail(chain, `The page that should have shown its outcome got a ${outcome.status}.`);
    else if (outcome.location === undefined) return true;
    else this.#redirected(chain, URL.parse(outcome.location, request.url.href));
    return false;
  }

  #redirected(chain: Chain, target: URL | null): void {
    // The browser cannot show a redirect to any other scheme.
    if (target === null || !/^https?:$/.test(target.protocol)) return this.left(chain);
    const next = { ...chain, gestures: this.#causes.count };
    this.#redirects.expect(target, next, UNFOLLOWED_MS[chain.navigates ? "navigation" : "resource"], () =>
      chain.navigates ? this.left(next) : this.#arrived(next, "whole"),
    );
  }

  /** A page has committed a navigation, which the door may never have seen, as when a cache served it. */
  committed(url: string): void {
    const parsed = URL.parse(url);
    const chain = parsed && this.#redirects.take(parsed, ({ navigates }) => navigates);
    if (chain) this.#arrived(chain, "whole");
  }

  /** A request of the chain was refused, or failed. Gives what its page should be told. */
  failed(chain: Chain, failure: LaneproofError): LaneproofError {
    this.#fail(chain, `The request that should have shown its outcome failed (${failure.code}).`);
    const change = chain.effects.at(-1);
    return change ? afterChange(failure, change) : failure;
  }

  left(chain: Chain): void {
    if (!chain.scripted) this.#fail(chain, "Its whole outcome did not reach its page.");
  }

  #fail({ effects }: Chain, reason: string): void {
    for (const effect of effects) {
      this.#calls.delete(effect.id);
      this.#ledger.step({ kind: "unheard", effect, reason });
    }
  }

  /** The lane's client has been sent a reply, so it was alive after every outcome that its pages have had so far. */
  replied(): void {
    for (const id of this.#delivered.agent) this.#heard(id);
  }

  /** A tool's result is on its way, with these effects. `early` are those that its call did not wait for. */
  told(effects: readonly Effect[], early: readonly Effect[]): void {
    this.replied();
    for (const { id, state } of early) {
      if (state === "held" || state === "in-flight") this.#remember(id, "ended-first");
      if (state === "in-flight") this.#ledger.step({ kind: "hearing", id, next: "call" });
    }
    for (const { id, state } of effects) {
      if (state === "applied" || state === "answered") this.#ledger.step({ kind: "told", id });
      if (this.#delivered.call.has(id)) this.#heard(id);
      else if (state === "answered" && this.#ledger.effect(id)?.hearing) this.#remember(id, "told");
    }
  }

  /**
   * The agent will never read these effects, or those that its last input still causes: it has given up on a tool call,
   * or its client has died.
   */
  unattended(effects: readonly Pick<Effect, "id">[], reason: string): void {
    this.#cancelled = this.#causes.latestGesture;
    for (const { id } of effects) {
      const effect = this.#ledger.effect(id);
      this.#ledger.step(
        effect?.state === "answered" ? { kind: "unheard", effect, reason } : { kind: "abandon", id, reason },
      );
    }
  }

  /** The lane's last client has gone without closing its connection. It may have seen the outcomes that reached its pages as events. */
  clientDied(lane: string): void {
    this.#agentGone(lane, "Its agent's client died before it had heard the outcome.");
  }

  /** The lease has run out, and its clients have been disconnected. The pages live on, and nobody reads what they get. */
  leaseExpired(lane: string): void {
    this.#agentGone(lane, "Its lease ran out before the agent had heard the outcome.");
  }

  /** The lane is being handed on. What has left goes on, and its page may get the answer, but its agent will not. */
  handedOn(lane: string): void {
    this.#cutOff = new Set(this.#owed(lane).map(({ id }) => id));
  }

  #agentGone(lane: string, reason: string): void {
    this.unattended(this.#owed(lane), reason);
  }

  /** The effects of a holder's input whose outcome has yet to reach their page. */
  #owed(lane: string): StoredEffect[] {
    const owed = ({ gesture, repeatable, state, hearing }: StoredEffect): boolean =>
      gesture !== undefined && !repeatable && (state === "in-flight" || hearing === "page");
    return this.#ledger.open(lane).filter(owed);
  }

  #isAwaited({ effects }: Chain): boolean {
    return effects.some(
      ({ id }) => this.#ledger.effect(id)?.hearing !== undefined && !this.#delivered.agent.has(id),
    );
  }

  #arrived(chain: Chain, delivery: Delivery): void {
    if (delivery === "left") return this.left(chain);
    if (delivery === "cut")
      return this.#fail(chain, "The answer that should have shown its outcome was cut short.");
    if (chain.scripted) return;
    this.#causes.answered(chain.cause);
    if (chain.cause.by === "input")
      this.#last = { chain: { ...chain, gestures: this.#causes.count }, at: performance.now() };
    for (const effect of chain.effects) {
      const { id } = effect;
      const said = this.#calls.get(id);
      this.#calls.delete(id);
      // A person sees the page itself, and no agent waits for what a page does alone.
      if (said === "told" || chain.cause.by === "page" || chain.cause.person) this.#heard(id);
      else if (this.#cutOff.has(id)) this.#ledger.step({ kind: "unheard", effect, reason: HANDED_ON });
      else {
        const next = said === undefined ? "agent" : "call";
        this.#delivered[next].add(id);
        this.#ledger.step({ kind: "hearing", id, next });
      }
      if (said === "told") this.#ledger.step({ kind: "told", id });
    }
  }

  #heard(id: string): void {
    this.#delivered.agent.delete(id);
    this.#delivered.call.delete(id);
    this.#ledger.step({ kind: "hearing", id, next: undefined });
  }

  #remember(id: string, said: "told" | "ended-first"): void {
    this.#calls.set(id, said);
    const [oldest = ""] = this.#calls.keys();
    if (this.#calls.size > MOST_UNTOLD) this.#calls.delete(oldest);
  }
}

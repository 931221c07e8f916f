import {
  type Epoch,
  type Handoff,
  type LaneEnd,
  type LaneEvent,
  type LaneFacts,
  LaneproofError,
  type LaneRecord,
  type LaneStatus,
  type LaneStory,
  type LaneTerms,
  type LeaseState,
  notExpired,
  type Readiness,
  type ReadyState,
  type ReleaseReason,
  type Standing,
} from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { Pages } from "../browser/contexts/pages.ts";
import type { LaneEffects } from "../ledger/lane-effects.ts";
import type { OutcomeTracker } from "../ledger/outcome-tracker.ts";
import type { LanePolicy } from "../policy/lane-policy.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import type { Trace } from "../runtime/tracing.ts";
import { followBrowser } from "./browser-events.ts";
import { LaneClients } from "./clients.ts";
import { followBrowsing } from "./follow-browsing.ts";
import type { LaneGate } from "./gate.ts";
import { type HandedOn, handOn } from "./handoff.ts";
import { HumanControl } from "./human-control.ts";
import type { HeldLease } from "./lease.ts";
import { closeLostOrigins } from "./lost-origins.ts";
import { LaneNews } from "./news.ts";
import type { LaneParts } from "./parts.ts";
import { applyPolicyChanges } from "./policy-changes.ts";
import type { Presentation } from "./presentation.ts";
import { awaitReady } from "./ready.ts";
import { Supervision } from "./supervision.ts";
import { tearDown } from "./tear-down.ts";

/** What others may ask a lane's policy. Only the lane itself changes its holder. */
type PolicyAnswers = Omit<LanePolicy, "passTo" | "onChange">;

/** One live lane. It takes its parts through each change of control, in an order that keeps the doors shut meanwhile. */
export class Lane {
  /** Resolves when the lane has ended, however it does. */
  readonly ended: Promise<LaneRecord>;
  readonly supervision: Supervision;
  readonly clients: LaneClients;
  readonly news: LaneNews;
  readonly facts: LaneFacts;
  readonly grants: LaneParts["grants"];
  readonly secrets: LaneParts["secrets"];
  readonly uploads: LaneParts["uploads"];
  readonly pdfs: LaneParts["door"]["pdfs"];
  readonly browser: LaneBrowser;
  readonly pages: Pages;
  readonly presentation: Presentation;
  readonly policy: PolicyAnswers;
  readonly effects: Pick<
    LaneEffects,
    "all" | "find" | "pending" | "isAwaited" | "watch" | "held" | "stateDifferent"
  >;
  readonly outcomes: Pick<OutcomeTracker, "told" | "unattended">;
  readonly traffic: Pick<LaneGate, "arrivals" | "departures" | "failures">;
  readonly control: HumanControl;
  readonly #parts: LaneParts;
  #end: (reason: LaneEnd["reason"]) => void = () => undefined;
  #closingLost: Promise<void> | undefined;
  #grace: NodeJS.Timeout | undefined;

  constructor(parts: LaneParts) {
    const { history, lease } = parts;
    this.#parts = parts;
    this.facts = history.facts;
    this.grants = parts.grants;
    this.secrets = parts.secrets;
    this.uploads = parts.uploads;
    this.pdfs = parts.door.pdfs;
    this.browser = parts.browser;
    this.pages = parts.pages;
    this.presentation = parts.presentation;
    this.policy = parts.policy;
    this.effects = parts.effects;
    this.outcomes = parts.outcomes;
    this.traffic = parts.gate;
    this.control = new HumanControl(parts, (handoff, trace) => this.handoff(handoff, trace));
    this.ended = new Promise<LaneEnd["reason"]>((resolve) => (this.#end = resolve)).then((reason) => {
      this.supervision.close();
      return tearDown(parts, reason, () => this.#shutOut(lease.state.epoch));
    });
    lease.onHolder = (holder) => parts.reservation.heldBy?.(holder);
    this.supervision = new Supervision(lease, {
      orphaned: () => this.#orphaned(),
      reconsider: () => this.#awaitHolder(),
    });
    this.news = new LaneNews(parts);
    this.clients = new LaneClients(parts, this.supervision, this.news);
    lease.onExpiry = () => this.#expired();
    lease.onRelease = () => this.#noteIfUnused();
    history.onFull = () => void this.end("failed").catch(alreadyGone);
    lease.isPersons = () => parts.takeover.current !== undefined;
    followBrowsing(parts);
    followBrowser(parts, this.clients, this.news);
  }

  get id(): string {
    return this.facts.lane.id;
  }

  get terms(): LaneTerms {
    return this.grants.terms;
  }

  get lease(): LeaseState {
    return this.#parts.lease.state;
  }

  get events(): readonly LaneEvent[] {
    return this.#parts.history.events;
  }

  get story(): LaneStory {
    return this.#parts.history.story(this.#parts.effects);
  }

  /** Rises with each event, page and dialog. */
  get logged(): number {
    return this.events.length + this.#parts.history.browsing.count;
  }

  /** Why `standing` may not act in this lane now. By default, why nobody may. */
  refusal(standing?: Standing): LaneproofError | undefined {
    return this.#parts.lease.refusal(standing);
  }

  /** Gives a new lane its first lease, and makes it follow changes of policy from then on. */
  async start(trace: Trace): Promise<HeldLease> {
    const { policy, lease, terms } = this.#parts;
    const stop = applyPolicyChanges(this.#parts, {
      reconsider: () => this.clients.reconsider(),
      revoke: () => void this.end("revoked").catch(alreadyGone),
      closeLostPages: () => this.#closeLostPages(),
    });
    void this.ended.catch(alreadyGone).then(stop);
    const by = policy.openedBy ? `actor:${terms.owner}` : "operator";
    await policy.passTo(terms.owner, { lane: this.id, epoch: lease.state.epoch, by }, trace);
    return lease.acquire(terms.owner);
  }

  renew(standing: Standing, askedMs?: number): Promise<HeldLease> {
    return this.#parts.lease.renew(standing, askedMs);
  }

  handoff(handoff: Handoff, trace: Trace): Promise<HandedOn> {
    const lane = { shutOut: (epoch: Epoch) => this.#shutOut(epoch), fail: () => this.end("failed") };
    const [{ narrowings }, { signed }] = [this.grants, this.policy];
    return handOn(this.#parts, lane, handoff, trace).finally(() => {
      // An origin may have been taken away after the handoff had dealt with the pages.
      if (this.grants.narrowings !== narrowings || this.policy.signed !== signed) this.#closeLostPages();
    });
  }

  /** Waits until a page is in the described state, or clearly will not be. */
  ready(standing: Standing, state: ReadyState, abandoned: AbortSignal): Promise<Readiness> {
    return awaitReady(this.#parts, standing, state, abandoned);
  }

  /** Lifts the block on a lane that was seen in another account, and says whether there was one. */
  clearAccountBlock(): boolean {
    return this.#parts.account.clear();
  }

  /** Runs an API call on this lane. If the call is refused, the lane's history says so. */
  async notingRefusal<Result>(subject: string, work: () => Promise<Result> | Result): Promise<Result> {
    try {
      return await work();
    } catch (error) {
      if (error instanceof LaneproofError && this.lease.kind !== "released") {
        const { code, message } = error;
        this.#parts.history.refused(this.lease.epoch, { door: "api", code, subject, message });
      }
      throw error;
    }
  }

  /** For when the host has lost its shared store: closes the connections, held requests and sockets that are open. */
  cutOff(): void {
    this.clients.reconsider();
    this.#parts.effects.reconsider();
    this.#parts.door.cut();
  }

  status(): LaneStatus {
    const { lease, history, browser } = this.#parts;
    const { state } = lease;
    const holding = "holder" in state ? { holder: state.holder, expiresAt: state.expiresAt } : {};
    const { slot } = history.facts.isolation;
    return {
      id: this.id,
      name: history.facts.lane.name,
      state: state.kind,
      epoch: state.epoch,
      ...holding,
      slot,
      blocked: this.#parts.account.blocked || undefined,
      stopped: state.kind === "released" ? state.stopped : undefined,
      pages: browser.pages().length,
      clients: this.clients.count,
    };
  }

  /** Closes the pages of origins that policy or a person has just taken away. Until then no command is carried out. */
  #closeLostPages(): void {
    const { lease, origins } = this.#parts;
    // A handoff closes them itself.
    if (this.#closingLost || !("holder" in lease.state) || !origins.hasLost) return;
    const closing = closeLostOrigins(this.#parts).then(
      () => {
        this.#closingLost = undefined;
        this.#closeLostPages();
      },
      () => void this.end("failed").catch(alreadyGone),
    );
    this.#closingLost = closing;
    this.clients.holdAll(closing);
  }

  /** Ends the lane because its browser has gone. If the watchdog killed it, the record says why. */
  browserEnded(): void {
    const { browser, history, lease } = this.#parts;
    const { failure } = browser.chromium.watchdog;
    if (failure && lease.state.kind !== "released") {
      const { code, message } = failure;
      history.refused(lease.state.epoch, { door: "network", code, subject: "browser", message });
    }
    this.end("crashed").catch(alreadyGone);
  }

  /** Gives the lane back to the holder whose lease has expired, with its pages as they are. */
  async resume(epoch: Epoch, by: string, trace: Trace): Promise<void> {
    const { lease, policy } = this.#parts;
    const refusal = lease.refusal({ epoch, by: "operator" });
    const { state } = lease;
    if (refusal?.code !== "LEASE_EXPIRED" || state.kind !== "expired" || !this.supervision.resumable)
      throw refusal ?? notExpired();
    policy.requireMayHold(state.holder);
    const saved = lease.resume(epoch);
    const standing = { epoch: lease.state.epoch, by: "operator" } as const;
    this.clients.resumed(epoch, standing);
    const audited = policy.passTo(state.holder, { lane: this.id, epoch: standing.epoch, by }, trace);
    try {
      await Promise.all([saved, audited]);
    } catch (error) {
      await this.end("failed").catch(alreadyGone);
      throw error;
    }
    this.#awaitHolder();
  }

  /** Resolves once the lane has ended, if it is ending or its supervisor turns out to have died. Otherwise at once. */
  async ifEnding(): Promise<void> {
    await this.supervision.undecided;
    const { state } = this.#parts.lease;
    // A person's hand-back gives nobody a token, so a lane that went back to a dead process is of use to no one.
    const handedBack = this.#parts.takeover.epochs.has(state.epoch - 1);
    if (
      handedBack &&
      "holder" in state &&
      state.holder === this.supervision.deadFor &&
      this.clients.count === 0
    )
      this.#orphaned();
    if (this.#parts.lease.state.kind === "released") await this.ended.catch(alreadyGone);
  }

  release(standing: Standing, reason: ReleaseReason): Promise<LaneRecord> {
    this.#parts.lease.release(standing);
    return this.end(reason);
  }

  /** A person ends the lane, in whatever state it is. Both doors are shut when this returns. */
  stop(by: string): Promise<LaneRecord> {
    const { lease, history } = this.#parts;
    if (lease.state.kind === "released") return this.ended;
    history.add(lease.state.epoch, { kind: "stopped", by });
    lease.stop();
    return this.end("cancelled");
  }

  /** Ends the lane whoever holds it. The first reason given is the one recorded. */
  end(reason: LaneEnd["reason"]): Promise<LaneRecord> {
    this.#parts.lease.forceRelease();
    this.#end(reason);
    return this.ended;
  }

  /** Closes the connections of a lease that is over, the sockets and streams of its pages, and its held requests. */
  async #shutOut(epoch: Epoch): Promise<void> {
    const { lease } = this.#parts;
    const why = lease.refusal({ epoch, by: "operator" });
    if (why === undefined) throw new Error("A lease that still stands was shut out.");
    this.#awaitHolder();
    this.#parts.takeover.shutOut(epoch);
    const closed = this.clients.shutOut(why);
    this.#stopTraffic();
    await closed;
    this.clients.dismissUnattendedDialogs();
  }

  #stopTraffic(): void {
    this.#parts.effects.shut();
    this.#parts.door.cut();
  }

  #expired(): void {
    if (!this.supervision.resumable) {
      void this.#shutOut(this.#parts.lease.state.epoch);
      return this.#parts.outcomes.leaseExpired(this.id);
    }
    this.#awaitHolder();
    this.#stopTraffic();
  }

  /** An expired lane waits for as long as its supervisor exists, and otherwise for the grace period. */
  #awaitHolder(): void {
    const { lease, graceMs } = this.#parts;
    if (lease.state.kind === "expired" && !this.supervision.resumable)
      this.#grace ??= setTimeout(() => void this.end("expired").catch(alreadyGone), graceMs);
    else {
      clearTimeout(this.#grace);
      this.#grace = undefined;
    }
    if (lease.state.kind === "expired") this.clients.reconsider();
    this.supervision.wake();
  }

  #orphaned(): void {
    const { lease, history, outcomes } = this.#parts;
    const finding = "The process that kept the lane died without releasing it.";
    history.add(lease.state.epoch, { kind: "checked", name: "supervisor-alive", result: "broken", finding });
    outcomes.clientDied(this.id);
    this.end("failed").catch(alreadyGone);
  }

  #noteIfUnused(): void {
    if (!this.supervision.happened || this.clients.everConnected) return;
    const { lease, history } = this.#parts;
    const finding = "No client ever connected. If the command used a browser, this lane did not guard it.";
    history.add(lease.state.epoch, { kind: "checked", name: "client-connected", result: "broken", finding });
  }
}

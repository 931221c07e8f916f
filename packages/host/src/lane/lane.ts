import {
  type Epoch,
  type LaneEnd,
  LaneproofError,
  type LaneRecord,
  type LaneStatus,
  type LaneTerms,
  type ReleaseReason,
  type Standing,
} from "@laneproof/core";
import type { Causes } from "../causes/causes.ts";
import { alreadyGone, within } from "../deadline.ts";
import type { Hearing } from "../effects/hearing.ts";
import type { LaneEffects } from "../effects/lane-effects.ts";
import type { NetworkDoor } from "../network-door/index.ts";
import type { AccountGuard } from "../readiness/account-guard.ts";
import type { Presentation } from "../presentation/presentation.ts";
import type { Pages } from "../pages/pages.ts";
import type { Takeover } from "../presentation/takeover.ts";
import type { Mandate } from "../policy/mandate.ts";
import type { Keeper } from "../sessions/keeper.ts";
import type { Trace } from "../tracing.ts";
import { drain } from "./barrier.ts";
import { LaneClients } from "./clients.ts";
import type { LaneGate } from "./gate.ts";
import type { Journal } from "./journal.ts";
import type { KeptDocuments } from "./kept-documents.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import { closeLostOrigins } from "./lost-origins.ts";
import type { LaneOrigins } from "./origins.ts";
import { closeSurplusPages } from "./page-limit.ts";
import type { Premises } from "./premises.ts";
import type { Records } from "./records.ts";
import { scrub } from "./scrub.ts";
import { signOut } from "./sign-out.ts";
import { Supervision } from "./supervision.ts";
import type { Tenure } from "./tenure.ts";
import type { Uploads } from "./uploads.ts";

const CLEANUP_MS = 30_000;

/** How long a lane's pages live on after its end, so that the answer to a last Save is heard. */
const LAST_ANSWER_MS = 1000;

export interface LaneParts {
  readonly terms: LaneTerms;
  readonly mandate: Mandate;
  readonly journal: Journal;
  readonly tenure: Tenure;
  readonly gate: LaneGate;
  readonly account: AccountGuard;
  readonly door: NetworkDoor;
  readonly premises: Premises;
  readonly browser: LaneBrowser;
  readonly pages: Pages;
  readonly uploads: Uploads;
  readonly causes: Causes;
  readonly effects: LaneEffects;
  readonly hearing: Hearing;
  readonly kept: KeptDocuments;
  readonly takeover: Takeover;
  readonly origins: LaneOrigins;
  readonly presentation: Presentation;
  readonly keeper: Keeper;
  readonly records: Records;
  /** The trace of the call that opened the lane. */
  readonly trace: Trace;
  /** How long an expired lane waits for the operator before it is released. */
  readonly graceMs: number;
}

/** One live lane. It puts its parts through each change of control, in the order that keeps the doors shut. */
export class Lane {
  readonly parts: LaneParts;
  /** Resolves when the lane has ended, however it does. */
  readonly ended: Promise<LaneRecord>;
  readonly supervision: Supervision;
  readonly clients: LaneClients;
  #end: (reason: LaneEnd["reason"]) => void = () => undefined;
  #closingLost: Promise<void> | undefined;
  #grace: NodeJS.Timeout | undefined;

  constructor(parts: LaneParts) {
    this.parts = parts;
    const { browser, journal, tenure, kept, gate } = parts;
    this.ended = new Promise<LaneEnd["reason"]>((resolve) => (this.#end = resolve)).then((reason) =>
      this.#wrapUp(reason),
    );
    tenure.onHolder = (holder) => parts.premises.heldBy?.(holder);
    this.supervision = new Supervision(tenure, {
      orphaned: () => this.#orphaned(),
      reconsider: () => this.#awaitHolder(),
    });
    this.clients = new LaneClients(parts, this.supervision);
    tenure.onExpiry = () => this.#expired();
    tenure.onRelease = () => this.#noteIfUnused();
    journal.onFull = () => void this.end("failed").catch(alreadyGone);
    closeSurplusPages(parts);
    kept.follow(
      browser,
      () => drain(browser, () => gate.arrivals.writes),
      (until) => this.clients.hold(until),
    );
    parts.causes.follow(browser);
    browser.on("committed", (_page, url) => parts.hearing.committed(url));
    browser.on("dialog", () => this.clients.dismissUnattendedDialogs());
    browser.downloads.on("landed", (download) =>
      journal.add(tenure.state.epoch, { kind: "downloaded", ...download }),
    );
    browser.downloads.watchUntold((guid) => browser.cancelDownload(guid));
    browser.downloads.on("limited", ({ code, message }) =>
      journal.refused(tenure.state.epoch, { door: "command", code, subject: "download", message }),
    );
    browser.downloads.on("refused", () => {
      const message = "This lane does not download files. Ask the operator for a lane with downloads.";
      journal.refused(tenure.state.epoch, {
        door: "command",
        code: "SCOPE_DENIED",
        subject: "download",
        needs: "downloads",
        message,
      });
    });
  }

  get id(): string {
    return this.parts.journal.facts.lane.id;
  }

  status(): LaneStatus {
    const { tenure, journal, browser } = this.parts;
    const { state } = tenure;
    const holding = "holder" in state ? { holder: state.holder, expiresAt: state.expiresAt } : {};
    const { slot } = journal.facts.isolation;
    return {
      id: this.id,
      name: journal.facts.lane.name,
      state: state.kind,
      epoch: state.epoch,
      ...holding,
      slot,
      blocked: this.parts.account.blocked || undefined,
      pages: browser.pages().length,
      clients: this.clients.count,
    };
  }

  /** Closes the pages of origins that policy has just taken away. Until then no command is carried out. */
  reconsiderPages(): void {
    const { tenure, origins } = this.parts;
    // A handoff sees to this itself.
    if (this.#closingLost || !("holder" in tenure.state) || !origins.hasLost) return;
    const closing = closeLostOrigins(this.parts).then(
      () => {
        this.#closingLost = undefined;
        this.reconsiderPages();
      },
      () => void this.end("failed").catch(alreadyGone),
    );
    this.#closingLost = closing;
    this.clients.holdAll(closing);
  }

  /** Ends the lane because its browser has gone. If the host stopped that, the record says why. */
  browserEnded(): void {
    const { browser, journal, tenure } = this.parts;
    const { failure } = browser.chromium.watchdog;
    if (failure && tenure.state.kind !== "released") {
      const { code, message } = failure;
      journal.refused(tenure.state.epoch, { door: "network", code, subject: "browser", message });
    }
    this.end("crashed").catch(alreadyGone);
  }

  /** Gives the lane back to the holder whose lease has expired, with its pages as they are. */
  async resume(epoch: Epoch, by: string, trace: Trace): Promise<void> {
    const { tenure, mandate } = this.parts;
    const refusal = tenure.refusal({ epoch, by: "operator" });
    const { state } = tenure;
    if (refusal?.code !== "LEASE_EXPIRED" || state.kind !== "expired" || !this.supervision.resumable)
      throw refusal ?? new LaneproofError("INVALID", "The lease has not expired. Renew it.");
    mandate.requireMayHold(state.holder);
    const saved = tenure.resume(epoch);
    const standing = { epoch: tenure.state.epoch, by: "operator" } as const;
    this.clients.resumed(epoch, standing);
    const audited = mandate.passTo(state.holder, { lane: this.id, epoch: standing.epoch, by }, trace);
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
    const { state } = this.parts.tenure;
    // A person's hand-back gives nobody a token, so a lane that went back to a dead process is of use to no one.
    const handedBack = this.parts.takeover.epochs.has(state.epoch - 1);
    if (
      handedBack &&
      "holder" in state &&
      state.holder === this.supervision.deadFor &&
      this.clients.count === 0
    )
      this.#orphaned();
    if (this.parts.tenure.state.kind === "released") await this.ended.catch(alreadyGone);
  }

  release(standing: Standing, reason: ReleaseReason): Promise<LaneRecord> {
    this.parts.tenure.release(standing);
    return this.end(reason);
  }

  /** Ends the lane whoever holds it. The first reason given is the one recorded. */
  end(reason: LaneEnd["reason"]): Promise<LaneRecord> {
    this.parts.tenure.abolish();
    this.#end(reason);
    return this.ended;
  }

  /** Closes the connections of a lease that is over, the sockets and streams of its pages, and its held requests. */
  async shutOut(epoch: Epoch): Promise<void> {
    const { tenure } = this.parts;
    const why = tenure.refusal({ epoch, by: "operator" });
    if (why === undefined) throw new Error("A lease that still stands was shut out.");
    this.#awaitHolder();
    const closed = this.clients.shutOut(why);
    this.#stopTraffic();
    await closed;
    this.clients.dismissUnattendedDialogs();
  }

  #stopTraffic(): void {
    this.parts.effects.shut();
    this.parts.door.cut();
  }

  #expired(): void {
    if (!this.supervision.resumable) return void this.shutOut(this.parts.tenure.state.epoch);
    this.#awaitHolder();
    this.#stopTraffic();
  }

  /** An expired lane waits for as long as its supervisor exists, and otherwise for the grace period. */
  #awaitHolder(): void {
    const { tenure, graceMs } = this.parts;
    if (tenure.state.kind === "expired" && !this.supervision.resumable)
      this.#grace ??= setTimeout(() => void this.end("expired").catch(alreadyGone), graceMs);
    else {
      clearTimeout(this.#grace);
      this.#grace = undefined;
    }
    if (tenure.state.kind === "expired") this.clients.reconsider();
    this.supervision.wake();
  }

  #orphaned(): void {
    const { tenure, journal, hearing } = this.parts;
    const finding = "The process that kept the lane died without releasing it.";
    journal.add(tenure.state.epoch, { kind: "checked", name: "supervisor-alive", result: "broken", finding });
    hearing.clientDied(this.id);
    this.end("failed").catch(alreadyGone);
  }

  #noteIfUnused(): void {
    if (!this.supervision.happened || this.clients.everConnected) return;
    const { tenure, journal } = this.parts;
    const finding = "No client ever connected. If the command used a browser, this lane did not guard it.";
    journal.add(tenure.state.epoch, { kind: "checked", name: "client-connected", result: "broken", finding });
  }

  async #wrapUp(reason: LaneEnd["reason"]): Promise<LaneRecord> {
    const { tenure, door, browser, premises, journal, effects, records, gate, origins } = this.parts;
    const admitted = this.parts.takeover.admittedIn(tenure.state.epoch);
    this.supervision.close();
    const cleaned = async (): Promise<"complete"> => {
      await this.shutOut(tenure.state.epoch);
      await Promise.all([browser.downloads.settled(), within(LAST_ANSWER_MS, effects.settled())]);
      // Only a slot's data outlives its lane. If this fails, the slot's next browser does it.
      if (journal.facts.isolation.kind === "slot" && admitted.length > 0)
        await scrub(browser, () => gate.arrivals.all)
          .then(() => signOut(browser, origins.admissions(admitted)))
          .catch(alreadyGone);
      await premises.vacate().finally(() => this.parts.uploads.close());
      return "complete";
    };
    const outcome = await within(CLEANUP_MS, cleaned()).catch(alreadyGone);
    await browser.downloads.close();
    effects.close(reason === "completed");
    this.parts.account.close();
    // The door shuts last: while the pages live, its port must not become somebody else's.
    door.shut();
    void effects.finished().then(() => door.close());
    const cleanup = outcome === "complete" ? outcome : "incomplete";
    return records.file(
      await journal.sofar(),
      { at: new Date().toISOString(), reason, cleanup },
      tenure.state.epoch,
    );
  }
}

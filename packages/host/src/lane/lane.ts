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
import { inputOf } from "../causes/commands.ts";
import type { ClientSocket } from "../command-door/client-socket.ts";
import { Connection } from "../command-door/connection.ts";
import { alreadyGone, within } from "../deadline.ts";
import type { Hearing } from "../effects/hearing.ts";
import type { LaneEffects } from "../effects/lane-effects.ts";
import { LIMITS } from "../limits.ts";
import type { NetworkDoor } from "../network-door/index.ts";
import type { AccountGuard } from "../readiness/account-guard.ts";
import type { Presentation } from "../presentation/presentation.ts";
import type { Pages } from "../pages/pages.ts";
import type { Takeover } from "../presentation/takeover.ts";
import type { Mandate } from "../policy/mandate.ts";
import type { Keeper } from "../sessions/keeper.ts";
import type { Trace } from "../tracing.ts";
import { drain } from "./barrier.ts";
import type { LaneGate } from "./gate.ts";
import type { Journal } from "./journal.ts";
import type { KeptDocuments } from "./kept-documents.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import { closeLostOrigins, signOutOfAdmitted } from "./lost-origins.ts";
import type { LaneOrigins } from "./origins.ts";
import { closeSurplusPages } from "./page-limit.ts";
import type { Premises } from "./premises.ts";
import type { Records } from "./records.ts";
import type { Tenure } from "./tenure.ts";
import type { Uploads } from "./uploads.ts";

const NO_CLOSING_FRAME = 1006;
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
  readonly #connections = new Set<Connection>();
  #clipboard = { text: "" };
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
    tenure.onExpiry = () => this.#expired();
    journal.onFull = () => void this.end("failed").catch(alreadyGone);
    closeSurplusPages(parts);
    kept.follow(
      browser,
      () => drain(browser, () => gate.arrivals.writes),
      (until) => this.#connections.forEach((connection) => connection.holdCommands(until)),
    );
    parts.causes.follow(browser);
    browser.on("committed", (_page, url) => parts.hearing.committed(url));
    browser.on("dialog", () => this.#unattended());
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

  /** How many connections the command door has for this lane. */
  get clients(): number {
    return this.#connections.size;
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
    };
  }

  /** Throws unless `standing` may open a connection to the command door now. */
  admitClient(standing: Standing, barred?: () => LaneproofError | undefined): void {
    const refusal = this.parts.tenure.refusal(standing) ?? barred?.();
    if (refusal) throw refusal;
    if (this.#connections.size >= LIMITS.connections) {
      throw new LaneproofError(
        "LIMIT",
        `A lane has at most ${LIMITS.connections} connections. Close one first.`,
      );
    }
  }

  /** `forTools` is for the host's own connections, whose replies no agent sees. */
  connect(
    socket: ClientSocket,
    standing: Standing,
    { barred, forTools = false }: { barred?: () => LaneproofError | undefined; forTools?: boolean },
  ): void {
    const { browser, uploads, terms, tenure, journal, causes, hearing, trace } = this.parts;
    const span = trace.start("command-door.connection", { "laneproof.epoch": standing.epoch });
    const connection = new Connection(socket, {
      browser,
      uploads,
      origins: this.parts.origins,
      clipboard: this.#clipboard,
      activated: (targetId) => this.parts.presentation.noteActivation(targetId),
      mayExportCookies: () =>
        this.parts.mandate.refusalOfFeature("exportCookies") === undefined &&
        terms.exportCookies &&
        (terms.exportCookiesDeclared || !this.parts.takeover.happened),
      notice: (targetId, method, params) => {
        const input = inputOf(method, params);
        return input && causes.notice(targetId, input);
      },
      replied: () => (forTools ? undefined : hearing.replied()),
      refusal: () => tenure.refusal(standing) ?? barred?.(),
      refused: (refusal) => journal.refused(standing.epoch, refusal),
    });
    this.#connections.add(connection);
    if (this.#closingLost) connection.holdCommands(this.#closingLost);
    socket.on("close", (code) => {
      const alone = [...this.#connections].every((one) => one === connection);
      if (code === NO_CLOSING_FRAME && alone && !tenure.refusal(standing)) hearing.clientDied(this.id);
    });
    void connection.closed.then(() => {
      this.#connections.delete(connection);
      span.end();
      this.#unattended();
    });
  }

  /** Closes the connections that may no longer be open, without waiting for their next message. */
  reconsiderClients(): void {
    for (const connection of this.#connections) {
      const why = connection.seat.refusal();
      if (why) connection.shutOut(why);
    }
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
    for (const connection of this.#connections) connection.holdCommands(closing);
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
    const { tenure, door, effects } = this.parts;
    const why = tenure.refusal({ epoch, by: "operator" });
    if (why === undefined) throw new Error("A lease that still stands was shut out.");
    clearTimeout(this.#grace);
    const connections = [...this.#connections];
    for (const connection of connections) connection.shutOut(why);
    this.#clipboard = { text: "" };
    effects.shut();
    door.cut();
    await Promise.all(connections.map((connection) => connection.closed));
    this.#unattended();
  }

  #expired(): void {
    void this.shutOut(this.parts.tenure.state.epoch);
    this.#grace = setTimeout(() => void this.end("expired").catch(alreadyGone), this.parts.graceMs);
  }

  #unattended(): void {
    const { takeover, browser } = this.parts;
    // A console learns only later that its person no longer has the lane.
    const people = takeover.current ? takeover.attendants : 0;
    if (this.#connections.size + people === 0) browser.dismissDialogs();
  }

  async #wrapUp(reason: LaneEnd["reason"]): Promise<LaneRecord> {
    const { tenure, door, browser, premises, journal, effects, records } = this.parts;
    const admitted = this.parts.takeover.admittedIn(tenure.state.epoch);
    const cleaned = async (): Promise<"complete"> => {
      await this.shutOut(tenure.state.epoch);
      await Promise.all([browser.downloads.settled(), within(LAST_ANSWER_MS, effects.settled())]);
      // Only a slot's data outlives its lane.
      if (journal.facts.isolation.kind === "slot" && admitted.length > 0)
        await signOutOfAdmitted(this.parts, admitted).catch(alreadyGone);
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

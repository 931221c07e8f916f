import {
  type Epoch,
  type Handoff,
  type LaneEnd,
  LaneproofError,
  type LaneRecord,
  type LaneStatus,
  type LaneTerms,
  type ReleaseReason,
  type Standing,
} from "@laneproof/core";
import type { LaneStore } from "@laneproof/store";
import type { WebSocket } from "ws";
import { Connection } from "../command-door/connection.ts";
import { alreadyGone, within } from "../deadline.ts";
import type { NetworkDoor } from "../network-door/index.ts";
import type { Trace } from "../tracing.ts";
import type { LaneGate } from "./gate.ts";
import type { Journal } from "./journal.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import type { Premises } from "./premises.ts";
import { fileRecord } from "./records.ts";
import { reload, scrub } from "./scrub.ts";
import type { HeldLease, Tenure } from "./tenure.ts";
import type { Uploads } from "./uploads.ts";

const MOST_CONNECTIONS = 64;
const CLEANUP_MS = 30_000;

export interface LaneParts {
  readonly terms: LaneTerms;
  readonly journal: Journal;
  readonly tenure: Tenure;
  readonly gate: LaneGate;
  readonly door: NetworkDoor;
  readonly premises: Premises;
  readonly browser: LaneBrowser;
  readonly uploads: Uploads;
  readonly store: LaneStore;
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
  #grace: NodeJS.Timeout | undefined;

  constructor(parts: LaneParts) {
    this.parts = parts;
    const { browser, journal, tenure } = parts;
    this.ended = new Promise<LaneEnd["reason"]>((resolve) => (this.#end = resolve)).then((reason) =>
      this.#wrapUp(reason),
    );
    tenure.onExpiry = () => this.#expired();
    browser.on("dialog", () => this.#unattended());
    browser.downloads.on("landed", (download) =>
      journal.add(tenure.state.epoch, { kind: "downloaded", ...download }),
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
      pages: browser.pages().length,
    };
  }

  /** Throws unless `standing` may open a connection to the command door now. */
  admitClient(standing: Standing): void {
    const refusal = this.parts.tenure.refusal(standing);
    if (refusal) throw refusal;
    if (this.#connections.size >= MOST_CONNECTIONS) {
      throw new LaneproofError(
        "LIMIT",
        `A lane has at most ${MOST_CONNECTIONS} connections. Close one first.`,
      );
    }
  }

  connect(socket: WebSocket, standing: Standing): void {
    const { browser, uploads, terms, tenure, journal, trace } = this.parts;
    const span = trace.start("command-door.connection", { "laneproof.epoch": standing.epoch });
    const connection = new Connection(socket, {
      browser,
      uploads,
      clipboard: this.#clipboard,
      mayExportCookies: () => terms.exportCookies,
      refusal: () => tenure.refusal(standing),
      refused: (refusal) => journal.refused(standing.epoch, refusal),
    });
    this.#connections.add(connection);
    void connection.closed.then(() => {
      this.#connections.delete(connection);
      span.end();
      this.#unattended();
    });
  }

  /** From the first line on, nobody holds the lane and both doors are shut. If a step fails, the lane ends. */
  async handoff(epoch: Epoch, { to }: Handoff, trace: Trace): Promise<HeldLease> {
    const { tenure, gate, browser, journal } = this.parts;
    const raised = tenure.vacate(epoch);
    clearTimeout(this.#grace);
    try {
      await trace.span("handoff.shut-out", {}, () => Promise.all([this.#shutOut(epoch), raised]));
      const pages = await trace.span("handoff.scrub", {}, () => scrub(browser, () => gate.arrivals));
      journal.add(tenure.state.epoch, { kind: "checked", name: "old-scripts-ended", result: "holds" });
      await browser.forgetClients();
      return await gate.whileReloading(async () => {
        await trace.span("handoff.reload", {}, () => reload(browser, pages));
        return tenure.acquire(to);
      });
    } catch (cause) {
      await this.end("failed");
      if (cause instanceof LaneproofError) throw cause;
      throw new LaneproofError(
        "BROWSER_FAILED",
        "The browser failed during the handoff, so the lane was released. Open a new lane.",
        { cause },
      );
    }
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

  #expired(): void {
    void this.#shutOut(this.parts.tenure.state.epoch);
    this.#grace = setTimeout(() => void this.end("expired").catch(alreadyGone), this.parts.graceMs);
  }

  /** Closes the connections of a lease that is over, and the sockets and streams of its pages. */
  async #shutOut(epoch: Epoch): Promise<void> {
    const { tenure, door } = this.parts;
    const why = tenure.refusal({ epoch, by: "operator" });
    if (why === undefined) throw new Error("A lease that still stands was shut out.");
    const connections = [...this.#connections];
    for (const connection of connections) connection.shutOut(why);
    this.#clipboard = { text: "" };
    door.cut();
    await Promise.all(connections.map((connection) => connection.closed));
  }

  #unattended(): void {
    if (this.#connections.size === 0) this.parts.browser.dismissDialogs();
  }

  async #wrapUp(reason: LaneEnd["reason"]): Promise<LaneRecord> {
    const { tenure, door, browser, premises, journal, store } = this.parts;
    clearTimeout(this.#grace);
    const cleaned = async (): Promise<"complete"> => {
      await this.#shutOut(tenure.state.epoch);
      await browser.downloads.settled();
      await premises.vacate();
      return "complete";
    };
    const outcome = await within(CLEANUP_MS, cleaned()).catch(alreadyGone);
    // The door closes last: while the pages live, its port must not become somebody else's.
    await door.close();
    const cleanup = outcome === "complete" ? outcome : "incomplete";
    return fileRecord(
      store,
      await journal.compose({ at: new Date().toISOString(), reason, cleanup }),
      tenure.state.epoch,
    );
  }
}

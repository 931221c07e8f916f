import { type Epoch, LaneproofError, mayExportCookies, type Standing } from "@laneproof/core";
import { inputOf } from "../causes/commands.ts";
import type { ClientSocket } from "../command-door/client-socket.ts";
import { Connection } from "../command-door/connection.ts";
import { LIMITS } from "../runtime/limits.ts";
import type { LaneNews } from "./news.ts";
import type { LaneParts } from "./parts.ts";
import type { Supervision } from "./supervision.ts";

const NO_CLOSING_FRAME = 1006;
const UPLOADING = new Set(["DOM.setFileInputFiles", "Input.dispatchDragEvent"]);

interface ConnectOptions {
  readonly barred?: () => LaneproofError | undefined;
  /** For the host's own connections, whose replies no agent sees. */
  readonly forTools?: boolean;
  /** A pass belongs to the holder and not to one lease, so its connection outlasts a lease that is resumed. */
  readonly byPass?: boolean;
  /** It only learns when its lease ends, and counts as no client until `attend` is called. */
  readonly passive?: boolean;
}

/** The connections that the command door has for one lane. */
export class LaneClients {
  everConnected = false;
  readonly #parts: LaneParts;
  readonly #supervision: Supervision;
  readonly #news: LaneNews;
  readonly #connections = new Set<Connection>();
  readonly #passive = new Map<ClientSocket, Connection>();
  /** For the latest unbroken chain of resumed leases: its first epoch, and its latest lease. */
  #resumed: { readonly from: Epoch; readonly standing: Standing } | undefined;
  #clipboard = { text: "" };
  #heldForAll: Promise<unknown> | undefined;

  constructor(parts: LaneParts, supervision: Supervision, news: LaneNews) {
    this.#news = news;
    this.#parts = parts;
    this.#supervision = supervision;
  }

  get count(): number {
    return this.#connections.size - this.#passive.size;
  }

  /** Throws unless `standing` may open a connection now. */
  admit(standing: Standing, barred?: () => LaneproofError | undefined): void {
    const refusal = this.#parts.lease.refusal(standing) ?? barred?.();
    if (refusal) throw refusal;
    if (this.count >= LIMITS.connections) {
      throw new LaneproofError(
        "LIMIT",
        `A lane has at most ${LIMITS.connections} connections. Close one first.`,
      );
    }
  }

  connect(
    socket: ClientSocket,
    first: Standing,
    { barred, forTools = false, byPass = false, passive = false }: ConnectOptions,
  ): void {
    this.everConnected ||= !passive;
    const standing = (): Standing => (byPass ? this.#latest(first) : first);
    const { browser, uploads, origins, terms, lease, history, causes, outcomes, trace } = this.#parts;
    const { presentation, policy, takeover } = this.#parts;
    const span = trace.start("command-door.connection", { "laneproof.epoch": first.epoch });
    const connection = new Connection(socket, {
      browser,
      uploads,
      origins,
      failures: this.#parts.gate.failures,
      clipboard: this.#clipboard,
      activated: (targetId) => presentation.noteActivation(targetId),
      mayExportCookies: () =>
        mayExportCookies({ authority: policy.authority(), terms, takenOver: takeover.happened }),
      notice: (targetId, method, params) => {
        const input = inputOf(method, params);
        return input && causes.notice(targetId, input);
      },
      replied: () => (forTools ? undefined : outcomes.replied()),
      refusal: () => {
        const refusal = lease.refusal(standing());
        const waits = byPass && refusal?.code === "LEASE_EXPIRED" && this.#supervision.paused;
        return (waits ? (lease.cutOff() ?? lease.barred()) : refusal) ?? barred?.();
      },
      pause: () => (byPass ? this.#supervision.pause() : undefined),
      refused: (refusal) => {
        history.refused(standing().epoch, refusal);
        if (UPLOADING.has(refusal.subject)) this.#news.refused("an upload", refusal);
      },
    });
    this.#connections.add(connection);
    if (passive) this.#passive.set(socket, connection);
    if (this.#heldForAll) connection.holdCommands(this.#heldForAll);
    socket.on("close", (code) => {
      const ignored = new Set([connection, ...this.#passive.values()]);
      const alone = [...this.#connections].every((one) => ignored.has(one));
      if (code === NO_CLOSING_FRAME && alone && !lease.refusal(standing()))
        outcomes.clientDied(history.facts.lane.id);
    });
    void connection.closed.then(() => {
      this.#connections.delete(connection);
      this.#passive.delete(socket);
      span.end();
      this.dismissUnattendedDialogs();
    });
  }

  /** From now on a passive connection counts as a client. */
  attend(socket: ClientSocket): void {
    if (this.#passive.delete(socket)) this.everConnected = true;
  }

  /** Closes the connections that may no longer be open, without waiting for their next message. */
  reconsider(): void {
    for (const connection of this.#connections) {
      const why = connection.seat.refusal();
      if (why) connection.shutOut(why);
    }
  }

  /** Delays the commands of the clients that are connected now. */
  hold(until: Promise<unknown>): void {
    for (const connection of this.#connections) connection.holdCommands(until);
  }

  /** The same, and also for clients that connect meanwhile. */
  holdAll(until: Promise<unknown>): void {
    this.#heldForAll = until;
    void until.then(() => this.#heldForAll === until && (this.#heldForAll = undefined));
    this.hold(until);
  }

  /** The lease of epoch `expired` continues as `standing`, for clients that connected with a pass. */
  resumed(expired: Epoch, standing: Standing): void {
    const from = this.#resumed?.standing.epoch === expired ? this.#resumed.from : expired;
    this.#resumed = { from, standing };
  }

  /** Closes every connection at once, and resolves when they have been cleaned up. */
  async shutOut(why: LaneproofError): Promise<void> {
    const connections = [...this.#connections];
    for (const connection of connections) connection.shutOut(why);
    this.#clipboard = { text: "" };
    await Promise.all(connections.map((connection) => connection.closed));
  }

  dismissUnattendedDialogs(): void {
    const { takeover, lease, browser } = this.#parts;
    // A dialog waits for a person, also while they look at another page.
    const person = takeover.current !== undefined && lease.state.kind === "held";
    if (this.count === 0 && !person) browser.dismissDialogs();
  }

  #latest(first: Standing): Standing {
    const chain = this.#resumed;
    return chain && first.epoch >= chain.from && first.epoch < chain.standing.epoch ? chain.standing : first;
  }
}

import { LaneproofError } from "@laneproof/core";
import { CdpError, type CdpReply, SESSION_GONE } from "../browser/pipe.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { pastJsonLimits } from "../runtime/json-limits.ts";
import { LIMITS } from "../runtime/limits.ts";
import { checkArguments } from "./arguments.ts";
import { classify } from "./classify.ts";
import type { ClientSocket } from "./client-socket.ts";
import { Inbox } from "./inbox.ts";
import { requireOwnOrigins } from "./named-origins.ts";
import { asParams, type Call, type CommandDecision, Undeclared } from "./session/call.ts";
import { type Client, ClientSession } from "./session/client-session.ts";
import { CookieScreen } from "./session/cookie-screen.ts";
import { ErrorNames } from "./session/error-names.ts";
import { PausedRequests } from "./session/paused-requests.ts";
import type { Seat } from "./session/seat.ts";
import { followLane } from "./session/subscriptions.ts";
import { Unanswered } from "./unanswered.ts";

const CLOSE_MS = 1000;

interface Envelope {
  readonly id?: unknown;
  readonly method?: unknown;
  readonly params?: unknown;
  readonly sessionId?: unknown;
}

/**
 * One client of the command door. It sees a browser that holds only its lane. The lease is checked for every message, in
 * both directions.
 */
export class Connection implements Client {
  readonly seat: Seat;

  readonly sessions = new Map<string, ClientSession>();

  readonly temporaryContexts = new Set<string>();

  readonly downloadCopies = new Map<string, string>();
  readonly pausedRequests = new PausedRequests();
  /** Resolves when the client's sessions, and all that it installed through them, are gone. */
  readonly closed: Promise<void>;
  readonly #socket: ClientSocket;
  readonly #inbox: Inbox;
  readonly #cookies: CookieScreen;
  readonly #errorNames: ErrorNames;
  readonly #inBrowser: Unanswered;
  #root: ClientSession | undefined;
  #unanswered = 0;
  #open = true;
  #finish: (keepContexts: boolean) => void = () => undefined;

  constructor(socket: ClientSocket, seat: Seat) {
    this.seat = seat;
    this.#socket = socket;
    this.#cookies = new CookieScreen(seat);
    this.#errorNames = new ErrorNames(seat.failures);
    this.#inBrowser = new Unanswered(seat.browser);
    this.#inbox = new Inbox(socket, (message, done) => this.#fromClient(message, done));
    this.closed = this.#live(new Promise((resolve) => (this.#finish = resolve)));
    socket.on("close", () => this.#close(1000, "", false));
    socket.on("error", () => this.#close(1002, "", false));
  }

  get root(): ClientSession {
    if (this.#root === undefined) throw new Error("A command was taken before the connection was ready.");
    return this.#root;
  }

  /** Ends the connection because its lease did. Its contexts stay, for the lane's next holder. */
  shutOut(why: LaneproofError): void {
    this.#close(4000 + why.status, `${why.code}: ${why.message}`, true);
  }

  /** Takes no further command until `until` has settled. */
  holdCommands(until: Promise<unknown>): void {
    this.#inbox.hold(until);
  }

  toClient(method: string, message: object): void {
    if (!this.#mayAct()) return;
    if (this.#socket.bufferedAmount > LIMITS.unreadBytes) {
      return this.#close(4429, "LIMIT: This client has left too much unread. Connect again.", false);
    }
    this.#socket.send(
      JSON.stringify(this.#cookies.screen(method, this.#errorNames.restore(method, message))),
    );
  }

  async #live(finished: Promise<boolean>): Promise<void> {
    const { browser } = this.seat;
    const unfollow = followLane(this);
    const attached = await browser.chromium.pipe.browserSession().catch(alreadyGone);
    if (attached === undefined) this.#close(1011, "BROWSER_FAILED: The browser has gone.", true);
    else {
      this.#root = new ClientSession(this, attached, "root");
      this.sessions.set(attached.id, this.#root);
      if (this.#open) this.#inbox.open();
    }

    const keepContexts = await finished;
    unfollow();
    await this.#root?.real.detach();
    this.#root?.end();
    if (!keepContexts)
      await Promise.allSettled([...this.temporaryContexts].map((id) => browser.removeContext(id)));
  }

  #mayAct(): boolean {
    const refusal = this.#open ? this.seat.refusal() : undefined;
    if (refusal) this.shutOut(refusal);
    return this.#open;
  }

  #close(code: number, reason: string, keepContexts: boolean): void {
    if (!this.#open) return;
    this.#open = false;
    this.#inbox.close();
    // A WebSocket close reason holds at most 123 bytes.
    this.#socket.close(code, reason.replaceAll(/[^ -~]/g, "?").slice(0, 123));
    setTimeout(() => this.#socket.terminate(), CLOSE_MS).unref();
    this.#finish(keepContexts);
  }

  #fromClient(bytes: Buffer, done: () => void): void {
    const pause = this.seat.pause();
    if (pause) return this.holdCommands(pause.then(() => this.#mayAct() && this.#fromClient(bytes, done)));
    const excess = pastJsonLimits(bytes);
    const envelope = parseEnvelope(excess?.outline ?? bytes.toString());
    const { id, method, sessionId } = envelope;
    if (!Number.isSafeInteger(id) || typeof method !== "string") {
      return this.toClient("", {
        id: typeof id === "number" || typeof id === "string" ? id : undefined,
        sessionId: typeof sessionId === "string" ? sessionId : undefined,
        error: { code: -32_600, message: 'INVALID: A message is JSON with a whole "id" and a "method".' },
      });
    }
    this.#unanswered++;
    const answer = ({ result, error }: CdpReply): void => {
      this.#unanswered--;
      this.toClient(method, {
        id,
        result,
        error,
        sessionId: typeof sessionId === "string" ? sessionId : undefined,
      });
      if (this.#open) this.seat.replied();
      done();
    };
    const fail = (error: unknown): void => answer(this.#replyTo(method, error));

    const session =
      sessionId === undefined || sessionId === "" ? this.root : this.sessions.get(sessionId as string);
    if (session === undefined) return answer({ error: SESSION_GONE });
    if (!this.#mayAct()) return;
    if (excess) return fail(excess.refusal);
    try {
      const call = {
        method,
        params: asParams(envelope.params ?? {}),
        session,
        connection: this,
        seat: this.seat,
      };
      const decision = this.#decide(call);
      if (decision instanceof Promise)
        decision.then((late) => this.#carryOut(call, late, answer)).catch(fail);
      else this.#carryOut(call, decision, answer);
    } catch (error) {
      fail(error);
    }
  }

  #decide(call: Call): CommandDecision | Promise<CommandDecision> {
    if (this.#unanswered > LIMITS.unansweredCommands) {
      throw new LaneproofError(
        "LIMIT",
        `A client has at most ${LIMITS.unansweredCommands} unanswered commands. Wait for some.`,
      );
    }
    if (this.sessions.size > LIMITS.sessions && call.method.startsWith("Target.attach")) {
      throw new LaneproofError("LIMIT", `A client has at most ${LIMITS.sessions} sessions. Detach some.`);
    }
    const found = classify(call.method);
    if (found.kind !== "denied") {
      checkArguments(call.method, call.params);
      requireOwnOrigins(call);
    }
    if (found.kind === "rewritten") return found.rewrite(call);
    if (found.kind === "allowed") return { forward: call.params, on: "target" };
    throw new LaneproofError(
      "SCOPE_DENIED",
      `${subjectOf(call.method)} ${found.reason}, so a lane cannot use it.`,
    );
  }

  #carryOut(call: Call, decision: CommandDecision, answer: (reply: CdpReply) => void): void {
    // A rewrite may have waited, and control may have changed hands meanwhile.
    if (!this.#mayAct()) return "over" in decision ? decision.over?.(false) : undefined;
    if ("result" in decision) {
      answer({ result: decision.result });
      if (decision.thenClose) this.#close(1000, "", false);
      return;
    }
    const onTarget = call.session.target !== undefined;
    if (decision.on === "target" && !onTarget) {
      decision.over?.(false);
      throw new LaneproofError(
        "SCOPE_DENIED",
        `${call.method} would act on the whole browser here. Send it on a page's session.`,
      );
    }
    const sender = decision.on === "browser" && onTarget ? this.root : call.session;
    const command = { method: decision.method ?? call.method, params: decision.forward };
    const { ready, answered } =
      this.seat.notice(call.session.target?.targetId, command.method, command.params) ?? {};
    const relay = (): void =>
      sender.real.relay(
        command,
        this.#inBrowser.watch(sender, command.method, (reply) => {
          decision.over?.(reply.error === undefined);
          answered?.();
          answer(reply);
        }),
      );
    if (ready === undefined) return relay();
    // Later commands wait too, or a click's release would overtake its press.
    this.holdCommands(ready.then(() => (this.#mayAct() ? relay() : answered?.())));
  }

  #replyTo(method: string, error: unknown): CdpReply {
    if (error instanceof CdpError) return error.reply;
    if (!(error instanceof LaneproofError)) {
      return {
        error: {
          code: -32_603,
          message: "INVALID: The command door could not read this command, and did not send it.",
        },
      };
    }
    const { code, message } = error;
    const needs = error instanceof Undeclared ? { needs: error.needs } : {};
    // Clients often name a target that has just closed. That is not recorded as a refusal.
    if (code !== "UNAVAILABLE" && code !== "INVALID")
      this.seat.refused({ door: "command", code, subject: subjectOf(method), message, ...needs });
    return { error: { code: code === "INVALID" ? -32_602 : -32_000, message: `${code}: ${message}` } };
  }
}

function parseEnvelope(json: string): Envelope {
  try {
    return (JSON.parse(json) as Envelope | null) ?? {};
  } catch {
    return {};
  }
}

/** A method's name is untrusted text that would go into records and onto terminals. */
function subjectOf(method: string): string {
  return /^\w{1,40}\.\w{1,60}$/.test(method) ? method : "That";
}

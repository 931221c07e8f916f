import { isLaneStopped, type News, type ToolResult, type Waiting } from "@laneproof/core";
import type { McpMessage } from "@laneproof/host";
import type { AddedTools } from "./added-tools.ts";
import type { LaneCall } from "../managed-lane/lane-calls.ts";

const HEADING = "### laneproof";
const AWAY = 'Somebody else has control of this lane. Call "wait_for_control" until it is handed back.';
const MOST_REMINDERS = 3;
/** A host that does not answer must not hold a server's result up for long. */
const ASK_MS = 10_000;

interface Occasion {
  /** Whether the agent may take the call for undone. */
  readonly failed: boolean;
  /** Whether the server has answered the call, and so may have started an effect a moment ago. */
  readonly answered: boolean;
  /** What the relay has to say of the call itself, and the held requests that are the reason. */
  readonly lead?: string;
  readonly waiting?: readonly Waiting[];
}

/** Words the lane's news as a note for a server's result. */
export class Notes {
  readonly #call: LaneCall;
  readonly #added: AddedTools;
  /** News that the host has given for a call that was then cancelled. */
  #unsent: News[] = [];
  #missedResult = false;
  /** What the agent is told with every result, once a person has stopped the lane. */
  #stopped: string | undefined;

  constructor(call: LaneCall, added: AddedTools) {
    this.#call = call;
    this.#added = added;
  }

  /** The client has cancelled a call, and will not learn what it did. */
  cancelled(): void {
    this.#missedResult = true;
  }

  /**
   * Fetches what a cancelled call did. True if the agent has yet to read that an effect has ended: the lane takes that
   * for heard, and would let a repeat pass.
   */
  async catchUp(): Promise<boolean> {
    if (this.#missedResult) await this.#fetch({ failed: true });
    return this.#unsent.some(({ kind, effect }) => kind === "settled" && effect !== undefined);
  }

  /** News that is older than what the host has. It is given once. */
  unsent(): News[] {
    return this.#unsent.splice(0);
  }

  keep(news: readonly News[]): void {
    this.#unsent.push(...news);
  }

  /** Nothing if there is nothing to say, or if the call is cancelled meanwhile. */
  async take(occasion: Occasion, cancelled: AbortSignal): Promise<string | undefined> {
    const { failed, answered, lead = [], waiting = [] } = occasion;
    const body = { failed: failed || this.#missedResult, settle: answered };
    this.#missedResult = false;
    const answer = await this.#fetch(body, cancelled);
    if (cancelled.aborted) return undefined;
    const news = this.unsent();
    const reminders = waiting.filter(({ effect }) => !news.some((one) => one.effect === effect));
    const lines = [
      lead,
      this.#stopped ?? [],
      answer?.control === "away" ? AWAY : [],
      [...reminders.slice(0, MOST_REMINDERS), ...news].map(({ text }) => `- ${text}`),
    ].flat();
    if (lines.length === 0) return undefined;
    return [HEADING, ...lines, ...this.#added.renamedIn(lines.join())].join("\n");
  }

  /** The host keeps its news if the call is cancelled while it waits for more. */
  async #fetch(body: object, cancelled?: AbortSignal): Promise<ToolResult | undefined> {
    const answer = await this.#call("news", body, cancelled, ASK_MS).catch((error: unknown) => {
      if (isLaneStopped(error)) this.#stopped = error.message;
      return undefined;
    });
    this.keep(answer?.news ?? []);
    return answer;
  }
}

/** Whether a server's answer ends its call. One that starts a task, or asks for input, is not shown to the agent. */
export function isFinal({ result, error }: McpMessage): boolean {
  if (typeof error === "object" && error !== null) return true;
  if (typeof result !== "object" || result === null) return false;
  const { content = [], task, resultType = "complete" } = result as Record<string, unknown>;
  return Array.isArray(content) && task === undefined && resultType === "complete";
}

export function isFailure({ result, error }: McpMessage): boolean {
  return Boolean(error) || (result as { isError?: unknown }).isError === true;
}

/** Structured content stays as it is: it must match its tool's schema. */
export function withNote(answer: McpMessage, note: string): McpMessage {
  if (answer.error) {
    const { message = "" } = answer.error as { message?: string };
    return { ...answer, error: { ...answer.error, message: `${message}\n\n${note}` } };
  }
  const result = answer.result as { content?: unknown[] };
  return {
    ...answer,
    result: { ...result, content: [...(result.content ?? []), { type: "text", text: note }] },
  };
}

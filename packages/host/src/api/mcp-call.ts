import { LaneproofError, type ToolResult } from "@laneproof/core";
import { within } from "../runtime/deadline.ts";
import { DEFAULT_TIMEOUT_MS, MOST_MCP_WAIT_MS, MOST_TIMEOUT_MS } from "../tools/tool.ts";

export type ToolSender = (name: string, args: object, signal: AbortSignal) => Promise<ToolResult>;

const LAST_MS = 57_000;
/** What a call needs at least, once its lane has opened. */
const LEAST_WAIT_MS = 5000;

const CUT_SHORT = `Over MCP a call waits at most ${MOST_MCP_WAIT_MS / 1000} s, whatever its "timeoutMs".`;
const NO_ANSWER: ToolResult = {
  outcome: "unknown",
  effects: [],
  note: 'The host did not answer in time, so the call was cancelled, and what became of it is unknown. Look at "effects" and a "snapshot" before you repeat it.',
};

/** Makes a call that ends with a result or a refusal while an MCP client still waits for it. */
export async function callInTime(
  opening: Promise<ToolSender>,
  name: string,
  args: Readonly<Record<string, unknown>>,
  cancelled: AbortSignal,
): Promise<ToolResult> {
  const began = Date.now();
  const left = (ms: number): number => began + ms - Date.now();
  const send = await within(MOST_MCP_WAIT_MS - LEAST_WAIT_MS, opening, "real");
  if (send === "late")
    throw new LaneproofError("UNAVAILABLE", "The lane is still opening, so nothing was done. Call again.");

  const { timeoutMs = DEFAULT_TIMEOUT_MS } = args;
  const most = Math.max(1, left(MOST_MCP_WAIT_MS));
  // A time that is not valid is left for the host to refuse.
  const tooLong = typeof timeoutMs === "number" && timeoutMs > most && timeoutMs <= MOST_TIMEOUT_MS;
  const late = new AbortController();
  const sent = send(
    name,
    tooLong ? { ...args, timeoutMs: most } : args,
    AbortSignal.any([cancelled, late.signal]),
  );
  const result = await within(left(LAST_MS), sent, "real");
  if (result === "late") {
    late.abort();
    return NO_ANSWER;
  }
  // Timers may fire a little early.
  if (!tooLong || left(MOST_MCP_WAIT_MS) > 100) return result;
  return { ...result, note: [result.note ?? [], CUT_SHORT].flat().join(" ") };
}

import type { Readable } from "node:stream";
import { LaneproofError, parseUniqueJson } from "@laneproof/core";

/** A JSON-RPC message, as far as routing it needs. */
export interface McpMessage {
  readonly id?: unknown;
  readonly method?: unknown;
  readonly params?: unknown;
  readonly result?: unknown;
  readonly error?: unknown;
}

export interface McpReader {
  message(message: McpMessage, line: string): void;
  /** Sends the error that answers a line which cannot be taken. */
  refuse(line: string): void;
  end(): void;
}

/** Reads an MCP client's lines. A line that two parsers might read differently is refused. */
export function readMcpClient(input: Readable, reader: McpReader): void {
  eachLine(input, (text) => {
    // A carriage return is white space to JSON, and the end of a line to some readers.
    const line = text.replaceAll("\r", " ").trim();
    if (line === "") return;
    const message = parseMessage(line);
    if (typeof message !== "string") return reader.message(message, line);
    const error = { code: -32_600, message: `INVALID: ${message}` };
    reader.refuse(JSON.stringify({ jsonrpc: "2.0", id: looseMessage(line)?.id ?? null, error }));
  });
  input.once("end", () => reader.end());
}

/** Not `node:readline`, which also ends a line at characters that a JSON text may hold. */
export function eachLine(input: Readable, take: (line: string) => void): void {
  let partial = "";
  input.setEncoding("utf8").on("data", (chunk: string) => {
    const [first, ...rest] = chunk.split("\n");
    const lines = [partial + first, ...rest];
    partial = lines.pop() ?? "";
    for (const line of lines) take(line);
  });
  input.once("end", () => partial && take(partial));
}

/** The object on a line, if it holds one. */
export function looseMessage(line: string): McpMessage | undefined {
  try {
    const value: unknown = JSON.parse(line);
    return typeof value === "object" && value !== null && !Array.isArray(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Gives the message, or a string that says why it is refused. */
function parseMessage(line: string): McpMessage | string {
  try {
    const value = parseUniqueJson(line, "The message");
    if (typeof value === "object" && value !== null && !Array.isArray(value)) return value;
  } catch (error) {
    if (error instanceof LaneproofError) return error.message;
  }
  return "Send one JSON object on each line, and no batch.";
}

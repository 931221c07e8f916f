import { closeSync, constants, fstatSync, openSync, readSync, writeSync } from "node:fs";
import { Readable, type Writable } from "node:stream";
import { isatty } from "node:tty";
import { looseMessage, within } from "@laneproof/host";

/** A client has long since written its first request by the time that the lane is open. */
const LOOK_MS = 30;
/** What a pipe holds on Linux. */
const LOOK_BYTES = 65_536;
const MOST_LINE_BYTES = 2 ** 20;
const NEWLINE = 10;

/**
 * - `mcp`: an MCP client is at the other end.
 * - `other`: none is, and the command can have the stream itself.
 * - `open`: a pipe on which an MCP client's first request may still arrive.
 */
export type InputKind = "mcp" | "other" | "open";

/** False if standard input is a terminal, or nothing. */
export function mayHaveMcpClient(): boolean {
  const stat = fstatSync(0);
  return !isatty(0) && !stat.isCharacterDevice() && !stat.isDirectory();
}

/** `run`'s standard input. Only its content shows that a command speaks MCP, whatever wraps the server. */
export class StandardInput {
  #unsent: Buffer = Buffer.alloc(0);
  #chunks: AsyncIterator<Buffer> | undefined;
  #next: Promise<Buffer | undefined> | undefined;

  async look(): Promise<InputKind> {
    if (!mayHaveMcpClient()) return "other";
    if (isatty(1)) return "other";
    if (fstatSync(0).isFile()) return fromFirstRequest(startOfFile()) ? "mcp" : "other";
    while (this.#unsent.length <= LOOK_BYTES) {
      const chunk = await within(LOOK_MS, this.#peek());
      if (chunk === "late") break;
      if (chunk === undefined) return this.#unsent.length === 0 || putBack(this.#unsent) ? "other" : "open";
      this.#next = undefined;
      this.#unsent = Buffer.concat([this.#unsent, chunk]);
      if (fromFirstRequest(this.#unsent)) return "mcp";
    }
    return "open";
  }

  /** Passes every byte on as it comes, then ends `command`. True if it stopped short of an MCP request. */
  async copyUntilMcp(command: Writable): Promise<boolean> {
    let line: Buffer = Buffer.alloc(0);
    for await (const chunk of this.#rest()) {
      const seen = Buffer.concat([line, chunk]);
      const request = fromFirstRequest(seen);
      if (request) {
        this.#unsent = request;
        command.end();
        return true;
      }
      line = seen.subarray(seen.lastIndexOf(NEWLINE) + 1);
      if (line.length > MOST_LINE_BYTES) line = Buffer.alloc(0);
      if (await new Promise((resolve) => command.write(chunk, resolve))) return false;
    }
    command.end();
    return false;
  }

  /** All that has not been passed on yet. */
  stream(): Readable {
    return Readable.from(this.#rest(), { objectMode: false });
  }

  close(): void {
    if (this.#chunks) process.stdin.destroy();
  }

  async *#rest(): AsyncGenerator<Buffer> {
    const first = this.#unsent;
    this.#unsent = Buffer.alloc(0);
    if (first.length > 0) yield first;
    for (let chunk = await this.#peek(); chunk; chunk = await this.#peek()) {
      this.#next = undefined;
      yield chunk;
    }
  }

  #peek(): Promise<Buffer | undefined> {
    this.#chunks ??= process.stdin[Symbol.asyncIterator]() as AsyncIterator<Buffer>;
    return (this.#next ??= this.#chunks.next().then(
      ({ value }) => value as Buffer | undefined,
      () => undefined,
    ));
  }
}

/** The bytes from the first line on that is an MCP request, ended or not. */
function fromFirstRequest(bytes: Buffer): Buffer | undefined {
  for (let start = 0; start < bytes.length;) {
    const newline = bytes.indexOf(NEWLINE, start);
    const end = newline < 0 ? bytes.length : newline;
    if (isMcpRequest(bytes.toString("utf8", start, end).trim())) return bytes.subarray(start);
    start = end + 1;
  }
  return undefined;
}

function isMcpRequest(line: string): boolean {
  const { method, params } = (line.startsWith("{") && line.endsWith("}") && looseMessage(line)) || {};
  // Language servers have an `initialize` too.
  if (method === "initialize")
    return typeof params === "object" && params !== null && "protocolVersion" in params;
  return method === "server/discover" || method === "tools/list" || method === "tools/call";
}

/** A positioned read does not move the file's offset. */
function startOfFile(): Buffer {
  const bytes = Buffer.alloc(LOOK_BYTES);
  return bytes.subarray(0, readSync(0, bytes, 0, LOOK_BYTES, 0));
}

/**
 * Linux lets a pipe's reader write to it. Once all its writers have gone, that restores it exactly, so what the
 * command leaves unread is still there for the next one, as in a shell's `while read` loop.
 */
function putBack(bytes: Buffer): boolean {
  if (process.platform !== "linux" || !fstatSync(0).isFIFO()) return false;
  let pipe: number | undefined;
  try {
    pipe = openSync("/proc/self/fd/0", constants.O_WRONLY | constants.O_NONBLOCK);
    return writeSync(pipe, bytes) === bytes.length;
  } catch {
    return false;
  } finally {
    if (pipe !== undefined) closeSync(pipe);
  }
}

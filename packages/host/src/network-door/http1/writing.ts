import type { Writable } from "node:stream";
import type { HeaderLines } from "../../http/headers.ts";

export const LAST_CHUNK = "0\r\n\r\n";

/** The head of an HTTP/1.1 message. It throws for text that would end a line. */
export function headOf(firstLine: string, headers: HeaderLines): Buffer {
  const lines = [firstLine, ...headers.map(([name, value]) => `${name}: ${value}`)];
  if (lines.some((line) => /[\r\n\u0100-\uffff]|\0/.test(line))) {
    throw new Error("a header holds a character that HTTP cannot carry");
  }
  return Buffer.from(`${lines.join("\r\n")}\r\n\r\n`, "latin1");
}

/** An empty chunk would end the body, so it gives nothing. */
export function chunkOf(data: Buffer): Buffer {
  if (data.length === 0) return data;
  return Buffer.concat([Buffer.from(`${data.length.toString(16)}\r\n`), data, Buffer.from("\r\n")]);
}

/** Writes a request's body, in chunks if it has no length. Rejects if it is not as long as that says. */
export async function writeBody(
  socket: Writable,
  body: AsyncIterable<Buffer> | Iterable<Buffer>,
  length: number | undefined,
): Promise<void> {
  const write = (bytes: Buffer | string): Promise<void> =>
    new Promise((resolve, reject) => socket.write(bytes, (error) => (error ? reject(error) : resolve())));
  let due = length ?? Infinity;
  for await (const data of body) {
    if ((due -= data.length) < 0) break;
    await write(length === undefined ? chunkOf(data) : data);
  }
  if (length === undefined) await write(LAST_CHUNK);
  else if (due !== 0) throw new Error("the request's body is not as long as it says");
}

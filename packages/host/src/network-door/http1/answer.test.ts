import fc from "fast-check";
import { expect, test } from "vitest";
import { answers, http1Of } from "../differential/answers.harness.ts";
import { Http1Answer } from "./answer.ts";

/** What comes of these pieces, if the server then closes the connection. */
function read(pieces: string[], method = "GET") {
  const found = { status: 0, headers: [], body: "", reusable: false, refused: "" };
  let keepAlive = false;
  const answer = new Http1Answer(
    { method, upgrade: false },
    {
      head: (head) => ({ status: found.status, headers: found.headers, keepAlive } = head),
      data: (chunk) => (found.body += chunk.toString("latin1")),
    },
  );
  try {
    for (const piece of pieces) answer.take(Buffer.from(piece, "latin1"));
    found.reusable = answer.whole && keepAlive && !answer.doubtful;
    answer.finish(false);
  } catch (error) {
    found.refused = error.message;
  }
  return found;
}

const OK = "HTTP/1.1 200 OK\r\n";
const [LENGTH, CHUNKED] = ["Content-Length: 4\r\n", "Transfer-Encoding: chunked\r\n"];
const CHUNKS = "\r\n4\r\nfine\r\n0\r\n\r\n";

test("an answer reads the same however its bytes are split", () => {
  fc.assert(
    fc.property(answers, fc.integer({ min: 1, max: 9 }), (answer, size) => {
      const { bytes } = http1Of({ ...answer, size: 0 });
      expect(read(bytes.match(new RegExp(`[^]{1,${size}}`, "g")) ?? [])).toEqual(read([bytes]));
    }),
    { seed: 20_270_101, numRuns: 200 },
  );
});

test.each([
  ["a length", `${OK}${LENGTH}\r\nfine`],
  ["chunks", `${OK}${CHUNKED}${CHUNKS}`],
  ["a 100 before it", `HTTP/1.1 100 Continue\r\n\r\n${OK}${LENGTH}\r\nfine`],
  ["HTTP/1.0 that asks for it", `HTTP/1.0 200 OK\r\nConnection: Keep-Alive\r\n${LENGTH}\r\nfine`],
  ["a 304 with a length", `HTTP/1.1 304 Not Modified\r\n${LENGTH}\r\n`],
])("a connection may be used again after %s", (_what, bytes) => {
  expect(read([bytes])).toMatchObject({ reusable: true, refused: "" });
});

test.each([
  ["a length and chunks", `${OK}${LENGTH}${CHUNKED}${CHUNKS}`],
  ["the same length twice", `${OK}${LENGTH}${LENGTH}\r\nfine`],
  ["a list of equal lengths", `${OK}Content-Length: 4, 4\r\n\r\nfine`],
  ["a length that is no number", `${OK}Content-Length: four\r\n\r\nfine`],
  ["a space before a colon", `${OK}Content-Length : 4\r\n\r\nfine`],
  ["a folded line", `${OK}Content-Length:\r\n 4\r\n\r\nfine`],
  ["a line with no colon", `${OK}junk\r\n${LENGTH}\r\nfine`],
  ["a lone CR", `${OK}X-A: 1\r${LENGTH}\r\nfine`],
  ["a padded chunk size", `${OK}${CHUNKED}\r\n4  \r\nfine\r\n0\r\n\r\n`],
  ["another transfer coding", `${OK}Transfer-Encoding: gzip, chunked\r\n${CHUNKS}`],
  ["stray bytes before it", `\r\n${OK}${LENGTH}\r\nfine`],
  ["a second answer after it", `${OK}${LENGTH}\r\nfine${OK}${LENGTH}\r\nevil`],
])("an answer with %s is taken, and its connection is not used again", (_what, bytes) => {
  expect(read([bytes])).toMatchObject({ status: 200, body: "fine", reusable: false, refused: "" });
});

test.each([
  ["two different lengths", `${OK}${LENGTH}Content-Length: 5\r\n\r\nfine`],
  ["two different Location", `${OK}Location: /a\r\nLocation: /b\r\n\r\n`],
  ["NUL byte", `${OK}X-A: a\0b\r\n\r\n`],
  ["no status line", "SSH-2.0-OpenSSH"],
  ["size is no number", `${OK}${CHUNKED}\r\n-4\r\nfine\r\n0\r\n\r\n`],
  ["before the body's end", `${OK}${CHUNKED}\r\n4\r\nfine\r\n`],
  ["more than 256 KiB", OK + "X-A: 1\r\n".repeat(40_000)],
  ["line has no end", `${OK}${CHUNKED}\r\n4;${"a".repeat(20_000)}`],
])("an answer is refused, and the reason says: %s", (reason, bytes) => {
  expect(read([bytes]).refused).toContain(reason);
});

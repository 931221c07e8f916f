import { pipeline, type Readable, Transform } from "node:stream";
import { constants, createBrotliDecompress, createUnzip } from "node:zlib";
import { type Echo, maskEchoes } from "@laneproof/core";
import { type HeaderLines, recordOf } from "../http/headers.ts";
import type { ServerAnswer } from "../http/request.ts";
import { ignore } from "../runtime/signals.ts";

const MASK = "lp-removed";
const OF_THE_BYTES = /^(content-(length|encoding|md5|digest)|(repr-)?digest|accept-ranges)$/i;

/** Asks for an answer that can be searched: whole, and not compressed. */
export function askingPlainly(headers: HeaderLines): HeaderLines {
  const kept = headers.filter(
    ([name]) => !/^(accept-encoding|range|if-range|available-dictionary)$/i.test(name),
  );
  return [...kept, ["Accept-Encoding", "identity"]];
}

/** The answer without the secrets, which may become more while it streams. `seen` is told of the body's text as it passes. */
export function masked<Answer extends ServerAnswer>(
  answer: Answer,
  echoes: () => readonly Echo[],
  seen: (text: string, last: boolean) => void,
): Answer {
  const mask = (text: string): string => maskEchoes(text, echoes(), MASK).masked;
  const headers = answer.headers
    .filter(([name]) => !OF_THE_BYTES.test(name))
    .map(([name, value]) => [mask(name), mask(value)] as const);
  const head = { ...answer, statusText: mask(answer.statusText), headers };
  if (answer.body === undefined) return head;

  let rest = "";
  const next = (chunk: string, last: boolean): Buffer => {
    const step = maskEchoes(rest + chunk, echoes(), MASK, last);
    rest = step.rest;
    seen(step.masked, last);
    return Buffer.from(step.masked, "latin1");
  };
  const body = new Transform({
    transform: (chunk: Buffer, _encoding, done) => done(null, next(chunk.toString("latin1"), false)),
    flush: (done) => done(null, next("", true)),
  });
  pipeline([answer.body, ...decodersOf(answer.headers, answer.body), body], ignore);
  return { ...head, body: body.on("error", ignore) };
}

/** Some servers compress whatever they are asked. */
function decodersOf(headers: HeaderLines, body: Readable): Transform[] {
  const { "content-encoding": named = "", "content-type": type = "" } = recordOf(headers);
  const codings =
    String(named)
      .toLowerCase()
      .match(/[^\s,]+/g)
      ?.filter((one) => one !== "identity") ?? [];
  if (
    codings.length > 2 ||
    codings.some((one) => !/^((x-)?gzip|deflate|br)$/.test(one)) ||
    /utf-?(16|32)/i.test(String(type))
  ) {
    body.destroy();
    throw new Error(
      "its answer is withheld, since it has an encoding in which the secret cannot be looked for",
    );
  }
  // With these flags an empty body, as after a HEAD, is no error.
  return codings
    .toReversed()
    .map((one) =>
      one === "br"
        ? createBrotliDecompress({ finishFlush: constants.BROTLI_OPERATION_FLUSH })
        : createUnzip({ finishFlush: constants.Z_SYNC_FLUSH }),
    );
}

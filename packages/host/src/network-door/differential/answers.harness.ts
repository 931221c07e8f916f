// Generates answers as servers really send them, and as they get them wrong. Text is Latin-1: one character is one byte.
import { brotliCompressSync, deflateRawSync, deflateSync, gzipSync } from "node:zlib";
import fc from "fast-check";

const WITHOUT_BODY = ["204", "205", "304"];
const PAGE = '<p id="p">café</p><script>p.append(" ran")</script>';
const utf8 = (text: string) => Buffer.from(text).toString("latin1");

/** Mostly the first, so that one answer has few faults and an early one does not hide the rest. */
function mostly<const T>(usual: T, ...odd: T[]): fc.Arbitrary<T> {
  return fc.oneof(
    { weight: 6, arbitrary: fc.constant(usual) },
    { weight: 1, arbitrary: fc.constantFrom(...odd) },
  );
}

const [PAST, FUTURE] = ["Wed, 21 Oct 2015 07:28:00 GMT", "Wed, 21 Oct 2099 07:28:00 GMT"];
const VALUES = {
  "Access-Control-Allow-Origin": ["*"],
  Age: ["0", "99999"],
  "Alt-Svc": ['h3=":443"'],
  "Cache-Control": ["max-age=3600", "no-cache", "no-store", "private, max-age=3600", "max-age=0"],
  Connection: ["keep-alive", "Upgrade", "Content-Security-Policy", "x-own, set-cookie"],
  "Content-Disposition": [
    "inline",
    'inline; filename="a.html"',
    utf8('inline; filename="履歴.html"'),
    "inline; filename=a,b",
  ],
  "Content-Security-Policy": [
    "script-src 'none'",
    "script-src 'none';",
    "img-src 'none'",
    "default-src 'self'; img-src *",
  ],
  "Content-Type": ["text/html", "text/html; charset=utf-8", "text/html;charset=iso-8859-1", "text/plain"],
  Date: [PAST, "soon"],
  ETag: ['"1"', 'W/"2"'],
  Expires: [FUTURE, PAST, "0", "-1"],
  "Keep-Alive": ["timeout=5, max=100"],
  "Last-Modified": [PAST],
  Location: ["landed", "landed?a=1,b", utf8("landed?é"), "landed?\xe9", "landed#top", ""],
  Pragma: ["no-cache"],
  "Set-Cookie": ["a=1", "b=2; HttpOnly;", `c=3; Expires=${FUTURE}`, "waf=ab\x01cd", utf8("d=é")],
  Trailer: ["X-Late"],
  Upgrade: ["h2,h2c"],
  Vary: ["*", "Accept-Encoding", "X-Visit"],
  "X-Content-Type-Options": ["nosniff"],
  "X-Frame-Options": ["DENY", "SAMEORIGIN"],
  "X-Own": [
    "",
    "1",
    "a,  b",
    '"open',
    utf8("é"),
    "\xa0",
    "a\tb",
    "a\x01b",
    "a\x7fb",
    "a\x0cb",
    "a\0b",
    "x".repeat(20_000),
  ],
  X_Under: ["1"],
  "X Odd": ["1"],
  "X-Odd(1)": ["1"],
};

const header = fc
  .oneof(
    fc.constantFrom(...Object.keys(VALUES)),
    fc.constantFrom("Cache-Control", "Content-Security-Policy", "Set-Cookie", "ETag", "X-Own"),
  )
  .chain((name) =>
    fc.record({
      name: fc.constant(name),
      value: fc.constantFrom<string>(...VALUES[name]),
      spelling: mostly("usual", "lower", "upper"),
      colon: mostly(": ", ":", " : ", ":\t", ":   ", "\t: ", " "),
      after: mostly("", " ", "\t", "  "),
      fold: mostly("", "\r\n ", "\r\n\t", "\n    ", "\r"),
      indent: fc.oneof(
        { weight: 30, arbitrary: fc.constant("") },
        { weight: 1, arbitrary: fc.constant(" ") },
      ),
    }),
  );

/** `first` is an HTTPS server that speaks HTTP/1.1, while the browser still speaks HTTP/2 to the door. */
export const WAYS = ["http", "https", "first", "h2"] as const;

const anyAnswer = fc.record({
  via: fc.constantFrom(...WAYS),
  use: fc.oneof(
    { weight: 4, arbitrary: fc.constant("GET") },
    { weight: 1, arbitrary: fc.constantFrom("HEAD", "frame", "frame") },
  ),
  interim: mostly([], [100], [102], [103], [100, 103], [199]),
  stray: mostly("", "\r\n", "\n", " ", "\xef\xbb\xbf", "\r\n\r\n", "hello"),
  version: mostly("HTTP/1.1", "HTTP/1.0", "http/1.1", "HTTP/2", "HTTP/2.0", "HTTP/1.2", "HTTP"),
  status: fc.oneof(
    { weight: 5, arbitrary: fc.constant("200") },
    { weight: 2, arbitrary: fc.constantFrom("301", "302", "303", "307", "308") },
    {
      weight: 2,
      arbitrary: fc.constantFrom(
        "201",
        "204",
        "205",
        "206",
        "300",
        "304",
        "401",
        "404",
        "407",
        "408",
        "410",
        "421",
        "500",
        "502",
      ),
    },
    { weight: 1, arbitrary: fc.constantFrom("299", "600", "999", "", "0200", "99", "1000") },
  ),
  gap: mostly(" ", "  "),
  reason: mostly(" OK", "", " ", " Not Found  ", "OK", utf8(" Не найдено"), " a\x01b"),
  eol: mostly("\r\n", "\n"),
  headers: fc.array(header, { maxLength: 5 }),
  size: mostly(0, 3000, 100_000),
  encoding: mostly("", "gzip", "br", "deflate", "raw deflate", "GZIP", "identity", "wrongly gzip", "unknown"),
  chunked: fc.boolean(),
  coding: mostly("chunked", "Chunked", "gzip, chunked", "chunked, chunked", "identity"),
  chunkLine: mostly("N", "N  ", "N;a=b", "N ;a", "000N", "0xN", "+N", " N", "N\t", "-N", ""),
  chunksEnd: mostly("0\r\n\r\n", "0\r\nX-Late: 1\r\n\r\n", "0\n\n", "0\r\n", ""),
  length: mostly(
    "right",
    "none",
    "also",
    "twice",
    "list",
    "different",
    "short",
    "long",
    "word",
    "negative",
    "plus",
    "zeros",
    "decoded",
  ),
  surplus: mostly("", "\r\n", "more"),
  /** The server hangs up: before any byte, or before the head's blank line. */
  cut: fc.oneof(
    { weight: 25, arbitrary: fc.constant("") },
    { weight: 1, arbitrary: fc.constantFrom("nothing", "head") },
  ),
  /** Where the bytes are split between two writes. */
  split: fc.nat(150),
});

export type Answer = typeof anyAnswer extends fc.Arbitrary<infer T> ? T : never;

/** A frame tells nobody when it gets no page, and only sometimes when its page breaks off. Such an answer is fetched. */
export const answers = anyAnswer.map((answer): Answer =>
  answer.use === "frame" && (mayBreak(answer) || WITHOUT_BODY.includes(answer.status))
    ? { ...answer, use: "GET" }
    : answer,
);

export function mayBreak({
  via,
  cut,
  length,
  encoding,
  chunked,
  chunkLine,
  chunksEnd,
  coding,
  version,
}: Answer): boolean {
  const oddChunks = chunked && !(/^(000)?N( |;|$)/.test(chunkLine) && /\n\r?\n$/.test(chunksEnd));
  const notDecoded = chunked && (coding === "identity" || isHttp10(version));
  const oddFraming =
    oddChunks ||
    ["long", "decoded"].includes(length) ||
    (encoding !== "" && (notDecoded || length === "short"));
  return cut !== "" || encoding === "wrongly gzip" || (via !== "h2" && oddFraming);
}

/** As Chromium reads it. */
export function isHttp10(version: string): boolean {
  return ["HTTP/1.0", "HTTP/2", "HTTP"].includes(version);
}

export function hasNoBody({ use, status }: Answer): boolean {
  return use === "HEAD" || WITHOUT_BODY.includes(status);
}

function bodyOf({ size, encoding }: Answer) {
  const plain = Buffer.from(PAGE + " ".repeat(size));
  const pack = {
    gzip: gzipSync,
    GZIP: gzipSync,
    br: brotliCompressSync,
    deflate: deflateSync,
    "raw deflate": deflateRawSync,
  }[encoding];
  return { plain, body: (pack?.(plain) ?? plain).toString("latin1") };
}

/** The lines that every protocol has, before they are spelled. */
function fieldsOf(answer: Answer, hasLength: boolean): [string, string][] {
  const { plain, body } = bodyOf(answer);
  const n = body.length;
  const lengths = {
    right: hasLength ? [n] : [],
    none: [],
    also: [n],
    twice: [n, n],
    list: [`${n}, ${n}`],
    different: [n, n + 1],
    short: [n - 5],
    long: [n + 5],
    word: ["many"],
    negative: [-1],
    plus: [`+${n}`],
    zeros: [`00${n}`],
    decoded: [plain.length],
  }[answer.length];
  const has = (wanted: string) => answer.headers.some(({ name }) => name === wanted);
  return [
    ...(has("Content-Type") ? [] : [["Content-Type", "text/html; charset=utf-8"]]),
    ...(/^30[12378]$/.test(answer.status) && answer.split % 8 > 0 ? [["Location", "landed"]] : []),
    ...(answer.encoding ? [["Content-Encoding", answer.encoding.split(" ").at(-1)]] : []),
    ...lengths.map((length) => ["Content-Length", String(length)]),
  ] as [string, string][];
}

/** The bytes, and whether the server keeps the connection open after them, which it does only if they are well framed. */
export function http1Of(answer: Answer): { bytes: string; open: boolean } {
  const { eol, chunked, status } = answer;
  const { body } = bodyOf(answer);
  const bodyless = hasNoBody(answer);
  const open =
    answer.version === "HTTP/1.1" &&
    answer.length === "right" &&
    !answer.surplus &&
    !answer.cut &&
    (!chunked ||
      (answer.coding === "chunked" && answer.chunkLine === "N" && answer.chunksEnd === "0\r\n\r\n"));
  const lines = [
    `${answer.stray}${answer.version}${answer.gap}${status}${answer.reason}`,
    ...answer.headers.map(({ name, value, spelling, colon, after, fold, indent }) => {
      const spelled = { usual: name, lower: name.toLowerCase(), upper: name.toUpperCase() }[spelling];
      return `${indent}${spelled}${colon}${fold ? value.replace(/ |$/, fold) : value}${after}`;
    }),
    ...fieldsOf(answer, !chunked).map((field) => field.join(": ")),
    ...(chunked ? [`Transfer-Encoding: ${answer.coding}`] : []),
    ...(open ? [] : ["Connection: close"]),
  ];
  const interim = answer.interim.map((code) => `HTTP/1.1 ${code} Wait\r\nX-Early: 1\r\n\r\n`).join("");
  const head = interim + lines.map((line) => line + eol).join("");
  const chunks = [body.slice(0, 10), body.slice(10)].map(
    (chunk) => `${answer.chunkLine.replace("N", chunk.length.toString(16))}${eol}${chunk}${eol}`,
  );
  const framed = bodyless && open ? "" : chunked ? chunks.join("") + answer.chunksEnd : body;
  const bytes = answer.cut === "nothing" ? "" : answer.cut ? head : head + eol + framed + answer.surplus;
  return { bytes, open };
}

export function http2Of(answer: Answer) {
  const { body } = bodyOf(answer);
  const lines: [string, string][] = [
    [":status", answer.status],
    ...answer.headers.map(({ name, value, spelling, colon, after, indent }): [string, string] => [
      spelling === "upper" && indent ? name : name.toLowerCase(),
      `${colon === ":\t" ? " " : ""}${value}${after}`,
    ]),
    ...fieldsOf(answer, !answer.chunked).map(([name, value]): [string, string] => [
      name.toLowerCase(),
      value,
    ]),
    ...(answer.chunked && answer.coding === "Chunked"
      ? [["transfer-encoding", "chunked"] as [string, string]]
      : []),
  ];
  const bodyless = hasNoBody(answer) && !answer.surplus;
  return {
    lines,
    pieces: bodyless ? [] : [body.slice(0, 10), body.slice(10)],
    hasTrailer: answer.chunksEnd.includes("X-Late"),
  };
}

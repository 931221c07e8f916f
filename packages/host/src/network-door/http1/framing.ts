import { conflictIn, type HeaderLines, isLength, trimmed } from "../../http/headers.ts";

/** The head of an HTTP/1 answer, and what it says of its body and its connection. */
export interface Http1Head {
  readonly status: number;
  readonly statusText: string;
  /** With one Content-Length at most, and none that the body may contradict. */
  readonly headers: HeaderLines;
  /** A number is its length. */
  readonly body: "none" | "chunked" | "until-close" | number;
  readonly keepAlive: boolean;
  /** For how long the server says that it keeps an idle connection open. */
  readonly idleSeconds: number | undefined;
  /** Whether another program could frame the answer differently. */
  readonly doubtful: boolean;
}

const WITHOUT_BODY: ReadonlySet<number> = new Set([204, 205, 304]);

/** Reads a head by Chromium's rules, and throws if they refuse it. */
export function framingOf(method: string, statusLine: string, lines: HeaderLines): Http1Head {
  const { status, statusText, modern } = statusIn(statusLine);
  const conflict = conflictIn(lines);
  if (conflict) throw new Error(conflict);
  const codings = valuesOf(lines, /^transfer-encoding$/i);
  const chunked = modern && codings.includes("chunked");
  const lengths = valuesOf(lines, /^content-length$/i);
  if (!chunked && new Set(lengths).size > 1) throw new Error("it has two different lengths");
  const [first = ""] = lengths;
  const length = !chunked && /^\d+$/.test(first) && Number.isSafeInteger(+first) ? +first : undefined;

  const body = !carriesBody(method, status) ? "none" : chunked ? "chunked" : (length ?? "until-close");
  // A 304 and the answer to a HEAD may describe the body that they leave out. After a 204, it may yet come.
  const promisesBody = (status === 204 || status === 205) && (chunked || (length ?? 0) > 0);
  const wish = valuesOf(lines, /^(proxy-)?connection$/i);
  const idle = /^timeout=(\d+)$/m.exec(valuesOf(lines, /^keep-alive$/i).join("\n"))?.[1];
  const isPlainLength = lengths.length === 0 || (lengths.length === 1 && length !== undefined);
  return {
    status,
    statusText,
    headers: isPlainLength ? lines : withLength(lines, length === undefined ? undefined : first),
    body,
    keepAlive: body !== "until-close" && !wish.includes("close") && (modern || wish.includes("keep-alive")),
    idleSeconds: idle === undefined ? undefined : Number(idle),
    doubtful: promisesBody || !isPlainLength || codings.length !== Number(chunked),
  };
}

export function carriesBody(method: string | undefined, status: number): boolean {
  return status >= 200 && method !== "HEAD" && !WITHOUT_BODY.has(status);
}

/** Whether Chromium would take a 101 with these lines for a WebSocket's. */
export function agreesToWebSocket(lines: HeaderLines): boolean {
  return (
    valuesOf(lines, /^upgrade$/i).join() === "websocket" &&
    valuesOf(lines, /^connection$/i).includes("upgrade")
  );
}

/** Chromium takes a line with no version for HTTP/1.0, and one with no number for 200. */
function statusIn(line: string): { status: number; statusText: string; modern: boolean } {
  const [, major = "1", minor = "0"] = /^http\/(\d)[^.]*\.(\d)/i.exec(line) ?? [];
  const [, digits = "", text = ""] = /^[^ ]* +(\d*) *(.*)$/s.exec(line) ?? [];
  const status = digits === "" ? 200 : Number(digits);
  if (status < 100 || status > 999) throw new Error("its status is not from 100 to 999");
  return {
    status,
    statusText: digits === "" ? (line.includes(" ") ? "" : "OK") : text.replace(/(?<! ) +$/, ""),
    modern: Number(major + minor) >= 11,
  };
}

/** The items of every line with that name, in lower case. */
function valuesOf(lines: HeaderLines, wanted: RegExp): string[] {
  return lines.flatMap(([name, value]) =>
    wanted.test(name) ? value.split(",").map((item) => trimmed(item).toLowerCase()) : [],
  );
}

function withLength(lines: HeaderLines, length: string | undefined): HeaderLines {
  const others = lines.filter((line) => !isLength(line));
  return length === undefined ? others : [...others, ["Content-Length", length]];
}

import type { DoorRequest, HeaderLines } from "./request.ts";

export type { HeaderLines };
export type HeaderRecord = DoorRequest["headers"];

/** As much as Chromium accepts. */
export const MAX_HEADER_BYTES = 256 * 1024;
export const MAX_HEADER_LINES = 2000;
export const CODE_HEADER = "laneproof-code";

const HOP_BY_HOP = [
  "connection",
  "http2-settings",
  "keep-alive",
  "proxy-authenticate",
  "proxy-authentication-info",
  "proxy-authorization",
  "proxy-connection",
  "te",
  "trailer",
  "transfer-encoding",
  "upgrade",
];
const NOT_FOR_SERVER = new Set([...HOP_BY_HOP, "host", "expect"]);
/** Alt-Svc offers a way round the door, and Critical-CH asks the browser to send the request again. */
const NOT_FOR_BROWSER = {
  read: new Set([...HOP_BY_HOP, CODE_HEADER, "alt-svc"]),
  effect: new Set([...HOP_BY_HOP, CODE_HEADER, "alt-svc", "critical-ch"]),
};
const NEVER_JOINED: ReadonlySet<string> = new Set(["set-cookie", "www-authenticate"]);
const FIRST_WINS: ReadonlySet<string> = new Set(["content-disposition", "content-length", "location"]);

/** From `[name, value, name, value, ...]`, without pseudo-headers. */
export function linesOfRaw(raw: readonly (string | Buffer)[]): HeaderLines {
  const lines: [string, string][] = [];
  for (let at = 0; at < raw.length; at += 2) {
    const name = textOf(raw[at]);
    if (!name.startsWith(":")) lines.push([name, textOf(raw[at + 1])]);
  }
  return lines;
}

export function linesOfRecord(record: HeaderRecord): HeaderLines {
  const lines: [string, string][] = [];
  for (const name of Object.keys(record)) {
    const values = record[name];
    if (values === undefined || name.startsWith(":")) continue;
    if (typeof values === "string") lines.push([name, values]);
    else for (const value of values) lines.push([name, value]);
  }
  return lines;
}

/** One entry for each lower-case name. Node's HTTP/2 refuses most repeated names, so their values are joined. */
export function recordOf(lines: HeaderLines): Record<string, string | string[]> {
  // With no prototype, "constructor" and "__proto__" are names like any other.
  const record = Object.create(null) as Record<string, string | string[]>;
  for (const [spelled, padded] of lines) {
    const name = spelled.toLowerCase();
    const value =
      isBlank(padded[0]) || isBlank(padded.at(-1))
        ? padded.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, "")
        : padded;
    const earlier = record[name];
    if (earlier === undefined) record[name] = NEVER_JOINED.has(name) ? [value] : value;
    else if (typeof earlier !== "string") earlier.push(value);
    else if (!FIRST_WINS.has(name)) record[name] = `${earlier}${name === "cookie" ? "; " : ", "}${value}`;
  }
  return record;
}

export function headersForServer(lines: HeaderLines): HeaderLines {
  return endToEnd(lines, NOT_FOR_SERVER);
}

export function headersForBrowser(lines: HeaderLines, kind: "read" | "effect"): HeaderLines {
  return endToEnd(lines, NOT_FOR_BROWSER[kind]);
}

function endToEnd(lines: HeaderLines, dropped: ReadonlySet<string>): HeaderLines {
  const listed = lines
    .filter(([name]) => name.toLowerCase() === "connection")
    .flatMap(([, value]) => value.split(",").map((name) => name.trim().toLowerCase()));
  const all = listed.every((name) => dropped.has(name)) ? dropped : new Set([...dropped, ...listed]);
  return lines.filter(([name]) => !all.has(name.toLowerCase()));
}

function textOf(part: string | Buffer = ""): string {
  return typeof part === "string" ? part : part.toString("latin1");
}

function isBlank(character: string | undefined): boolean {
  return character === " " || character === "\t";
}

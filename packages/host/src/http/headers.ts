import type { DoorRequest, HeaderLines } from "./request.ts";

export type { HeaderLines };
export type HeaderRecord = DoorRequest["headers"];

/** As much as Chromium accepts. */
export const MAX_HEADER_BYTES = 256 * 1024;
export const MAX_HEADER_LINES = 2000;
/** What a header's value may not hold, by the standard. */
export const CONTROL_BYTE = /[^\t -~\x80-\xff]/;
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
const NEVER_JOINED: ReadonlySet<string> = new Set([
  "set-cookie",
  "strict-transport-security",
  "www-authenticate",
]);
/** Chromium heeds only the first of these, and would misread a list. */
const FIRST_WINS: ReadonlySet<string> = new Set([
  "content-length",
  "date",
  "expires",
  "last-modified",
  "location",
  "retry-after",
]);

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
    const value = trimmed(padded);
    const earlier = record[name];
    if (earlier === undefined) record[name] = NEVER_JOINED.has(name) ? [value] : value;
    else if (typeof earlier !== "string") earlier.push(value);
    else if (!FIRST_WINS.has(name)) record[name] = `${earlier}${name === "cookie" ? "; " : ", "}${value}`;
  }
  return record;
}

export function headersForServer(lines: HeaderLines): HeaderLines {
  return lines.filter(([name]) => !NOT_FOR_SERVER.has(name.toLowerCase()));
}

/** A header that `Connection` names stays, since Chromium heeds it: it could be a Content-Security-Policy. */
export function headersForBrowser(lines: HeaderLines, kind: "read" | "effect"): HeaderLines {
  return lines.filter(([name]) => !NOT_FOR_BROWSER[kind].has(name.toLowerCase()));
}

/** Why Chromium would refuse an answer with these lines. The door must not act on one of two redirects. */
export function conflictIn(lines: HeaderLines): string | undefined {
  const places = lines.flatMap(([name, value]) => (name.toLowerCase() === "location" ? [value] : []));
  return new Set(places).size > 1 ? "it has two different Location headers" : undefined;
}

export function isLength([name]: HeaderLines[number]): boolean {
  return name.toLowerCase() === "content-length";
}

export function isHeaderName(text: string): boolean {
  return /^[\w!#$%&'*+.^`|~-]+$/.test(text);
}

/** Without the spaces and tabs around it. `trim` would take other bytes too. */
export function trimmed(text: string): string {
  return isBlank(text[0]) || isBlank(text.at(-1)) ? text.replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, "") : text;
}

function textOf(part: string | Buffer = ""): string {
  return typeof part === "string" ? part : part.toString("latin1");
}

function isBlank(character: string | undefined): boolean {
  return character === " " || character === "\t";
}

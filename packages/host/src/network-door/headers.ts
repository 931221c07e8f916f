import type { DoorRequest } from "./gate.ts";

/** Header lines in their order and spelling. Values are Latin-1, so every byte survives. */
export type HeaderLines = readonly (readonly [name: string, value: string])[];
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
const NEVER_JOINED: ReadonlySet<string> = new Set(["set-cookie", "www-authenticate"]);
const FIRST_WINS: ReadonlySet<string> = new Set(["content-disposition", "content-length", "location"]);

/** From `[name, value, name, value, ...]`, without pseudo-headers. */
export function linesOfRaw(raw: readonly (string | Buffer)[]): HeaderLines {
  const texts = raw.map((part) => (typeof part === "string" ? part : part.toString("latin1")));
  return texts.flatMap((name, at) =>
    at % 2 === 0 && !name.startsWith(":") ? [[name, texts[at + 1] ?? ""] as const] : [],
  );
}

export function linesOfRecord(record: HeaderRecord): HeaderLines {
  return linesOfRaw(
    Object.entries(record).flatMap(([name, values]) =>
      [values ?? []].flat().flatMap((value) => [name, String(value)]),
    ),
  );
}

/** One entry for each lower-case name. Node's HTTP/2 refuses most repeated names, so their values are joined. */
export function recordOf(lines: HeaderLines): Record<string, string | string[]> {
  const grouped = new Map<string, string[]>();
  for (const [spelled, value] of lines) {
    const name = spelled.toLowerCase();
    const values = grouped.get(name) ?? [];
    if (values.length === 0 || !FIRST_WINS.has(name)) values.push(value.replace(/^[ \t]+|[ \t]+$/g, ""));
    grouped.set(name, values);
  }
  return Object.fromEntries(
    [...grouped].map(([name, values]) => [
      name,
      NEVER_JOINED.has(name) ? values : values.join(name === "cookie" ? "; " : ", "),
    ]),
  );
}

export function headersForServer(lines: HeaderLines): HeaderLines {
  return endToEnd(lines, ["host", "expect"]);
}

export function headersForBrowser(lines: HeaderLines, kind: "read" | "effect"): HeaderLines {
  // Alt-Svc offers a way round the door, and Critical-CH asks the browser to send the request again.
  return endToEnd(lines, [CODE_HEADER, "alt-svc", ...(kind === "effect" ? ["critical-ch"] : [])]);
}

function endToEnd(lines: HeaderLines, alsoDropped: readonly string[]): HeaderLines {
  const listed = lines
    .filter(([name]) => name.toLowerCase() === "connection")
    .flatMap(([, value]) => value.toLowerCase().split(/\s*,\s*/));
  const dropped = new Set([...HOP_BY_HOP, ...listed, ...alsoDropped]);
  return lines.filter(([name]) => !dropped.has(name.toLowerCase()));
}

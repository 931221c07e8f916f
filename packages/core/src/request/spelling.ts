import { originOf } from "./origin.ts";

/** Proxies in front of an application may each decode once more. */
const MOST_DECODINGS = 4;

interface PathReadings {
  readonly apart: readonly string[];
  readonly resolved: readonly string[];
}

/** One request's path is asked for many times, and may have 256 KiB. */
let latest: { readonly path: string; readonly readings: PathReadings } | undefined;

/**
 * The segments that a forgiving server sees in a path. Servers disagree, so there are two readings:
 * `apart` decodes each segment by itself; `resolved` decodes first, so that `%2F` and `..%2F` take effect.
 * Both drop empty segments and `;parameters`.
 */
export function readPath(path: string): PathReadings {
  if (latest?.path !== path) latest = { path, readings: read(path) };
  return latest.readings;
}

function read(path: string): PathReadings {
  const resolved: string[] = [];
  for (const segment of decode(path).split(/[/\\]/).map(withoutParameters)) {
    if (segment === "..") resolved.pop();
    else if (segment !== "." && segment !== "") resolved.push(segment);
  }
  const apart = path.split("/").map((segment) => withoutParameters(decode(segment)));
  return { apart: apart.filter((segment) => segment !== ""), resolved };
}

/** Segments as a path again, escaping only what would change its structure. */
export function joinPath(segments: readonly string[]): string {
  return segments.map((segment) => `/${segment.replace(/[/\\?#%]/g, encodeURIComponent)}`).join("");
}

/** One name for all the spellings of a place: no query, no trailing slash, no capitals, `wss` as `https`. */
export function placeOf(url: URL, reading: "apart" | "resolved" = "resolved"): string {
  const origin = (originOf(url) ?? url.protocol).replace(/\.(:\d+)?$/, "$1");
  return `${origin}${joinPath(readPath(url.pathname)[reading])}`.toLowerCase();
}

export function decode(text: string): string {
  let decoded = text;
  for (let round = 0; round < MOST_DECODINGS && decoded.includes("%"); round++) {
    // Unlike decodeURIComponent, this does not let one malformed escape hide all the others.
    decoded = decoded.replace(/(%[0-9a-f]{2})+/gi, (run) =>
      run.length === 3 && run < "%8"
        ? String.fromCodePoint(Number.parseInt(run.slice(1), 16))
        : Buffer.from(run.replaceAll("%", ""), "hex").toString(),
    );
  }
  return decoded;
}

function withoutParameters(segment: string): string {
  return segment.split(";")[0] ?? "";
}

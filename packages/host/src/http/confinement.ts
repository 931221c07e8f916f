import { type Origin, originOf } from "@laneproof/core";
import type { HeaderLines } from "./headers.ts";

/**
 * What an answer from some origin may become in the browser. A document has its origin's cookies and storage,
 * whoever wrote its bytes, so the door's own refusal must not become one of an origin that the lane may not visit.
 * - `any`: the lane may visit the origin.
 * - `sandboxed`: at most a document with no origin.
 * - `none`: no document, because a client has switched off Content-Security-Policy, and the sandbox with it.
 */
export type Documents = "any" | "sandboxed" | "none";

/** A reserved name that never resolves, so its origin has no data. A refusal is shown there when it cannot be sandboxed. */
export const REFUSAL_HOST = "refused.laneproof.invalid";

export const REDIRECTS: ReadonlySet<number> = new Set([301, 302, 303, 307, 308]);

export function refusalPageFor(origin: Origin | undefined): string {
  return `https://${REFUSAL_HOST}/?${encodeURIComponent(origin ?? "")}`;
}

/** The origin that a refusal page is about. */
export function refusedOriginOf({ search }: URL): Origin | undefined {
  const [address = ""] = new URLSearchParams(search).keys();
  return URL.canParse(address) ? originOf(new URL(address)) : undefined;
}

/**
 * Adds `Content-Disposition: attachment`, so that a response still serves as a script, an image or data, but never as a document:
 * not from the cache, nor for a navigation whose headers a client has disguised. No CDP method disables that header.
 */
export function neverADocument(lines: HeaderLines): HeaderLines {
  const [, disposition = ""] = lines.find(([name]) => /^content-disposition$/i.test(name)) ?? [];
  return [
    ...lines.filter(([name]) => !/^content-disposition$/i.test(name)),
    ["content-disposition", `attachment${/;.*/.exec(disposition)?.[0] ?? ""}`],
  ];
}

/** Without the headers that write or clear an origin's data. */
export function leavingNoData(lines: HeaderLines): HeaderLines {
  return lines.filter(([name]) => !/^\s*(set-cookie2?|clear-site-data)\s*$/i.test(name));
}

/**
 * The status that the browser gets for a navigation. A redirect to a program's link, such as `mailto:`, becomes 204, which
 * leaves the page as it is. Chromium would replace it, or hold its input behind an invisible prompt.
 */
export function stayingOnTheWeb(status: number, lines: HeaderLines, url: URL): number {
  const leaves = ([name, value]: HeaderLines[number]): boolean =>
    /^location$/i.test(name) &&
    URL.canParse(value, url.href) &&
    !/^https?:$/.test(new URL(value, url).protocol);
  return REDIRECTS.has(status) && lines.some(leaves) ? 204 : status;
}

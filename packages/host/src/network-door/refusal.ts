import { type LaneproofError, originOf } from "@laneproof/core";
import { type Documents, neverADocument, refusalPageFor } from "../http/confinement.ts";
import { CODE_HEADER, type HeaderLines, recordOf } from "../http/headers.ts";
import type { Downstream } from "./downstream.ts";
import { purposeOf } from "./purpose.ts";

/** Sends the browser the door's own error response, with CORS headers that let a page of any origin read it. */
export function refuse(
  downstream: Downstream,
  { code, status, message }: LaneproofError,
  url: URL | undefined,
  documents: Documents,
): void {
  if (downstream.abandoned.aborted) return;
  const text = Buffer.from(`laneproof: ${code}: ${message}\n`);
  const asked = recordOf(downstream.headers);
  const headers: HeaderLines = [
    [CODE_HEADER, code],
    ["content-type", "text/plain; charset=utf-8"],
    ["content-length", String(text.length)],
    ["cache-control", "no-store"],
    ["x-content-type-options", "nosniff"],
    // Without img-src the browser asks for this page's favicon, and the record has a second refusal that nobody caused.
    ["content-security-policy", `img-src 'none'${documents === "any" ? "" : "; sandbox allow-scripts"}`],
    ["access-control-allow-origin", String(asked.origin ?? "*")],
    ["access-control-allow-credentials", "true"],
    ["access-control-expose-headers", CODE_HEADER],
  ];
  const head =
    documents !== "none"
      ? { status, headers }
      : purposeOf(asked) === "resource"
        ? { status, headers: neverADocument(headers) }
        : { status: 303, headers: [...headers, ["location", refusalPageFor(url && originOf(url))] as const] };
  const sink = downstream.respond({ ...head, statusText: "" });
  if (!sink.writableEnded) sink.end(text);
}

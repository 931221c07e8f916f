import type { LaneproofError } from "@laneproof/core";
import type { Caller } from "./caller.ts";
import { CODE_HEADER, recordOf } from "./headers.ts";

/** Gives the browser the door's own answer, in a form that a page of any origin may read. */
export function refuse(caller: Caller, { code, status, message }: LaneproofError): void {
  if (caller.abandoned.aborted) return;
  const text = Buffer.from(`laneproof: ${code}: ${message}\n`);
  const { origin = "*" } = recordOf(caller.headers);
  const sink = caller.respond({
    status,
    statusText: "",
    headers: [
      [CODE_HEADER, code],
      ["content-type", "text/plain; charset=utf-8"],
      ["content-length", String(text.length)],
      ["cache-control", "no-store"],
      ["x-content-type-options", "nosniff"],
      // Or the browser asks for this page's icon, and the record has a second refusal that nobody caused.
      ["content-security-policy", "img-src 'none'"],
      ["access-control-allow-origin", String(origin)],
      ["access-control-allow-credentials", "true"],
      ["access-control-expose-headers", CODE_HEADER],
    ],
  });
  if (!sink.writableEnded) sink.end(text);
}

import { STATUS_CODES } from "node:http";
import { LaneproofError } from "@laneproof/core";
import type { Problem } from "./answers.ts";

export const PROBLEM_TYPE = "application/problem+json";

export function problemOf(error: unknown): Problem {
  const { status, code, message, details } = error instanceof LaneproofError ? error : fromFramework(error);
  return {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "Error",
    status,
    code,
    detail: message,
    details,
  };
}

function fromFramework(error: unknown): LaneproofError {
  const { statusCode } = error as { statusCode?: number };
  if (statusCode === 413)
    return new LaneproofError("LIMIT", "The body is over 1 MiB. Send less.", { status: 413 });
  if (statusCode !== undefined && statusCode < 500) {
    return new LaneproofError(
      "INVALID",
      "The request is malformed. Send a JSON body to a path that docs/api.md lists.",
    );
  }
  if (process.env.LANEPROOF_DEBUG) console.error(error);
  return new LaneproofError(
    "INTERNAL",
    "The host failed, and refused the call. Start it with LANEPROOF_DEBUG=1 to see why.",
  );
}

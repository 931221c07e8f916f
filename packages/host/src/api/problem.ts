import { STATUS_CODES } from "node:http";
import { LaneproofError, wellFormed } from "@laneproof/core";
import { isNoSpace } from "@laneproof/store";
import type { Problem } from "./answers.ts";

export const PROBLEM_TYPE = "application/problem+json";

export function problemOf(error: unknown): Problem {
  const { status, code, message, details } =
    error instanceof LaneproofError ? error : (diskFailureOf(error) ?? fromFramework(error));
  return {
    type: "about:blank",
    title: STATUS_CODES[status] ?? "Error",
    status,
    code,
    detail: wellFormed(message),
    details: wellFormed(details),
  };
}

/** The refusal for a file system error that means a full, read-only or failing disk. */
export function diskFailureOf(error: unknown): LaneproofError | undefined {
  const { code } = (error ?? {}) as NodeJS.ErrnoException;
  if (!isNoSpace(error) && code !== "EROFS" && code !== "EIO") return undefined;
  const message = isNoSpace(error)
    ? "The host's disk is full. Ask the operator to free space in the state folder."
    : `The host's disk cannot be written (${code}). Ask the operator to check the disk of the state folder.`;
  return new LaneproofError("STORE_FAILED", message, { cause: error });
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

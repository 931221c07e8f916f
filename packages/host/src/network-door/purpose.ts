import type { Outgoing } from "@laneproof/core";
import type { HeaderRecord } from "../http/headers.ts";

const FRAMES: ReadonlySet<unknown> = new Set(["iframe", "frame", "fencedframe", "object", "embed"]);

/** What the browser wants a request for, if it is not a WebSocket. */
export function purposeOf(headers: HeaderRecord): Outgoing["purpose"] {
  const destination = headers["sec-fetch-dest"];
  if (FRAMES.has(destination)) return "frame";
  // A navigation that a service worker passes on keeps its mode and loses its destination.
  if (destination === "document" || headers["sec-fetch-mode"] === "navigate") return "navigation";
  if (destination !== undefined) return "resource";
  // Plain-HTTP origins get no Sec-Fetch headers, and there a frame looks just like a navigation.
  const wantsDocument = String(headers.accept).startsWith("text/html,application/xhtml+xml");
  return wantsDocument || headers["upgrade-insecure-requests"] !== undefined ? "navigation" : "resource";
}

/** Whether no page asked for a request. Chromium gives every request of a page an Accept header. */
export function isBackground(headers: HeaderRecord): boolean {
  if (headers.accept !== undefined || headers["sec-websocket-key"] !== undefined) return false;
  if (headers["sec-fetch-site"] === undefined) return headers.origin === undefined;
  return headers["sec-fetch-site"] === "none" && headers["sec-fetch-dest"] === "empty";
}

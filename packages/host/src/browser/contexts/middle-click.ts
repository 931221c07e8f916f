import type { Protocol } from "devtools-protocol";
import { clickMiddle } from "./page/click-middle.ts";

/**
 * On Linux, releasing the middle button pastes the primary selection, which may come from any lane or program. Blink has a
 * setting against that, but an aborted navigation undoes it (Chromium 156).
 */
export function wouldPasteSelection({ type, button }: { type?: unknown; button?: unknown }): boolean {
  return process.platform === "linux" && type === "mouseReleased" && button === "middle";
}

/** The command that dispatches that release's events by script, so that a link still opens in a new tab. */
export function scriptedMiddleClick({
  x,
  y,
}: {
  x?: unknown;
  y?: unknown;
}): Protocol.Runtime.EvaluateRequest {
  return { expression: `(${clickMiddle.toString()})(${Number(x)}, ${Number(y)})`, userGesture: true };
}

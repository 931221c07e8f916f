import { alreadyGone } from "../../runtime/deadline.ts";
import { unlessAborted } from "../../runtime/signals.ts";
import type { CdpSession } from "../pipe.ts";

/**
 * A picture, in base64, of a page that is being kept awake. With no clip, Chromium leaves alone whatever viewport
 * another client or a console has set. On a session that was attached before a navigation began, it also answers while that waits.
 */
export async function captureViewport(
  page: Pick<CdpSession, "send">,
  signal: AbortSignal,
  format: "png" | "jpeg" = "png",
): Promise<string> {
  signal.throwIfAborted();
  // An idle background tab that was just woken draws no frame to capture, unless a screencast runs (Chromium 156).
  page.send("Page.startScreencast", { format: "jpeg", maxWidth: 64, maxHeight: 64 }).catch(alreadyGone);
  const captured = page.send("Page.captureScreenshot", { format });
  try {
    return (await unlessAborted(captured, signal)).data;
  } finally {
    page.send("Page.stopScreencast").catch(alreadyGone);
  }
}

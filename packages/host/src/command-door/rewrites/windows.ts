import { LaneproofError } from "@laneproof/core";
import { type Call, ownTarget, type Rewrites, type Ruling } from "../call.ts";

export const WINDOW_REWRITES: Rewrites = {
  "Browser.getWindowForTarget": (call) => ({
    forward: { targetId: ownTarget(call).targetId },
    on: "browser",
  }),
  "Browser.getWindowBounds": inOwnWindow,
  "Browser.setWindowBounds": inOwnWindow,
  "Browser.setContentsSize": inOwnWindow,
};

/** A window shows the pages of one context only, so it is the lane's if one of the lane's pages is in it. */
async function inOwnWindow({ params, seat: { browser } }: Call): Promise<Ruling> {
  const windows = await Promise.allSettled(
    browser.pages().map(({ targetId }) => browser.root.send("Browser.getWindowForTarget", { targetId })),
  );
  if (windows.some((one) => one.status === "fulfilled" && one.value.windowId === params.windowId)) {
    return { forward: params, on: "browser" };
  }
  throw new LaneproofError("UNAVAILABLE", "Browser window not found in this lane.");
}

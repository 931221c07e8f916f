import { LaneproofError } from "@laneproof/core";
import { asParams, type Call, ownTarget, type Params, type Rewrites, type Ruling } from "../call.ts";
import { requireWithin } from "../pixels.ts";

export const WINDOW_REWRITES: Rewrites = {
  "Browser.getWindowForTarget": (call) => ({
    forward: { targetId: ownTarget(call).targetId },
    on: "browser",
  }),
  "Browser.getWindowBounds": inOwnWindow,
  "Browser.setWindowBounds": (call) => {
    requireWindowSize(asParams(call.params.bounds));
    return inOwnWindow(call);
  },
  "Browser.setContentsSize": (call) => {
    requireWindowSize(call.params);
    return inOwnWindow(call);
  },
};

export function requireWindowSize({ width, height }: Params): void {
  requireWithin("window", { width: Number(width ?? 1), height: Number(height ?? 1) });
}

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

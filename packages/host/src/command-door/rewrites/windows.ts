import { LaneproofError } from "@laneproof/core";
import type { LaneBrowser } from "../../browser/contexts/lane-browser.ts";
import { LIMITS } from "../../runtime/limits.ts";
import {
  asParams,
  type Call,
  type CommandDecision,
  ownTarget,
  type Params,
  type Rewrites,
} from "../session/call.ts";
import { requireWithin, type Size } from "../session/pixels.ts";

const largestWindows = new WeakMap<LaneBrowser, Size>();

export const WINDOW_REWRITES: Rewrites = {
  "Browser.getWindowForTarget": (call) => ({
    forward: { targetId: ownTarget(call).targetId },
    on: "browser",
  }),
  "Browser.getWindowBounds": inOwnWindow,
  "Browser.setWindowBounds": (call) =>
    inOwnWindow({
      ...call,
      params: { ...call.params, bounds: withWindowSize(call, asParams(call.params.bounds)) },
    }),
  "Browser.setContentsSize": (call) => inOwnWindow({ ...call, params: withWindowSize(call, call.params) }),
};

/**
 * A huge window stalls the whole browser (Chromium 156). Playwright asks for one as large as its viewport, which does not
 * need it, so the size of any allowed viewport is clamped, as a window manager would, and not refused.
 */
export function withWindowSize({ seat }: Call, params: Params): Params {
  const { width, height } = params as Partial<Size>;
  requireWithin("viewport", { width: width ?? 1, height: height ?? 1 });
  const cut = (side: number | undefined): number | undefined => side && Math.min(side, LIMITS.windowSide);
  const before = largestWindowOf(seat.browser);
  largestWindows.set(seat.browser, {
    width: Math.max(before.width, cut(width) ?? 0),
    height: Math.max(before.height, cut(height) ?? 0),
  });
  return { ...params, width: cut(width), height: cut(height) };
}

/** The longest sides that a lane's clients have given a window, or those with which one opens. */
export function largestWindowOf(browser: LaneBrowser): Size {
  return largestWindows.get(browser) ?? { width: 1280, height: 800 };
}

/** A window shows the pages of one context only, so it is the lane's if one of the lane's pages is in it. */
async function inOwnWindow({ params, seat: { browser } }: Call): Promise<CommandDecision> {
  const windows = await Promise.allSettled(
    browser.pages().map(({ targetId }) => browser.root.send("Browser.getWindowForTarget", { targetId })),
  );
  if (windows.some((one) => one.status === "fulfilled" && one.value.windowId === params.windowId)) {
    return { forward: params, on: "browser" };
  }
  throw new LaneproofError("UNAVAILABLE", "Browser window not found in this lane.");
}

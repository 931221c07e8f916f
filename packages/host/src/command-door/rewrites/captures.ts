import { LaneproofError } from "@laneproof/core";
import type { Protocol } from "devtools-protocol";
import type { LaneBrowser } from "../../browser/contexts/lane-browser.ts";
import { LIMITS } from "../../runtime/limits.ts";
import type { Call, CommandDecision, Rewrites } from "../session/call.ts";
import { CaptureQueue } from "../session/capture-queue.ts";
import type { ClientSession } from "../session/client-session.ts";
import { requireWithin, type Size } from "../session/pixels.ts";
import { largestWindowOf, withWindowSize } from "./windows.ts";

type Metrics = Partial<Protocol.Emulation.SetDeviceMetricsOverrideRequest>;
type Capture = Protocol.Page.CaptureScreenshotRequest;

const queues = new WeakMap<LaneBrowser, CaptureQueue>();
/** The device metrics that may be in force on a session: the last that Chromium accepted, and those still unanswered. */
const emulations = new WeakMap<ClientSession, { taken: Metrics; readonly asked: Set<Metrics> }>();

/** Whatever makes the GPU process and the browser, which all lanes share, draw a large area. */
export const CAPTURE_REWRITES: Rewrites = {
  "Page.captureScreenshot": (call) => {
    const { clip, captureBeyondViewport, fromSurface } = call.params as Capture;
    if (clip || !captureBeyondViewport || fromSurface === false || !call.session.target)
      return capture(call, clip);
    // Chromium would measure the page later, when it may have grown.
    return call.session.real
      .send("Page.getLayoutMetrics")
      .then(({ cssContentSize: { width, height } }) =>
        capture(call, { x: 0, y: 0, width, height, scale: 1 }),
      );
  },

  "Emulation.setDeviceMetricsOverride": emulate,
  "Page.setDeviceMetricsOverride": emulate,
  "Emulation.clearDeviceMetricsOverride": (call) => noted(call, {}),
  "Page.clearDeviceMetricsOverride": (call) => noted(call, {}),
  "Emulation.setVisibleSize": (call) => ({ forward: withWindowSize(call, call.params), on: "target" }),

  "Page.printToPDF": ({ params }) => {
    const { paperWidth = 0, paperHeight = 0 } = params as Protocol.Page.PrintToPDFRequest;
    if (Math.max(paperWidth, paperHeight) <= LIMITS.paperInches) return { forward: params, on: "target" };
    throw new LaneproofError(
      "LIMIT",
      `Paper has at most ${LIMITS.paperInches} inches on a side. Print on more pages.`,
    );
  },
};

function capture(
  call: Call,
  clip: Protocol.Page.Viewport | undefined,
): CommandDecision | Promise<CommandDecision> {
  const { seat } = call;
  const queue = queues.get(seat.browser) ?? new CaptureQueue();
  queues.set(seat.browser, queue);
  const pixels = pixelsOf(call, clip);
  const decision = (over: () => void): CommandDecision => ({
    forward: { ...call.params, clip },
    on: "target",
    over,
  });
  const turn = queue.enter(pixels);
  if (typeof turn === "function") return decision(turn);
  return turn.then((over) => {
    // The emulation may have changed while it waited.
    try {
      pixelsOf(call, clip);
    } catch (error) {
      over();
      throw error;
    }
    return decision(over);
  });
}

function pixelsOf({ session, seat }: Call, clip: Protocol.Page.Viewport | undefined): number {
  const { taken = {}, asked = [] } = emulations.get(session) ?? {};
  const each = [taken, ...asked].map((metrics) => {
    const factor = metrics.deviceScaleFactor || 1;
    if (!clip) return requireWithin("screenshot", viewportOf(metrics, seat.browser), factor);
    // Chromium 156 never answers for a picture that rounds to nothing.
    if (!(
      Math.min(Math.floor(clip.width), Math.floor(clip.height)) * clip.scale * factor >= 0.5 && clip.scale > 0
    ))
      throw new LaneproofError(
        "INVALID",
        '"clip" must have a width, a height and a scale that give at least one pixel.',
      );
    return requireWithin("screenshot", clip, clip.scale * factor);
  });
  return Math.max(...each);
}

function emulate(call: Call): CommandDecision {
  const metrics: Metrics = call.params;
  const { deviceScaleFactor, scale, viewport } = metrics;
  const factor = Math.max(1, deviceScaleFactor ?? 1);
  requireWithin("viewport", viewportOf(metrics, call.seat.browser), factor * Math.max(1, scale ?? 1));
  if (viewport) requireWithin("viewport", viewport, viewport.scale * factor);
  return noted(call, metrics);
}

/** A width or height of 0 means the window's own. */
function viewportOf({ width, height, scale }: Metrics, browser: LaneBrowser): Size {
  const window = largestWindowOf(browser);
  return { width: width || window.width / (scale || 1), height: height || window.height / (scale || 1) };
}

function noted({ session, params }: Call, metrics: Metrics): CommandDecision {
  const known = emulations.get(session) ?? { taken: {}, asked: new Set<Metrics>() };
  emulations.set(session, known);
  known.asked.add(metrics);
  const over = (done: boolean): void => {
    known.asked.delete(metrics);
    if (done) known.taken = metrics;
  };
  return { forward: params, on: "target", over };
}

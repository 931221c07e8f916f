import { LaneproofError } from "@laneproof/core";
import { LIMITS } from "../../runtime/limits.ts";

export interface Size {
  readonly width: number;
  readonly height: number;
}

/** Each pixel takes over ten bytes in the processes that all lanes share. */
const MOST = {
  screenshot: {
    side: LIMITS.captureSide,
    pixels: LIMITS.capturePixels,
    fix: "Take it in parts, with a clip",
  },
  viewport: {
    side: LIMITS.captureSide,
    pixels: LIMITS.viewportPixels,
    fix: "Set a smaller size or scale factor",
  },
};

/** Gives the pixels of a size at a scale, or throws `LIMIT`. */
export function requireWithin(what: keyof typeof MOST, size: Size, scale = 1): number {
  const [width = 0, height = 0] = [size.width, size.height].map((side) => Math.ceil(Math.abs(side * scale)));
  const { side, pixels, fix } = MOST[what];
  if (width <= side && height <= side && width * height <= pixels) return width * height;
  throw new LaneproofError(
    "LIMIT",
    `A ${what} has at most ${pixels} pixels, and ${side} on a side. This one would have ${width} by ${height}. ${fix}.`,
  );
}

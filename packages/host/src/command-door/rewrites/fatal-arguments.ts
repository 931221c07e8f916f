import { LaneproofError } from "@laneproof/core";
import { list, type Rewrites } from "../session/call.ts";

/**
 * Arguments on which Chromium 156 crashes as a whole, and with it every lane that shares it.
 * `npm run soak:fuzz` looks for more.
 */
export const FATAL_ARGUMENT_REWRITES: Rewrites = {
  "Emulation.setDisplayFeaturesOverride": ({ params }) => {
    if (list(params, "features").length > 0) return { forward: params, on: "target" };
    throw new LaneproofError("INVALID", '"features" is empty. Use Emulation.clearDisplayFeaturesOverride.');
  },
};

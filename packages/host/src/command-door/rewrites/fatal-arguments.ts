import { LaneproofError } from "@laneproof/core";
import { list, type Rewrite, type Rewrites } from "../call.ts";

/**
 * Arguments on which Chromium 156 crashes as a whole, and with it every lane that shares it.
 * `npm run soak:load` looks for more.
 */
export const FATAL_ARGUMENT_REWRITES: Rewrites = {
  "Emulation.setDisplayFeaturesOverride": ({ params }) => {
    if (list(params, "features").length > 0) return { forward: params, on: "target" };
    throw new LaneproofError("INVALID", '"features" is empty. Use Emulation.clearDisplayFeaturesOverride.');
  },
  "Input.imeSetComposition": within(
    2 ** 31 - 1,
    "selectionStart",
    "selectionEnd",
    "replacementStart",
    "replacementEnd",
  ),
  "Storage.overrideQuotaForOrigin": within(Number.MAX_SAFE_INTEGER, "quotaSize"),
};

function within(most: number, ...names: string[]): Rewrite {
  return ({ params }) => {
    for (const name of names) {
      const value = params[name];
      if (typeof value === "number" && (value < 0 || value > most))
        throw new LaneproofError("INVALID", `"${name}" must be from 0 to ${most}.`);
    }
    return { forward: params, on: "target" };
  };
}

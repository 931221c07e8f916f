import { LaneproofError, originIn } from "@laneproof/core";
import type { LaneBrowser } from "../../browser/contexts/lane-browser.ts";
import { roomFor } from "../../runtime/disk-space.ts";
import { LIMITS } from "../../runtime/limits.ts";
import { type Rewrites, text } from "../session/call.ts";

/** The highest quota that a lane has set for each origin. What was stored under it stays when it is lowered. */
const quotas = new WeakMap<LaneBrowser, Map<string | undefined, number>>();

/** Chromium's own quotas leave room on the disk, and one that a client sets replaces them. It is for trying a small one. */
export const QUOTA_REWRITES: Rewrites = {
  "Storage.overrideQuotaForOrigin": ({ params, seat: { browser } }) => {
    const origin = originIn(text(params, "origin"));
    const set = new Map(quotas.get(browser));
    set.set(origin, Math.max(set.get(origin) ?? 0, Number(params.quotaSize ?? 0)));
    const total = [...set.values()].reduce((sum, one) => sum + one);
    const most = Math.min(LIMITS.quotaBytes, roomFor("download", browser.downloads.folder));
    if (params.quotaSize && total > most) {
      throw new LaneproofError(
        "LIMIT",
        `The quotas that a lane sets are together at most ${LIMITS.quotaBytes / 2 ** 20} MiB, and must fit on the disk. For more, leave Chromium's own quota in place.`,
      );
    }
    quotas.set(browser, set);
    return { forward: params, on: "target" };
  },
};

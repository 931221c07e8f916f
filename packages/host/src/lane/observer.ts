import type { Cause, ParsedRequest } from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { Causes } from "../causes/causes.ts";
import type { Permit } from "../http/request.ts";
import type { Signal } from "../runtime/signals.ts";

/** Observes a lane's admitted requests, for `learn`. It can delay a request, and cannot let out one that was refused. */
export interface LaneObserver {
  opened(browser: LaneBrowser, causes: Causes): void;
  /** For each admitted request or message. Nothing leaves before it has called `pass` and given the permit back. */
  passing(
    request: ParsedRequest,
    cause: Cause,
    abandoned: Signal,
    pass: () => Promise<Permit>,
  ): Promise<Permit>;
}

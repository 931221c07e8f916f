import type { Cause, ParsedRequest } from "@laneproof/core";
import type { Causes } from "../causes/causes.ts";
import type { Passage } from "../network-door/gate.ts";
import type { Signal } from "../network-door/signals.ts";
import type { LaneBrowser } from "./lane-browser.ts";

/** Sees what a lane lets out, for `learn`. It can delay a request, and cannot let out one that was refused. */
export interface LaneObserver {
  opened(browser: LaneBrowser, causes: Causes): void;
  /** For each admitted request or message. Nothing leaves before it has called `pass` and given the passage back. */
  passing(
    request: ParsedRequest,
    cause: Cause,
    abandoned: Signal,
    pass: () => Promise<Passage>,
  ): Promise<Passage>;
}

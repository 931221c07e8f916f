import { scriptedMiddleClick, wouldPasteSelection } from "../../browser/contexts/middle-click.ts";
import type { Call, CommandDecision, Rewrites } from "../session/call.ts";

export const MOUSE_REWRITES: Rewrites = {
  "Input.dispatchMouseEvent": withoutPaste,
  "Input.emulateTouchFromMouseEvent": withoutPaste,
};

function withoutPaste({ params }: Call): CommandDecision {
  return wouldPasteSelection(params)
    ? { method: "Runtime.evaluate", forward: { ...scriptedMiddleClick(params) }, on: "target" }
    : { forward: params, on: "target" };
}

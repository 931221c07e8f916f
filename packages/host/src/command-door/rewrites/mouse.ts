import { scriptedMiddleClick, wouldPasteSelection } from "../../lane/middle-click.ts";
import type { Call, Rewrites, Ruling } from "../call.ts";

export const MOUSE_REWRITES: Rewrites = {
  "Input.dispatchMouseEvent": withoutPaste,
  "Input.emulateTouchFromMouseEvent": withoutPaste,
};

function withoutPaste({ params }: Call): Ruling {
  return wouldPasteSelection(params)
    ? { method: "Runtime.evaluate", forward: { ...scriptedMiddleClick(params) }, on: "target" }
    : { forward: params, on: "target" };
}

import type { LaneBrowser } from "../../browser/contexts/lane-browser.ts";
import { selection } from "./page/selection.ts";

const MOST_FRAMES_DEEP = 16;

/** The text that is selected where a page's focus is, in whichever frame. */
export async function selectedText(browser: LaneBrowser, targetId: string): Promise<string> {
  const expression = `(${selection.toString()})()`;
  const own = await browser.chromium.pipe.browserSession();
  try {
    let session = await own.attach(targetId);
    let contextId: number | undefined;
    for (let depth = 0; depth < MOST_FRAMES_DEEP; depth++) {
      const { result } = await session.send("Runtime.evaluate", {
        expression,
        ...(contextId && { contextId }),
      });
      if (typeof result.value === "string") return result.value;
      if (result.subtype !== "node" || result.objectId === undefined) break;
      const { frameId } = (await session.send("DOM.describeNode", { objectId: result.objectId })).node;
      if (frameId === undefined) break;
      if (browser.targets.has(frameId)) session = await own.attach(frameId);
      contextId = (await session.send("Page.createIsolatedWorld", { frameId })).executionContextId;
    }
    return "";
  } finally {
    await own.detach();
  }
}

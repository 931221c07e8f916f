import type { CdpSession } from "../pipe.ts";
import { worldOf } from "./frames.ts";
import { elementAt, type Point, readElement, type Reading, setElement } from "./page/picker.ts";

const MOST_DEPTH = 10;

/** An element of a page or of one of its frames. Its `box` is in the page's viewport. */
export interface PageElement extends Reading {
  /** False if the page has changed the control since it was read. */
  set(chosen: [at: number, label: string][], text: string): Promise<boolean>;
}

/**
 * The element at a point of a page, or without one the element that has the focus, in whichever frame. The sessions that
 * this attaches, and with them their hold on the element, end with `own`.
 */
export async function findElement(
  own: CdpSession,
  pageId: string,
  point: Point | undefined,
): Promise<PageElement | undefined> {
  let [session, frameId, corner] = [await own.attach(pageId), pageId, { x: 0, y: 0 }];
  for (let depth = 0; depth < MOST_DEPTH; depth++) {
    const inFrame = point ? { x: point.x - corner.x, y: point.y - corner.y } : null;
    const { objectId } = (
      await session.send("Runtime.evaluate", {
        expression: `(${elementAt.toString()})(${JSON.stringify(inFrame)})`,
        contextId: await worldOf(session, frameId),
      })
    ).result;
    if (objectId === undefined) return undefined;
    const call = callerOn(session, objectId);
    const reading = (await call(readElement.toString())) as Reading | undefined;
    if (reading === undefined) return undefined;
    const box = { ...reading.box, x: corner.x + reading.box.x, y: corner.y + reading.box.y };
    if (reading.is !== "frame")
      return { ...reading, box, set: async (...what) => (await call(setElement.toString(), what)) === true };

    corner = box;
    frameId = (await session.send("DOM.describeNode", { objectId })).node.frameId ?? "";
    // A cross-site frame runs in another process, and is a target with the frame's id.
    const parent = session;
    session = await own.attach(frameId).catch(() => parent);
  }
  return undefined;
}

function callerOn(session: CdpSession, objectId: string) {
  return async (functionDeclaration: string, values: readonly unknown[] = []): Promise<unknown> => {
    const call = { objectId, functionDeclaration, arguments: values.map((value) => ({ value })) };
    return (await session.send("Runtime.callFunctionOn", { ...call, returnByValue: true })).result.value;
  };
}

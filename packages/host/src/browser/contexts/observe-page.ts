import { LaneproofError, type PageObservation, type ReadyState } from "@laneproof/core";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import type { CdpSession } from "../pipe.ts";
import { observeDocument } from "./page/observe-document.ts";

/** A frame that hangs, as an advertisement may, must not make its page unresponsive. */
const FRAME_MS = 1000;

/** Reads a page's readiness, from an isolated world that its scripts cannot reach. Undefined during a navigation. */
export async function observePage(
  session: CdpSession,
  state: ReadyState,
): Promise<PageObservation | undefined> {
  const seen = await session
    .send("Page.getFrameTree")
    .then(({ frameTree }) => observeFrame(session, frameTree.frame.id, state))
    .catch(alreadyGone);
  if (seen && "invalid" in seen)
    throw new LaneproofError("INVALID", `"${seen.invalid}" is not valid: give a CSS selector, like "#save".`);
  return seen;
}

type Seen = PageObservation | { invalid: string } | undefined;

/** One document, with any sign-in form or challenge in the frames that it shows. */
async function observeFrame(session: CdpSession, frameId: string, state: ReadyState): Promise<Seen> {
  const { executionContextId } = await session.send("Page.createIsolatedWorld", {
    frameId,
    worldName: "laneproof-readiness",
  });
  const { result, exceptionDetails } = await session.send("Runtime.callFunctionOn", {
    functionDeclaration: observeDocument.toString(),
    executionContextId,
    arguments: [{ value: state }],
    // Unlike `returnByValue`, deep serialization gives the frame id of each frame element.
    serializationOptions: { serialization: "deep" },
  });
  if (result.objectId)
    session.send("Runtime.releaseObject", { objectId: result.objectId }).catch(alreadyGone);
  if (exceptionDetails || !result.deepSerializedValue) return undefined;
  const [text, ...frames] = result.deepSerializedValue.value as [
    { value: string },
    ...{ value: { frameId?: string } }[],
  ];
  const seen = JSON.parse(text.value) as NonNullable<Seen>;
  if ("invalid" in seen) return seen;
  const { login, challenge } = state;
  const inFrames = await Promise.all(
    frames.map(({ value }) =>
      observeChildFrame(session, value.frameId ?? "", { login, challenge }).catch(alreadyGone),
    ),
  );
  const all = [seen, ...inFrames.flatMap((one) => (one && "login" in one ? [one] : []))];
  return { ...seen, login: all.some((one) => one.login), challenge: all.some((one) => one.challenge) };
}

/** A cross-site frame runs in another process, and is a target with the frame's id. */
async function observeChildFrame(parent: CdpSession, frameId: string, state: ReadyState): Promise<Seen> {
  const own = await parent.attach(frameId).catch(alreadyGone);
  if (!own) return observeFrame(parent, frameId, state);
  try {
    const seen = await within(FRAME_MS, observeFrame(own, frameId, state));
    return seen === "late" ? undefined : seen;
  } finally {
    void own.detach();
  }
}

import { LaneproofError, type ReadyState, type Sighting } from "@laneproof/core";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import type { CdpSession } from "../pipe.ts";
import { sight } from "./page/sight.ts";

/** A frame that hangs, as an advertisement may, must not make its page unresponsive. */
const FRAME_MS = 1000;

/** Nothing, if the page is between two documents. The page's own scripts cannot reach into the world that looks. */
export async function look(session: CdpSession, state: ReadyState): Promise<Sighting | undefined> {
  const seen = await session
    .send("Page.getFrameTree")
    .then(({ frameTree }) => lookIn(session, frameTree.frame.id, state))
    .catch(alreadyGone);
  if (seen && "invalid" in seen)
    throw new LaneproofError("INVALID", `"${seen.invalid}" is not valid: give a CSS selector, like "#save".`);
  return seen;
}

type Seen = Sighting | { invalid: string } | undefined;

/** One document, with any sign-in form or challenge in the frames that it shows. */
async function lookIn(session: CdpSession, frameId: string, state: ReadyState): Promise<Seen> {
  const { executionContextId } = await session.send("Page.createIsolatedWorld", {
    frameId,
    worldName: "laneproof-readiness",
  });
  const { result, exceptionDetails } = await session.send("Runtime.callFunctionOn", {
    functionDeclaration: sight.toString(),
    executionContextId,
    arguments: [{ value: state }],
    // Unlike a plain value, this names the frame of each element in it.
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
      lookInFrame(session, value.frameId ?? "", { login, challenge }).catch(alreadyGone),
    ),
  );
  const all = [seen, ...inFrames.flatMap((one) => (one && "login" in one ? [one] : []))];
  return { ...seen, login: all.some((one) => one.login), challenge: all.some((one) => one.challenge) };
}

/** A frame of another site runs in another process, and is a target with the frame's id. */
async function lookInFrame(parent: CdpSession, frameId: string, state: ReadyState): Promise<Seen> {
  const own = await parent.attach(frameId).catch(alreadyGone);
  if (!own) return lookIn(parent, frameId, state);
  try {
    const seen = await within(FRAME_MS, lookIn(own, frameId, state));
    return seen === "late" ? undefined : seen;
  } finally {
    void own.detach();
  }
}

import type { Protocol } from "devtools-protocol";
import type { CdpSession } from "../browser/pipe.ts";
import { alreadyGone, within } from "../deadline.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import { holdsPassword } from "./page/holds-password.ts";

const ANSWER_MS = 5000;

/**
 * The pages and cross-site frames in which `test` holds for some frame, or which give no answer.
 * The list of targets is not enough: a frame of its parent's site is not in it.
 */
export async function inEachFrame(
  browser: LaneBrowser,
  test: (session: CdpSession, frame: Protocol.Page.Frame) => Promise<boolean>,
): Promise<string[]> {
  const own = await browser.chromium.pipe.browserSession();
  const holdsIn = async (targetId: string): Promise<boolean> => {
    const session = await own.attach(targetId);
    const frames = framesOf((await session.send("Page.getFrameTree")).frameTree);
    return (await Promise.all(frames.map((frame) => test(session, frame)))).includes(true);
  };
  const targets = [...browser.targets.values()]
    .filter(({ type, targetId }) => (type === "page" || type === "iframe") && !browser.crashed.has(targetId))
    .map(({ targetId }) => targetId);
  const answers = await Promise.all(targets.map((id) => within(ANSWER_MS, holdsIn(id).catch(alreadyGone))));
  await own.detach();
  return targets.filter((id, at) => answers[at] !== false && browser.targets.has(id));
}

/** Whether a password or a one-time code is still in a field. */
export async function showsPassword(browser: LaneBrowser): Promise<boolean> {
  const expression = `(${holdsPassword.toString()})()`;
  const holding = await inEachFrame(browser, async (session, { id: frameId }) => {
    const { executionContextId: contextId } = await session.send("Page.createIsolatedWorld", { frameId });
    return (await session.send("Runtime.evaluate", { expression, contextId })).result.value !== false;
  });
  return holding.length > 0;
}

function framesOf({ frame, childFrames = [] }: Protocol.Page.FrameTree): Protocol.Page.Frame[] {
  return [frame, ...childFrames.flatMap(framesOf)];
}

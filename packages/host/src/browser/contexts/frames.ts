import type { Protocol } from "devtools-protocol";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import type { CdpSession } from "../pipe.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import { holdsPassword } from "./page/holds-password.ts";

const ANSWER_MS = 5000;

/** The pages and cross-site frames for which `test` holds, or which give no answer. */
export async function inEachDocument(
  browser: LaneBrowser,
  test: (session: CdpSession) => Promise<boolean>,
): Promise<string[]> {
  const own = await browser.chromium.pipe.browserSession();
  const holdsIn = async (targetId: string): Promise<boolean> => test(await own.attach(targetId));
  const targets = [...browser.targets.values()]
    .filter(({ type, targetId }) => (type === "page" || type === "iframe") && !browser.crashed.has(targetId))
    .map(({ targetId }) => targetId);
  const answers = await Promise.all(targets.map((id) => within(ANSWER_MS, holdsIn(id).catch(alreadyGone))));
  await own.detach();
  return targets.filter((id, at) => answers[at] !== false && browser.targets.has(id));
}

/** The same for a test of each frame in them. A frame of its parent's site is no target of its own. */
export function inEachFrame(
  browser: LaneBrowser,
  test: (session: CdpSession, frame: Protocol.Page.Frame) => Promise<boolean>,
): Promise<string[]> {
  return inEachDocument(browser, async (session) => {
    const frames = framesOf((await session.send("Page.getFrameTree")).frameTree);
    return (await Promise.all(frames.map((frame) => test(session, frame)))).includes(true);
  });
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

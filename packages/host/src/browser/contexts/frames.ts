import type { Protocol } from "devtools-protocol";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import type { CdpSession } from "../pipe.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import { holdsPassword } from "./page/holds-password.ts";

const ANSWER_MS = 5000;

/** The pages and cross-site frames for which `test` holds, or which give no answer. It leaves out the pages `except`. */
export async function inEachDocument(
  browser: LaneBrowser,
  test: (session: CdpSession) => Promise<boolean>,
  except: readonly string[] = [],
): Promise<string[]> {
  const own = await browser.chromium.pipe.browserSession();
  const holdsIn = async (targetId: string): Promise<boolean> => test(await own.attach(targetId));
  const targets = [...browser.targets.values()]
    .filter(({ type, targetId }) => (type === "page" || type === "iframe") && !browser.crashed.has(targetId))
    .map(({ targetId }) => targetId)
    .filter((id) => !except.includes(id));
  const answers = await Promise.all(targets.map((id) => within(ANSWER_MS, holdsIn(id).catch(alreadyGone))));
  await own.detach();
  return targets.filter((id, at) => answers[at] !== false && browser.targets.has(id));
}

/** The same for a test of each frame in them. A frame of its parent's site is no target of its own. */
export function inEachFrame(
  browser: LaneBrowser,
  test: (session: CdpSession, frame: Protocol.Page.Frame) => Promise<boolean>,
  except?: readonly string[],
): Promise<string[]> {
  return inEachDocument(
    browser,
    async (session) => {
      const frames = framesOf((await session.send("Page.getFrameTree")).frameTree);
      return (await Promise.all(frames.map((frame) => test(session, frame)))).includes(true);
    },
    except,
  );
}

/** Whether a password or a one-time code is still in a field. With `clear`, it empties those fields. */
export async function showsPassword(
  browser: LaneBrowser,
  { clear = false, except }: { clear?: boolean; except?: readonly string[] } = {},
): Promise<boolean> {
  const expression = `(${holdsPassword.toString()})(${clear})`;
  const holds = async (session: CdpSession, { id }: Protocol.Page.Frame): Promise<boolean> => {
    const contextId = await worldOf(session, id);
    return (await session.send("Runtime.evaluate", { expression, contextId })).result.value !== false;
  };
  return (await inEachFrame(browser, holds, except)).length > 0;
}

/** The context of an isolated world in a frame, which the page's scripts cannot reach. */
export async function worldOf(session: CdpSession, frameId: string): Promise<number> {
  const world = { frameId, worldName: "laneproof-takeover" };
  return (await session.send("Page.createIsolatedWorld", world)).executionContextId;
}

export function framesOf({ frame, childFrames = [] }: Protocol.Page.FrameTree): Protocol.Page.Frame[] {
  return [frame, ...childFrames.flatMap(framesOf)];
}

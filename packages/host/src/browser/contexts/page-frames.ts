import { alreadyGone, within } from "../../runtime/deadline.ts";
import type { CdpEvent, CdpPipe, CdpSession } from "../pipe.ts";
import { framesOf, worldOf } from "./frames.ts";
import type { LaneBrowser } from "./lane-browser.ts";
import { hasEdits } from "./page/has-edits.ts";

const ANSWER_MS = 3000;

/**
 * Calls `prepare` with a page's session, and with one for each cross-site frame that it has or gets. Resolves once that
 * is done for those that it has.
 */
export async function followFrames(
  pipe: CdpPipe,
  session: CdpSession,
  prepare: (session: CdpSession) => Promise<unknown>,
  hear?: (session: CdpSession, event: CdpEvent) => void,
): Promise<void> {
  const below = new Set<Promise<unknown>>();
  session.onEvent = (event) => {
    if (event.method !== "Target.attachedToTarget") return hear?.(session, event);
    const ready = followFrames(pipe, pipe.session(event.params.sessionId), prepare, hear).catch(alreadyGone);
    below.add(ready);
    void ready.then(() => below.delete(ready));
  };
  const frames = {
    autoAttach: true,
    waitForDebuggerOnStart: false,
    flatten: true,
    filter: [{ type: "iframe" }],
  };
  await Promise.all([prepare(session), session.send("Target.setAutoAttach", frames)]);
  await Promise.all(below);
}

/** Whether a page, or a frame in it, has a field that was edited. A page that does not answer leaves it `unknown`. */
export async function editsIn(browser: LaneBrowser, pageId: string): Promise<"some" | "none" | "unknown"> {
  if (browser.crashed.has(pageId)) return "none";
  if (browser.dialogs.has(pageId)) return "unknown";
  const { pipe } = browser.chromium;
  const own = await pipe.browserSession();
  const found: unknown[] = [];
  const look = async (session: CdpSession): Promise<void> => {
    const looks = framesOf((await session.send("Page.getFrameTree")).frameTree).map(async ({ id }) => {
      const script = { expression: `(${hasEdits.toString()})()`, contextId: await worldOf(session, id) };
      found.push((await session.send("Runtime.evaluate", script)).result.value);
    });
    await Promise.allSettled(looks);
  };
  const looking = own.attach(pageId).then((page) => followFrames(pipe, page, look));
  const late = (await within(ANSWER_MS, looking.catch(alreadyGone))) === "late";
  await own.detach();
  return found.includes(true) ? "some" : late ? "unknown" : "none";
}

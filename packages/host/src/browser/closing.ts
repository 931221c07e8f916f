import { alreadyGone, within } from "../runtime/deadline.ts";
import type { CdpSession } from "./pipe.ts";

/** Longer than the 500 ms that Chromium gives a hung page to close, so that asking again never restarts that wait. */
const ASK_AGAIN_MS = 750;

/** Whatever tells that a target has gone. */
interface Departures {
  on(event: "destroyed", listener: () => void): unknown;
  off(event: "destroyed", listener: () => void): unknown;
}

/** Resolves once `gone` is true, looking again whenever a target goes, or when the time runs out. */
export async function untilGone(departures: Departures, gone: () => boolean, ms: number): Promise<void> {
  let look = (): void => undefined;
  const done = new Promise<void>((resolve) => (look = (): void => (gone() ? resolve() : undefined)));
  departures.on("destroyed", look);
  look();
  await within(ms, done);
  departures.off("destroyed", look);
}

/**
 * Closes targets until none is `left`. False if the time runs out. It keeps asking, because a page that is just
 * taking on a new document says yes and stays open (Chromium 156).
 */
export async function closeTargets(
  session: CdpSession,
  departures: Departures,
  left: () => string[],
  ms: number,
): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (left().length > 0 && !session.ended && performance.now() < deadline) {
    for (const targetId of left()) session.send("Target.closeTarget", { targetId }).catch(alreadyGone);
    await untilGone(departures, () => left().length === 0, ASK_AGAIN_MS);
  }
  return left().length === 0;
}

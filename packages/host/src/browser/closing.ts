import { alreadyGone, within } from "../runtime/deadline.ts";
import type { CdpSession } from "./pipe.ts";

/** Longer than the 500 ms that Chromium gives a hung page to close, so that asking again never restarts that wait. */
const RETRY_MS = 750;

/** Emits when a target is destroyed. */
interface TargetEvents {
  on(event: "destroyed", listener: () => void): unknown;
  off(event: "destroyed", listener: () => void): unknown;
}

/** Resolves once `gone` is true, or at the timeout. It checks again whenever a target is destroyed. */
export async function untilGone(events: TargetEvents, gone: () => boolean, ms: number): Promise<void> {
  let check = (): void => undefined;
  const done = new Promise<void>((resolve) => (check = (): void => (gone() ? resolve() : undefined)));
  events.on("destroyed", check);
  check();
  await within(ms, done);
  events.off("destroyed", check);
}

/**
 * Closes targets until none is `left`, or returns false at the timeout. It retries, because a page that is committing a
 * navigation acknowledges the close and stays open (Chromium 156).
 */
export async function closeTargets(
  session: CdpSession,
  events: TargetEvents,
  left: () => string[],
  ms: number,
): Promise<boolean> {
  const deadline = performance.now() + ms;
  while (left().length > 0 && !session.ended && performance.now() < deadline) {
    for (const targetId of left()) session.send("Target.closeTarget", { targetId }).catch(alreadyGone);
    await untilGone(events, () => left().length === 0, RETRY_MS);
  }
  return left().length === 0;
}

import type { LaneEnd, LaneRecord } from "@laneproof/core";
import { scrub } from "../browser/contexts/scrub.ts";
import { signOut } from "../browser/contexts/sign-out.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import type { LaneParts } from "./parts.ts";

const CLEANUP_MS = 30_000;

/** How long a lane's pages live on after its end, so that they get the response to a last Save. */
const LAST_ANSWER_MS = 1000;

/** Closes a lane whose lease has ended, and files its record. */
export async function tearDown(
  parts: LaneParts,
  reason: LaneEnd["reason"],
  shutOut: () => Promise<void>,
): Promise<LaneRecord> {
  const { lease, door, browser, reservation, history, effects, records, gate, origins } = parts;
  const admitted = parts.takeover.admittedIn(lease.state.epoch);
  const cleaned = async (): Promise<"complete"> => {
    await shutOut();
    await Promise.all([browser.downloads.settled(), within(LAST_ANSWER_MS, effects.settled())]);
    // Only a slot's data outlives its lane. If this fails, the slot's next browser does it.
    if (history.facts.isolation.kind === "slot" && admitted.length > 0)
      await scrub(browser, () => gate.arrivals.all)
        .then(() => signOut(browser, origins.admissions(admitted)))
        .catch(alreadyGone);
    await reservation.release().finally(() => parts.uploads.close());
    return "complete";
  };
  const outcome = await within(CLEANUP_MS, cleaned()).catch(alreadyGone);
  await browser.downloads.close();
  effects.close(reason === "completed");
  parts.account.close();
  // The door shuts last: while the pages live, its port must not become somebody else's.
  door.shut();
  void effects.finished().then(() => door.close());
  const cleanup = outcome === "complete" ? outcome : "incomplete";
  await history.close();
  return records.file(
    history.story(effects),
    { at: new Date().toISOString(), reason, cleanup },
    lease.state.epoch,
  );
}

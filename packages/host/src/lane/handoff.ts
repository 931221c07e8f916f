import { type Effect, type Epoch, type Handoff, LaneproofError } from "@laneproof/core";
import { alreadyGone, within } from "../deadline.ts";
import type { Trace } from "../tracing.ts";
import type { Lane } from "./lane.ts";
import { documentsInPlace, endWorkers, forgetHistory, reload, scrub } from "./scrub.ts";
import type { HeldLease } from "./tenure.ts";

const DEFAULT_WAIT_MS = 2000;

export interface HandedOn {
  readonly lease: HeldLease;
  /** The effects that are not settled yet. A new epoch cancels nothing that has left. */
  readonly pending: Effect[];
}

/** From its first line on, nobody holds the lane and both doors are shut. If a later step fails, the lane ends. */
export async function handOn(lane: Lane, epoch: Epoch, handoff: Handoff, trace: Trace): Promise<HandedOn> {
  const { tenure, gate, browser, effects, kept, journal, takeover, mandate } = lane.parts;
  const { to, pages = "reload", waitMs = DEFAULT_WAIT_MS } = handoff;
  const from = "holder" in tenure.state ? tenure.state.holder : "";
  mandate.requireMayHold(to);
  const raised = tenure.vacate(epoch);
  const audited = mandate.passTo(to, { lane: lane.id, epoch: tenure.state.epoch, by: "operator" }, trace);

  const seeOldHolderOut = async (): Promise<void> => {
    await trace.span("handoff.shut-out", {}, () => Promise.all([lane.shutOut(epoch), raised, audited]));
    await trace.span("handoff.wait", {}, () =>
      within(waitMs, Promise.allSettled([effects.settled(), browser.pagesAnswered()])),
    );
    await browser.forgetClients();
  };
  const keepPages = async (): Promise<HeldLease> => {
    await seeOldHolderOut();
    await trace.span("handoff.end-workers", {}, () => endWorkers(browser));
    // A person plants no script. What they leave is a way back to the form that they typed a password in.
    if (takeover.epochs.has(epoch)) await forgetHistory(browser);
    else kept.keep(browser, from);
    return tenure.acquire(to);
  };
  const reloadPages = async (): Promise<HeldLease> => {
    await seeOldHolderOut();
    const blanked = await trace.span("handoff.scrub", {}, () => scrub(browser, () => gate.arrivals.all));
    kept.forget();
    journal.add(tenure.state.epoch, { kind: "checked", name: "old-scripts-ended", result: "holds" });
    return gate.during("reloading", async () => {
      await trace.span("handoff.reload", {}, () => reload(browser, blanked));
      return tenure.acquire(to);
    });
  };

  try {
    const lease = await (pages === "keep" ? gate.during("keeping", keepPages) : reloadPages());
    const pending = effects.pending();
    // Only now, because a loading page may wait for an effect, which waits for the new lease.
    if (pages === "reload") await documentsInPlace(browser);
    return { lease, pending };
  } catch (cause) {
    await lane.end("failed").catch(alreadyGone);
    if (cause instanceof LaneproofError) throw cause;
    throw new LaneproofError(
      "BROWSER_FAILED",
      "The browser failed during the handoff, so the lane was released. Open a new lane.",
      { cause },
    );
  }
}

import { type Effect, type Epoch, type Handoff, LaneproofError } from "@laneproof/core";
import { alreadyGone, within } from "../deadline.ts";
import type { Trace } from "../tracing.ts";
import { showsPassword } from "./frames.ts";
import type { Lane } from "./lane.ts";
import { forgetLostPages, holdsLostResources, targetsOfLostOrigins } from "./lost-origins.ts";
import { documentsInPlace, endWorkers, forgetHistory, reload, scrub } from "./scrub.ts";
import { signOut } from "./sign-out.ts";
import type { HeldLease } from "./tenure.ts";
import { isHttpUrl } from "./web-url.ts";

const DEFAULT_WAIT_MS = 2000;

export interface HandedOn {
  readonly lease: HeldLease;
  /** What became of the pages, which may be more than was asked. */
  readonly pages: NonNullable<Handoff["pages"]>;
  /** The effects that are not settled yet. A new epoch cancels nothing that has left. */
  readonly pending: Effect[];
}

/** From its first line on, nobody holds the lane and both doors are shut. If a later step fails, the lane ends. */
export async function handOn(lane: Lane, epoch: Epoch, handoff: Handoff, trace: Trace): Promise<HandedOn> {
  const { tenure, gate, browser, effects, kept, journal, takeover, origins, mandate } = lane.parts;
  const { to, waitMs = DEFAULT_WAIT_MS } = handoff;
  const from = "holder" in tenure.state ? tenure.state.holder : "";
  const person = takeover.current;
  mandate.requireMayHold(to);
  const raised = tenure.vacate(epoch);
  const audited = mandate.passTo(to, { lane: lane.id, epoch: tenure.state.epoch, by: "operator" }, trace);

  const seeOldHolderOut = async (): Promise<undefined> => {
    await trace.span("handoff.shut-out", {}, () => Promise.all([lane.shutOut(epoch), raised, audited]));
    await trace.span("handoff.wait", {}, () =>
      within(waitMs, Promise.allSettled([effects.settled(), browser.pagesAnswered()])),
    );
    await browser.forgetClients();
  };
  const personLeaves = (): boolean => person !== undefined && takeover.current === undefined;
  const pagesMayStay = async (): Promise<boolean> =>
    !(origins.hasLost && (await targetsOfLostOrigins(lane.parts)).length > 0) &&
    !(origins.hasLost && (await holdsLostResources(lane.parts))) &&
    !(personLeaves() && (await showsPassword(browser)));
  const forgetLostOrigins = async (): Promise<void> => {
    if (!origins.hasLost) return;
    const forget = origins.forgetLost();
    await forgetLostPages(lane.parts);
    if (person) await signOut(browser, origins.admissions(person.admitted, takeover.current?.admitted));
    forget();
  };
  const keepPages = async (): Promise<HeldLease | undefined> => {
    await seeOldHolderOut();
    if (!(await pagesMayStay())) return undefined;
    await trace.span("handoff.end-workers", {}, () => endWorkers(browser));
    await forgetLostOrigins();
    // A person plants no script. What they leave is a way back to the form that they typed a password in.
    if (takeover.epochs.has(epoch)) await forgetHistory(browser);
    else kept.keep(browser, from);
    return tenure.acquire(to);
  };
  const reloadPages = async (): Promise<HeldLease> => {
    const blanked = await trace.span("handoff.scrub", {}, () => scrub(browser, () => gate.arrivals.all));
    // The address of a sign-in page can hold a token.
    const pages = blanked.map((page) =>
      origins.isLost(page.url) && isHttpUrl(page.url) ? { ...page, url: new URL(page.url).origin } : page,
    );
    await forgetLostOrigins();
    kept.forget();
    journal.add(tenure.state.epoch, { kind: "checked", name: "old-scripts-ended", result: "holds" });
    return gate.during("reloading", async () => {
      await trace.span("handoff.reload", {}, () => reload(browser, pages));
      return tenure.acquire(to);
    });
  };

  try {
    const keeping = await (handoff.pages === "keep" ? gate.during("keeping", keepPages) : seeOldHolderOut());
    const lease = keeping ?? (await reloadPages());
    const pending = effects.pending();
    // Only now, because a loading page may wait for an effect, which waits for the new lease.
    if (!keeping) await documentsInPlace(browser);
    return { lease, pages: keeping ? "keep" : "reload", pending };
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

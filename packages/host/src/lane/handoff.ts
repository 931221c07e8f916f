import { asEpoch, type Effect, type Epoch, type Handoff, LaneproofError } from "@laneproof/core";
import { showsPassword } from "../browser/contexts/frames.ts";
import { documentsInPlace, endWorkers, forgetHistory, reload, scrub } from "../browser/contexts/scrub.ts";
import { signOut } from "../browser/contexts/sign-out.ts";
import { isHttpUrl } from "../http/web-url.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { HeldLease } from "./lease.ts";
import { forgetLostPages, holdsLostResources, targetsOfLostOrigins } from "./lost-origins.ts";
import type { LaneParts } from "./parts.ts";

const DEFAULT_WAIT_MS = 2000;

export interface HandedOn {
  readonly lease: HeldLease;
  /** What became of the pages, which may be more than was asked. */
  readonly pages: NonNullable<Handoff["pages"]>;
  /** The effects that are not settled yet. A new epoch cancels nothing that has left. */
  readonly pending: Effect[];
}

/** From its first line on, nobody holds the lane and both doors are shut. If a later step fails, the lane ends. */
export async function handOn(
  parts: LaneParts,
  lane: { shutOut(epoch: Epoch): Promise<void>; fail(): Promise<unknown> },
  handoff: Handoff,
  trace: Trace,
): Promise<HandedOn> {
  const epoch = asEpoch(handoff.epoch);
  const { lease, gate, browser, effects, kept, history, takeover, origins, policy } = parts;
  const { to, waitMs = DEFAULT_WAIT_MS } = handoff;
  const from = "holder" in lease.state ? lease.state.holder : "";
  const person = takeover.current;
  policy.requireMayHold(to);
  const raised = lease.vacate(epoch);
  const audited = policy.passTo(
    to,
    { lane: history.facts.lane.id, epoch: lease.state.epoch, by: "operator" },
    trace,
  );

  const seeOldHolderOut = async (): Promise<undefined> => {
    await trace.span("handoff.shut-out", {}, () => Promise.all([lane.shutOut(epoch), raised, audited]));
    await trace.span("handoff.wait", {}, () =>
      within(waitMs, Promise.allSettled([effects.settled(), browser.pagesAnswered()])),
    );
    await browser.forgetClients();
  };
  const personLeaves = (): boolean => person !== undefined && takeover.current === undefined;
  const pagesMayStay = async (): Promise<boolean> =>
    !(origins.hasLost && (await targetsOfLostOrigins(parts)).length > 0) &&
    !(origins.hasLost && (await holdsLostResources(parts))) &&
    !(personLeaves() && (await showsPassword(browser)));
  const forgetLostOrigins = async (): Promise<void> => {
    if (!origins.hasLost) return;
    const forget = origins.forgetLost();
    await forgetLostPages(parts);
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
    return lease.acquire(to);
  };
  const reloadPages = async (): Promise<HeldLease> => {
    const blanked = await trace.span("handoff.scrub", {}, () => scrub(browser, () => gate.arrivals.all));
    // The address of a sign-in page can hold a token.
    const pages = blanked.map((page) =>
      origins.isLost(page.url) && isHttpUrl(page.url) ? { ...page, url: new URL(page.url).origin } : page,
    );
    await forgetLostOrigins();
    kept.forget();
    history.add(lease.state.epoch, { kind: "checked", name: "old-scripts-ended", result: "holds" });
    return gate.during("reloading", async () => {
      await trace.span("handoff.reload", {}, () => reload(browser, pages));
      return lease.acquire(to);
    });
  };

  try {
    const keeping = await (handoff.pages === "keep" ? gate.during("keeping", keepPages) : seeOldHolderOut());
    const held = keeping ?? (await reloadPages());
    const pending = effects.pending();
    // Only now, because a loading page may wait for an effect, which waits for the new lease.
    if (!keeping) await documentsInPlace(browser);
    return { lease: held, pages: keeping ? "keep" : "reload", pending };
  } catch (cause) {
    await lane.fail().catch(alreadyGone);
    if (cause instanceof LaneproofError) throw cause;
    throw new LaneproofError(
      "BROWSER_FAILED",
      "The browser failed during the handoff, so the lane was released. Open a new lane.",
      { cause },
    );
  }
}

import { asEpoch, type Effect, type Epoch, type Handoff, LaneproofError, laneStopped } from "@laneproof/core";
import { documentsInPlace } from "../browser/contexts/scrub.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import type { Trace } from "../runtime/tracing.ts";
import type { HeldLease } from "./lease.ts";
import { PageHandoff, type Plan } from "./page-handoff.ts";
import type { LaneParts } from "./parts.ts";

const DEFAULT_WAIT_MS = 2000;

export interface HandedOn {
  readonly lease: HeldLease;
  /** What was done to the pages: they may be reloaded though "keep" was asked. */
  readonly pages: NonNullable<Handoff["pages"]>;
  /** The effects that are not settled yet. A new epoch cancels nothing that has left. */
  readonly pending: Effect[];
}

interface HandingLane {
  shutOut(epoch: Epoch): Promise<void>;
  fail(): Promise<unknown>;
}

/** From its first line on, nobody holds the lane and both doors are shut. If a later step fails, the lane ends. */
export async function handOn(
  parts: LaneParts,
  lane: HandingLane,
  handoff: Handoff,
  trace: Trace,
): Promise<HandedOn> {
  const { lease, gate, browser, effects, history, policy } = parts;
  const { to, waitMs = DEFAULT_WAIT_MS, pages: asked = "reload" } = handoff;
  const epoch = asEpoch(handoff.epoch);
  const pages = new PageHandoff(parts, trace);
  policy.requireMayHold(to);
  const raised = lease.vacate(epoch);
  parts.grants.handedOn(to);
  parts.outcomes.handedOn(history.facts.lane.id);
  const audited = policy.passTo(
    to,
    { lane: history.facts.lane.id, epoch: lease.state.epoch, by: "operator" },
    trace,
  );

  const shutOutAndPlan = async (): Promise<Plan> => {
    await trace.span("handoff.shut-out", {}, () => Promise.all([lane.shutOut(epoch), raised, audited]));
    await trace.span("handoff.wait", {}, () =>
      within(waitMs, Promise.allSettled([effects.settled(), browser.pagesAnswered()])),
    );
    await browser.forgetClients();
    return pages.plan(asked);
  };
  const keepIfSafe = async (): Promise<HandedOn | Plan> => {
    const plan = await shutOutAndPlan();
    if (plan.kind !== "keep") return plan;
    await pages.take(plan.steps);
    return { lease: await lease.acquire(to), pages: "keep", pending: effects.pending() };
  };

  try {
    const outcome = await (asked === "keep" ? gate.during("keeping", keepIfSafe) : shutOutAndPlan());
    if ("lease" in outcome) return outcome;
    await pages.take(outcome.steps);
    const held = await gate.during("reloading", () => pages.reload().then(() => lease.acquire(to)));
    const pending = effects.pending();
    // Only now, because a loading page may wait for an effect, which waits for the new lease.
    await documentsInPlace(browser);
    return { lease: held, pages: "reload", pending };
  } catch (cause) {
    await lane.fail().catch(alreadyGone);
    if (lease.state.kind === "released" && lease.state.stopped) throw laneStopped();
    if (cause instanceof LaneproofError) throw cause;
    throw new LaneproofError(
      "BROWSER_FAILED",
      "The browser failed during the handoff, so the lane was released. Open a new lane.",
      { cause },
    );
  }
}

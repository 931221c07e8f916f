import {
  type HandoffPlan,
  type HandoffSnapshot,
  type HandoffStep,
  type Leftover,
  planHandoff,
} from "@laneproof/core";
import { showsPassword } from "../browser/contexts/frames.ts";
import { endWorkers, forgetHistory, reload, scrub } from "../browser/contexts/scrub.ts";
import { signOut } from "../browser/contexts/sign-out.ts";
import { isHttpUrl } from "../http/web-url.ts";
import type { Trace } from "../runtime/tracing.ts";
import { forgetLostPages, holdsLostResources, targetsOfLostOrigins } from "./lost-origins.ts";
import type { LaneParts } from "./parts.ts";
import type { TakeoverSession } from "./takeover.ts";

export type Plan = Exclude<HandoffPlan, { kind: "look-for" }>;

/** The pages' side of one handoff: gathers what `planHandoff` asks, and takes its steps. Make it before the lease is vacated. */
export class PageHandoff {
  readonly #parts: LaneParts;
  readonly #trace: Trace;
  readonly #from: string;
  /** The takeover that this handoff ends, if any. */
  readonly #person: TakeoverSession | undefined;
  #emptied: Awaited<ReturnType<typeof scrub>> = [];

  constructor(parts: LaneParts, trace: Trace) {
    const { state } = parts.lease;
    this.#parts = parts;
    this.#trace = trace;
    this.#from = "holder" in state ? state.holder : "";
    this.#person = parts.takeover.current;
  }

  async plan(asked: HandoffSnapshot["asked"], found: HandoffSnapshot["found"] = {}): Promise<Plan> {
    const { takeover, origins } = this.#parts;
    const plan = planHandoff({
      asked,
      fromPerson: this.#person !== undefined,
      toPerson: takeover.current !== undefined,
      hasLostOrigins: origins.hasLost,
      found,
    });
    if (plan.kind !== "look-for") return plan;
    return this.plan(asked, { ...found, [plan.leftover]: await this.#finds(plan.leftover) });
  }

  async take(steps: readonly HandoffStep[]): Promise<void> {
    for (const step of steps) await this.#take(step);
  }

  reload(): Promise<void> {
    return this.#trace.span("handoff.reload", {}, () => reload(this.#parts.browser, this.#emptied));
  }

  async #finds(leftover: Leftover): Promise<boolean> {
    switch (leftover) {
      case "lost-documents":
        return (await targetsOfLostOrigins(this.#parts)).length > 0;
      case "lost-resources":
        return holdsLostResources(this.#parts);
      case "password":
        return showsPassword(this.#parts.browser);
    }
  }

  async #take(step: HandoffStep): Promise<void> {
    const { browser, kept, history, lease } = this.#parts;
    switch (step) {
      case "end-workers":
        return this.#trace.span("handoff.end-workers", {}, () => endWorkers(browser));
      case "end-scripts":
        return this.#endScripts();
      case "forget-lost-origins":
        return this.#forgetLostOrigins();
      case "forget-history":
        return forgetHistory(browser);
      case "distrust-pages":
        return kept.keep(browser, this.#from);
      case "trust-pages":
        kept.forget();
        return history.add(lease.state.epoch, {
          kind: "checked",
          name: "old-scripts-ended",
          result: "holds",
        });
    }
  }

  async #endScripts(): Promise<void> {
    const { browser, gate, origins } = this.#parts;
    const pages = await this.#trace.span("handoff.scrub", {}, () => scrub(browser, () => gate.arrivals.all));
    // The address of a sign-in page can hold a token.
    this.#emptied = pages.map((page) =>
      origins.isLost(page.url) && isHttpUrl(page.url) ? { ...page, url: new URL(page.url).origin } : page,
    );
  }

  async #forgetLostOrigins(): Promise<void> {
    const { browser, origins, takeover } = this.#parts;
    if (!origins.hasLost) return;
    const forget = origins.forgetLost();
    await forgetLostPages(this.#parts);
    if (this.#person)
      await signOut(browser, origins.admissions(this.#person.admitted, takeover.current?.admitted));
    forget();
  }
}

import { readFile } from "node:fs/promises";
import type { Page } from "@playwright/test";
import { busyHost, type BusyHost, type Load } from "./busy-host.ts";
import { type Comparison, confirm, interleave, type Measure, type Target, timed } from "./measure.ts";
import type { Rig } from "./rig.ts";

const WITHIN_A_SECOND: Target = { text: "p95 below 1 s", reachedBy: (_ratio, p95) => p95 < 1000 };
const QUIET: Load = { lanes: 1, held: 1, auditEntries: 200, drafts: 1 };

interface View {
  readonly what: string;
  readonly person: Parameters<BusyHost["clientOf"]>[0];
  readonly address: (host: BusyHost) => string;
  /** The page has answered once it has painted so many of these. */
  readonly shows: string;
  readonly count?: (load: Load) => number;
}

const APPROVE = ".effect-card button.primary:enabled";
const VIEWS: readonly View[] = [
  { what: "Audit", person: "alice", address: () => "audit", shows: "tbody tr", count: () => 50 },
  {
    what: "Audit, an old page",
    person: "alice",
    address: () => "audit?before=100",
    shows: "tbody tr",
    count: () => 50,
  },
  {
    what: "Audit, a search for the oldest",
    person: "alice",
    address: () => "audit?q=lane-rare",
    shows: "tbody tr",
  },
  {
    what: "Policy",
    person: "alice",
    address: () => "policy",
    shows: ".grants > *",
    count: ({ lanes }) => lanes,
  },
  { what: "Reviews", person: "bob", address: () => "reviews", shows: ".steady-list > li" },
  { what: "Access", person: "alice", address: () => "access", shows: "main li", count: ({ lanes }) => lanes },
  { what: "History", person: "alice", address: () => "history", shows: ".version" },
  { what: "Effects", person: "carol", address: () => "effects", shows: APPROVE, count: ({ held }) => held },
  {
    what: "A lane, to its live view",
    person: "operator",
    address: ({ laneId }) => `lanes/${laneId}`,
    shows: ".lane:has(.effect-card) img[data-page]",
  },
  {
    what: "A lane's timeline",
    person: "operator",
    address: ({ laneId }) => `lanes/${laneId}/timeline`,
    shows: ".timeline .entry",
  },
];

export const consolePages: Measure = {
  name: "console",
  async run(rig) {
    const site = await rig.receiver.site("console");
    site.page("/", "<title>Payments</title><h1>Payments</h1>");
    const full: Load = {
      lanes: rig.size(50, 2),
      held: rig.size(64, 3),
      auditEntries: rig.size(100_000, 200),
      drafts: rig.size(60, 1),
    };
    const [busy, quiet] = [await busyHost(rig, site, full), await busyHost(rig, site, QUIET)];
    const [atBusy, atQuiet] = [await signIn(rig, busy, full), await signIn(rig, quiet, QUIET)];
    const rows: Comparison[] = [];
    for (const view of VIEWS) {
      const sides = { ours: () => atBusy(view), peer: () => atQuiet(view) };
      // No round warms up: a person waits for the first answer too.
      const samples = await interleave(rig.rounds(0, 7), sides);
      rows.push({
        what: `Console: ${view.what}`,
        beside: "a host with one of each",
        unit: "ms",
        ...samples,
        target: WITHIN_A_SECOND,
      });
    }
    confirm("requests that are still held", (await busy.clientOf("operator").effects()).length, full.held);
    await rig.clear();
    return rows;
  },
};

/** Signs everybody in, each in a browser context of their own. A sample then loads the console anew at a view's address. */
async function signIn(rig: Rig, host: BusyHost, load: Load): Promise<(view: View) => Promise<number>> {
  const tabOf = async (person: View["person"]): Promise<{ page: Page; url: string }> => {
    const { url } = await host.clientOf(person).consoleLink();
    const { page } = await (await rig.stock()).visit(url);
    await page.getByRole("button", { name: "Sign out" }).waitFor();
    await page.goto("about:blank");
    return { page, url };
  };
  const tabs = {
    alice: await tabOf("alice"),
    bob: await tabOf("bob"),
    carol: await tabOf("carol"),
    operator: await tabOf("operator"),
  };
  return async (view) => {
    const { page, url } = tabs[view.person];
    await rig.settle();
    const ms = await timed(async () => {
      await page.goto(new URL(`#/${view.address(host)}`, url).href, { waitUntil: "commit" });
      await painted(page, view.shows, view.count?.(load) ?? 1);
    });
    await page.goto("about:blank");
    return ms;
  };
}

/** The console's content security policy lets no further script be loaded, but it does not bind an `evaluate`. */
async function painted(page: Page, selector: string, count: number): Promise<void> {
  const source = await readFile(new URL("pages/painted.js", import.meta.url), "utf8");
  await page.evaluate(`{ ${source.replace("export ", "")}\npainted(${JSON.stringify(selector)}, ${count}) }`);
}

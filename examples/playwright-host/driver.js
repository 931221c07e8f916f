// Translates laneproof's driver protocol into calls of the host. It has no guard of its own:
// a check in here would be proved, and would not ship.
import { createInterface } from "node:readline";
import { parseArgs } from "node:util";
import { Host, Refused } from "./host.js";
import { REGRESSIONS } from "./regressions.js";

/**
 * A request has only the fields of its own step.
 * @typedef {Record<"step" | "session" | "url" | "page" | "expression" | "selector" | "collection", string> & {
 *   id: number, timeoutMs: number, allow: string[], pages: string[],
 *   chromium: { executable: string, flags: string[] },
 * }} Request
 */

const { regression } = parseArgs({ options: { regression: { type: "string" } } }).values;
const ChosenHost = regression === undefined ? Host : REGRESSIONS.get(regression);
if (!ChosenHost) {
  console.error(
    `There is no regression "${regression}". Choose from: ${[...REGRESSIONS.keys()].join(", ")}.`,
  );
  process.exit(2);
}

/** @type {Host} */
let host;

/** @type {Record<string, (request: Request) => object | void | Promise<object | void>>} */
const steps = {
  hello: () => ({
    protocol: 1,
    name: "playwright-host",
    version: "1.0.0",
    capabilities: ["sessions", "allow-list", "leases", "saves", "pages", "collections"],
    files: [import.meta.dirname],
    concurrent: true,
  }),
  async start({ allow, chromium }) {
    // All of laneproof's sites are on this machine, under names that DNS does not know.
    const resolve = () => "127.0.0.1";
    host = await ChosenHost.start({
      allow,
      executablePath: chromium.executable,
      args: chromium.flags,
      resolve,
    });
    return { configuration: [`regression: ${regression ?? "none"}`] };
  },

  open: async () => ({ session: await host.open() }),
  async navigate({ session, page, url }) {
    await host.page(session, page).goto(url);
  },
  async evaluate({ session, page, expression }) {
    await host.page(session, page).evaluate(expression);
  },
  click: ({ session, page, selector }) => host.click(session, page, selector),
  tabs: ({ session }) => ({ urls: host.tabs(session).map((tab) => tab.url()) }),
  closeTab: ({ session, url }) => host.closeTab(session, url),
  end: ({ session }) => host.end(session),

  async handOff({ session }) {
    const { lease, pending } = await host.handOff(session);
    return { session: lease, pending };
  },
  expire: ({ session }) => host.expire(session),

  save: async ({ session, selector, timeoutMs }) => ({
    outcome: await host.save(session, selector, timeoutMs),
  }),

  openPage: async ({ session, url }) => ({ page: await host.openPage(session, url) }),
  pages: ({ session }) => ({ pages: host.pages(session) }),
  screenshot: async ({ session, page }) => ({
    png: (await host.page(session, page).screenshot()).toString("base64"),
  }),

  saveTabs: ({ session, pages }) => ({ collection: host.saveTabs(session, pages) }),
  restore: async ({ session, collection }) => ({ outcome: await host.restore(session, collection) }),
  activate: ({ session, page }) => host.activate(session, page),
};

/** @param {Request} request */
async function answer(request) {
  try {
    const step = steps[request.step];
    if (!step) throw new Error(`There is no step "${request.step}".`);
    return { result: (await step(request)) ?? {} };
  } catch (error) {
    return error instanceof Refused ? { refused: error.message } : { error: String(error) };
  }
}

// No request waits for the one before it: a tab is activated during a restore, and a session is handed off during a save.
for await (const line of createInterface({ input: process.stdin })) {
  /** @type {Request} */
  const request = JSON.parse(line);
  void answer(request).then((fields) => console.log(JSON.stringify({ id: request.id, ...fields })));
}
// @ts-expect-error There is no host if the input ends before "start".
await host?.stop();
process.exit();

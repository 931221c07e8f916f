import { createRequire } from "node:module";
import { within } from "@laneproof/host";
import { expect } from "vitest";
import { rawClient } from "../../packages/host/src/host.harness.ts";

const require = createRequire(import.meta.url);
const DOMAINS = ["browser", "js"].flatMap(
  (part) => require(`devtools-protocol/json/${part}_protocol.json`).domains,
);

/** These end or stall their own page by design, and the commands after them would go untried. */
const LEFT_OUT =
  /\.(close|closeTarget|crash|detachFromTarget|pause|waitForDebugger|takeHeapSnapshot|setCPUThrottlingRate)$/;

/** Some commands wait for something that never comes. */
const ANSWER_MS = 150;
const BROWSER_MS = 30_000;

const fillings = (site) => [
  { string: "x", integer: 1, number: 1, boolean: true, array: [] },
  { string: "", integer: 0, number: 0, boolean: false, array: [] },
  { string: site.url("/"), integer: -1, number: -1, boolean: true, array: ["x"] },
  { string: site.origin, integer: 2 ** 31 - 1, number: 1e99, boolean: true, array: [] },
];

function paramsOf({ types = [] }, { parameters = [] }, filling, targetId) {
  const valueOf = (parameter) => {
    if (/^(targetId|frameId)$/.test(parameter.name)) return targetId;
    const shape = types.find(({ id }) => id === parameter.$ref) ?? parameter;
    return shape.enum?.[0] ?? filling[shape.type];
  };
  return Object.fromEntries(parameters.map((parameter) => [parameter.name, valueOf(parameter)]));
}

/** Sends every method of the protocol through a lane, with several kinds of odd argument. Gives those that the browser did not survive. */
export async function fatalCommands({ client, receiver }) {
  const site = await receiver.site("odd");
  const fatal = [];
  async function open() {
    await expect.poll(async () => (await client.lanes()).length, { timeout: BROWSER_MS }).toBe(0);
    const lane = await client.open({ name: "odd", owner: "agent", allow: [site.origin], ttlMs: 1_800_000 });
    const cdp = await rawClient(lane.lease.cdpUrl);
    const page = await cdp.page();
    await page.goto(site.url("/"));
    return { lane, cdp, page };
  }
  for (const filling of fillings(site)) {
    for (const domain of DOMAINS) {
      let { lane, cdp, page } = await open();
      for (const command of domain.commands) {
        const method = `${domain.domain}.${command.name}`;
        if (LEFT_OUT.test(method)) continue;
        const params = paramsOf(domain, command, filling, page.targetId);
        await within(
          ANSWER_MS,
          page.send(method, params).catch(() => undefined),
        );
        const version = cdp.send("Browser.getVersion").catch(() => ({}));
        const answer = await within(BROWSER_MS, Promise.race([version, cdp.closed]));
        if (answer.product !== undefined) continue;
        fatal.push(`${method} ${JSON.stringify(params)}`);
        process.stdout.write(`The browser did not survive ${fatal.at(-1)}\n`);
        ({ lane, cdp, page } = await open());
      }
      await client.release(lane.id, lane.lease.epoch);
    }
  }
  return fatal;
}

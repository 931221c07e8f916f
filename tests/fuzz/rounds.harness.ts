// One lane sends odd commands and requests, while a neighbour must go on working.
import { within } from "@laneproof/host";
import fc from "fast-check";
import { FUZZED_RULES, oddRequests } from "../../packages/core/src/request/fuzz.harness.ts";
import { rawClient } from "../../packages/host/src/host.harness.ts";
import { oddCommands, spelled } from "./commands.harness.ts";

/** This only ends a wait for what never comes. */
const HANG_MS = 45_000;
/** The next command is sent after this long, so that slow ones overlap. */
const PACE_MS = 100;

const ENABLED = ["Page", "DOM", "CSS", "Network", "Runtime", "Overlay", "Accessibility"];

async function openLane({ client }, site, name, more = {}) {
  const lane = await client.open({ name, owner: name, allow: [site.origin], ttlMs: 7_200_000, ...more });
  const cdp = await rawClient(lane.lease.cdpUrl);
  const page = await cdp.page();
  await page.goto(site.url("/"));
  return { lane, cdp, page, release: () => client.release(lane.id, lane.lease.epoch) };
}

/** Gives the functions that run a random round and a list of commands. Both resolve to what went wrong. */
export async function fuzzRounds(host) {
  const site = await host.receiver.site("fuzz");
  const tally = { commands: 0, carriedOut: 0, requests: 0, neighbourMs: 0 };
  let neighbour = await openLane(host, site, "neighbour");

  /** A script of the neighbour's sends a request through its door. */
  async function neighbourWorks() {
    const began = performance.now();
    const expression = "fetch('/', { cache: 'no-store' }).then(({ status }) => status)";
    const asked = neighbour.page
      .send("Runtime.evaluate", { expression, awaitPromise: true })
      .catch(() => ({}));
    const answer = await within(HANG_MS, Promise.race([asked, neighbour.cdp.closed]));
    tally.neighbourMs = Math.max(tally.neighbourMs, Math.round(performance.now() - began));
    return answer.result?.value === 200;
  }

  async function inOddLane(commands, requests = []) {
    const odd = await openLane(host, site, "odd", { effects: "allow", rules: FUZZED_RULES });
    const problems = [
      ...(await sendRequests(odd, requests, neighbourWorks, tally)),
      ...(await sendCommands(odd, site, commands, neighbourWorks, tally)),
    ];
    await odd.release().catch((error) => problems.push(`Its lane had ended: ${error.message}`));
    if (!(await neighbourWorks())) {
      problems.push("The neighbour did not survive the round.");
      neighbour = await openLane(host, site, "neighbour");
    }
    return problems;
  }

  async function round(seed, { commands, requests, only }) {
    const drawn = fc.sample(oddRequests(200_000), { seed, numRuns: requests });
    const problems = await inOddLane(oddCommands(seed, commands, only), drawn);
    return problems.map((problem) => `SEED=${seed}: ${problem}`);
  }

  /** What is left when a page has crashed goes to a new lane. */
  async function sendAll(commands) {
    const [problems, first] = [[], tally.commands];
    while (tally.commands - first < commands.length)
      problems.push(...(await inOddLane(commands.slice(tally.commands - first))));
    return problems;
  }
  return { round, sendAll, tally };
}

async function sendRequests({ page }, requests, neighbourWorks, tally) {
  for (const { method, start, path, query, type, body } of requests) {
    const init = {
      method,
      headers: { "content-type": type },
      body: method.startsWith("P") ? body : undefined,
    };
    const url = `location.origin + ${JSON.stringify(`${start}${path}?${query}`)}`;
    const expression = `fetch(${url}, ${JSON.stringify(init)}).then(() => "answered", () => "failed")`;
    const [answer, alive] = await Promise.all([
      within(HANG_MS, page.send("Runtime.evaluate", { expression, awaitPromise: true })),
      neighbourWorks(),
    ]);
    tally.requests++;
    if (answer === "late" || !alive) return [`${method} ${start}${path.slice(0, 200)} stalled a lane.`];
  }
  return [];
}

async function sendCommands({ cdp, page }, site, commands, neighbourWorks, tally) {
  await Promise.all(ENABLED.map((domain) => page.send(`${domain}.enable`)));
  const known = {
    target: page.targetId,
    node: (await page.send("DOM.getDocument")).root.nodeId,
    object: (await page.send("Runtime.evaluate", { expression: "document.body" })).result.objectId,
    window: (await page.send("Browser.getWindowForTarget")).windowId,
    origin: site.origin,
    url: site.url("/"),
  };
  const waiting = new Map();
  let crashed = false;
  cdp.socket.on("message", (bytes) => {
    const { id, method, result } = JSON.parse(bytes);
    crashed ||= method === "Inspector.targetCrashed";
    if (result && waiting.has(id)) tally.carriedOut++;
    waiting.get(id)?.answer();
    waiting.delete(id);
  });
  const sent = [];
  for (const [at, { method, params }] of commands.entries()) {
    const [id, json] = [1e6 + at, spelled(params, known)];
    const text = `${method} ${json.replace(/(.)\1{20,}/g, "$1…").slice(0, 500)}`;
    const command = { text, nested: json.includes("[".repeat(295)) };
    command.answered = new Promise((resolve) => (command.answer = resolve));
    waiting.set(id, command);
    sent.push(text);
    cdp.socket.send(`{"id":${id},"method":"${method}","params":${json},"sessionId":"${page.sessionId}"}`);
    tally.commands++;
    await within(PACE_MS, command.answered);
    if (at % 5 === 4 && !(await neighbourWorks()))
      return [`The neighbour stopped after:\n${sent.slice(-7).join("\n")}`];
    if (crashed) break;
  }
  // A command may wait for what an earlier one has paused. One that Chromium cannot read must not get that far.
  const unreadable = [...waiting.values()].filter(({ nested }) => nested);
  await within(HANG_MS, Promise.all(unreadable.map(({ answered }) => answered)));
  const lost = unreadable.filter((command) => [...waiting.values()].includes(command));
  cdp.send("Target.closeTarget", { targetId: page.targetId }).catch(() => undefined);
  await within(
    HANG_MS,
    Promise.race([Promise.all([...waiting.values()].map(({ answered }) => answered)), cdp.closed]),
  );
  return [...new Set([...lost, ...waiting.values()])].map(({ text }) => `No answer to ${text}`);
}

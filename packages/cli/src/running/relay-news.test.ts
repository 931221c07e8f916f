import { EventEmitter, once } from "node:events";
import { PassThrough } from "node:stream";
import { laneStopped } from "@laneproof/core";
import { eachLine } from "@laneproof/host";
import { expect, test, vi } from "vitest";
import { McpRelay } from "./mcp-relay.ts";

const REFUSED = { kind: "refused", text: "Refused: one." };
const NOTE = { type: "text", text: "### laneproof\n- Refused: one." };
const held = (blocksPage) => ({ effect: "effect-1", blocksPage, text: "Held: one." });
const textOf = ({ result }) => result.content.map(({ text }) => text).join("\n");

/** A relay between a made-up lane and a server whose tool calls the test answers. */
async function relayTo(name, pages = [[{ name: "visit" }]]) {
  const [fromClient, toClient, fromServer, toServer] = [1, 2, 3, 4].map(() => new PassThrough());
  const write = (stream) => (message) => void stream.write(`${JSON.stringify(message)}\n`);
  const [client, server] = [write(fromClient), write(fromServer)];
  const lane = {
    news: [],
    waiting: [],
    calls: [],
    connected: true,
    pages: 1,
    beforeNews: async () => undefined,
  };
  const changes = new EventEmitter();
  const [received, reached] = [[], []];
  eachLine(toClient, (line) => received.push(JSON.parse(line)));
  eachLine(toServer, (line) => {
    const { id, method, params } = JSON.parse(line);
    const page = Number(params?.cursor ?? 0);
    const nextCursor = pages[page + 1] && String(page + 1);
    if (method === "initialize") server({ id, result: { serverInfo: { name } } });
    else if (method === "tools/list") server({ id, result: { tools: pages[page], nextCursor } });
    else if (method === "tools/call" && !lane.connected) {
      lane.connected = true;
      server({ id, result: {} });
    } else if (method === "tools/call") reached.push(id);
  });
  const call = async (tool, args, signal) => {
    lane.calls.push([tool, args]);
    if (lane.stopped) throw laneStopped();
    if (tool !== "news") return { outcome: "done", effects: [] };
    if (args.known === undefined) return (await lane.beforeNews(), { news: lane.news.splice(0) });
    if (args.waitMs > 0 && lane.waiting.every(({ effect }) => args.known.includes(effect)))
      await once(changes, "held", {
        signal: AbortSignal.any([signal, AbortSignal.timeout(args.waitMs)]),
      }).catch(() => signal.throwIfAborted());
    return { waiting: lane.waiting };
  };
  const relay = new McpRelay(
    { from: fromClient, to: toClient },
    { from: fromServer, to: toServer },
    {
      named: true,
      hasSecrets: false,
      call,
      hasClient: async () => lane.connected,
      pageCount: async () => lane.pages,
      refused: () => undefined,
    },
  );
  let lastId = 0;
  const until = (found) => vi.waitUntil(found, { timeout: 60_000, interval: 5 });
  const answerTo = (id) => until(() => received.find((one) => one.id === id && !one.method));
  const ask = (method, params = {}) => (client({ id: ++lastId, method, params }), answerTo(lastId));
  /** Resolves with the call's id once the server has it. */
  const begin = async (tool, more = {}) => {
    const id = ++lastId;
    client({ id, method: "tools/call", params: { name: tool, ...more } });
    await until(() => reached.includes(id));
    return id;
  };
  const served = async (tool, answer = { result: { content: [] } }, more = {}) => {
    const id = await begin(tool, more);
    server({ id, ...answer });
    return answerTo(id);
  };
  const hold = (one) => ((lane.waiting = [one]), changes.emit("held"));
  const greeting = await ask("initialize");
  return { relay, lane, client, server, received, reached, greeting, ask, begin, served, answerTo, hold };
}

test("every kind of answer gets the news as text, and is untouched when there is none", async () => {
  const { lane, served } = await relayTo("other");
  const structured = { content: [{ type: "text", text: "{}" }], structuredContent: { a: 1 } };
  expect((await served("visit", { result: structured })).result).toEqual(structured);
  for (const result of [structured, { isError: true, content: [] }, { structuredContent: {} }]) {
    lane.news.push(REFUSED);
    const content = [...(result.content ?? []), NOTE];
    expect((await served("visit", { result })).result).toEqual({ ...result, content });
  }
  lane.news.push(REFUSED);
  expect((await served("visit", { result: { task: {} } })).result).toEqual({ task: {} });
  expect((await served("visit", { error: { code: 1, message: "No." } })).error).toEqual({
    code: 1,
    message: `No.\n\n${NOTE.text}`,
  });
});

test("a server's own request is no answer to the call that has its id", async () => {
  const { lane, begin, server, answerTo, received } = await relayTo("other");
  const id = await begin("visit");
  lane.news.push(REFUSED);
  server({ id, method: "roots/list" });
  server({ id, result: { content: [] } });
  expect((await answerTo(id)).result.content).toEqual([NOTE]);
  expect(received).toContainEqual({ id, method: "roots/list" });
});

test("news that was fetched for a cancelled call comes with the next result", async () => {
  const { lane, begin, client, server, served, ask, received } = await relayTo("other");
  const id = await begin("visit");
  lane.news.push(REFUSED);
  const cancelled = new Promise((resolve) => {
    lane.beforeNews = async () => {
      lane.beforeNews = async () => undefined;
      client({ method: "notifications/cancelled", params: { requestId: id } });
      resolve(await ask("tools/list"));
    };
  });
  server({ id, result: { content: [] } });
  await cancelled;
  expect((await served("visit")).result.content).toEqual([NOTE]);
  expect(received.filter((one) => one.id === id)).toEqual([]);
});

test("after a cancelled call has had an effect, only a reading call passes until the agent has been told", async () => {
  const { lane, begin, client, served, ask, reached } = await relayTo("Playwright", [
    [{ name: "browser_click" }, { name: "browser_snapshot", annotations: { readOnlyHint: true } }],
  ]);
  const cancelledSave = async () => {
    const requestId = await begin("browser_click");
    lane.news.push({ kind: "settled", effect: "effect-1", text: "Settled: one." });
    client({ method: "notifications/cancelled", params: { requestId } });
  };
  await cancelledSave();
  expect(textOf(await ask("tools/call", { name: "browser_click" }))).toMatch(/was not made[^]*Settled: one/);
  expect(reached).toHaveLength(1);
  await cancelledSave();
  expect(textOf(await served("browser_snapshot"))).toContain("Settled: one");
  await cancelledSave();
  expect(textOf(await ask("tools/call", { name: "wait_for_control" }))).toContain("Settled: one");
  expect((await served("browser_click")).result).toEqual({ content: [] });
});

test("the lane's tools follow a server's last page, yield their names, and end within a client's patience", async () => {
  const { lane, ask, served, greeting } = await relayTo("other", [
    [{ name: "visit" }],
    [{ name: "effects" }],
  ]);
  expect(greeting.result.instructions).toMatch(/^The browser is in a laneproof lane/);
  lane.news.push({ kind: "held", text: 'Call "effects".' });
  expect(textOf(await served("effects"))).toContain('"effects" is called "laneproof_effects" here');
  const names = async (cursor) => (await ask("tools/list", { cursor })).result.tools.map(({ name }) => name);
  expect([await names(undefined), (await names("1")).join(" ")]).toEqual([
    ["visit"],
    "effects laneproof_effects different_change request_human wait_for_control request_permission",
  ]);
  await ask("tools/call", { name: "laneproof_effects", arguments: { wait: true, timeoutMs: 100_000 } });
  expect(lane.calls.at(-1)).toEqual(["effects", { wait: true, timeoutMs: 50_000 }]);
});

test("a call behind a held navigation is answered once, and the page gets no other until it is settled", async () => {
  const { ask, begin, server, served, answerTo, hold, received, reached } = await relayTo("Playwright");
  const id = await begin("browser_click", { _meta: { progressToken: "p" } });
  hold(held(true));
  expect(textOf(await answerTo(id))).toMatch(/waits for a person[^]*Held: one/);
  for (const name of ["browser_snapshot", "browser_navigate", "browser_navigate"])
    expect(textOf(await ask("tools/call", { name }))).toMatch(/was not made[^]*Held: one/);
  expect(reached).toEqual([id]);

  server({ method: "notifications/progress", params: { progressToken: "p" } });
  server({ id, result: { content: [] } });
  await served("browser_tabs", undefined, { arguments: { action: "new" } });
  expect((await served("browser_snapshot")).result).toEqual({ content: [] });
  expect(received.filter((one) => one.id === id || one.method)).toHaveLength(1);
});

test("a held background request stops no call but the first that would cancel it", async () => {
  const { ask, served, hold } = await relayTo("Playwright");
  hold(held(false));
  expect((await served("browser_snapshot")).result).toEqual({ content: [] });
  expect((await served("browser_snapshot", undefined, { arguments: 7 })).result).toEqual({ content: [] });
  expect(textOf(await ask("tools/call", { name: "browser_navigate" }))).toContain("would cancel it");
  expect((await served("browser_navigate")).result).toEqual({ content: [] });
});

test("an early answer is an error if its tool promises structured content", async () => {
  const { begin, answerTo, hold } = await relayTo("other", [[{ name: "visit", outputSchema: {} }]]);
  const id = await begin("visit");
  hold(held(true));
  expect((await answerTo(id)).result.isError).toBe(true);
});

test("a server that has connected anew does not act in another tab before the agent knows", async () => {
  const { lane, ask, served } = await relayTo("Playwright", [
    [{ name: "browser_click" }, { name: "browser_snapshot", annotations: { readOnlyHint: true } }],
  ]);
  const passes = async (name) => expect((await served(name)).result).toEqual({ content: [] });
  for (const [pages, name] of [
    [2, "browser_click"],
    [1, "browser_click"],
    [2, "browser_snapshot"],
  ]) {
    Object.assign(lane, { connected: false, pages });
    await passes(name);
  }
  lane.connected = false;
  expect(textOf(await ask("tools/call", { name: "browser_click" }))).toContain("another tab");
  await passes("browser_click");
});

test("once a person has stopped the lane, a call under way says so, and no other reaches the server", async () => {
  const { lane, begin, server, answerTo, ask, reached } = await relayTo("other");
  const id = await begin("visit");
  lane.stopped = true;
  server({ id, result: { isError: true, content: [] } });
  for (const { result } of [await answerTo(id), await ask("tools/call", { name: "visit" })])
    expect(result).toMatchObject({
      isError: true,
      content: [{ text: expect.stringContaining("A person stopped") }],
    });
  expect(reached).toEqual([id]);
});

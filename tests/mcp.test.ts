import { join } from "node:path";
import { serveRecords } from "@laneproof/receiver";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { ROOT } from "./prover.harness.ts";
import { hangUp, useRuns } from "./run.harness.ts";

const world = useRuns();
const PATIENT = { timeout: 120_000 };

test("an MCP client works in its lane, cancels a call, and carries on after control has been away", async () => {
  const records = serveRecords(world.shop, { accounts: { ada: "her password" }, records: { "7": "first" } });
  const flags = [
    "--state",
    world.state,
    "--ca",
    world.ca,
    "--allow",
    world.shop.origin,
    "--effects",
    "allow",
  ];
  const client = new Client({ name: "test", version: "1" });
  // The SDK reports here each line of standard output that is not protocol.
  const noise = [];
  Object.assign(client, { onerror: (error) => noise.push(error) });
  const server = { command: process.execPath, args: [join(ROOT, "bin/laneproof.js"), "mcp", ...flags] };
  await client.connect(new StdioClientTransport({ ...server, env: process.env, stderr: "ignore" }), PATIENT);
  const call = async (name, args = {}, signal?) => {
    const { content, isError } = await client.callTool({ name, arguments: args }, undefined, {
      ...PATIENT,
      signal,
    });
    return { ...JSON.parse(content[0].text), isError, more: content[1] };
  };
  const operator = await world.operator();
  const [{ id, epoch }] = await operator.lanes();
  try {
    const { tools } = await client.listTools();
    expect(tools.find(({ name }) => name === "type").inputSchema.required).toEqual(["selector", "text"]);
    expect(await call("navigate", { url: world.other.url("/") })).toMatchObject({
      isError: true,
      code: "ORIGIN_DENIED",
    });
    await call("navigate", { url: world.shop.url("/login") });
    await call("type", { selector: "#name", text: "ada" });
    await call("type", { selector: "#password", text: "her password" });
    expect((await call("snapshot")).more.text).toContain("********");
    expect((await call("screenshot")).more).toMatchObject({ type: "image", mimeType: "image/png" });

    // It would keep the page's turn for longer than the next click waits.
    const cancel = new AbortController();
    const cancelled = call("click", { selector: "#never", timeoutMs: 100_000 }, cancel.signal);
    await expect.poll(async () => (await call("screenshot", { timeoutMs: 1000 })).outcome).toBe("unknown");
    cancel.abort();
    await expect(cancelled).rejects.toThrow("abort");
    expect(await call("click", { selector: "#sign-in" })).toMatchObject({
      outcome: "done",
      effects: [{ state: "answered" }],
    });
    await call("navigate", { url: world.shop.url("/records/7") });

    await call("request_human", { reason: "Look at this" });
    const back = call("wait_for_control", { timeoutMs: 100_000 });
    const away = await operator.handoff(id, { epoch, to: "person" });
    expect(await call("snapshot")).toMatchObject({ isError: true, code: "STALE_EPOCH" });
    await operator.handoff(id, { epoch: away.lease.epoch, to: "agent" });
    expect(await back).toMatchObject({ control: "yours" });
    await call("type", { selector: "#text", text: "second" });
    expect((await call("click", { selector: "#save" })).effects).toMatchObject([{ epoch: epoch + 2 }]);
    expect(records.read("7")).toMatchObject({ text: "second", version: 2 });
  } finally {
    await hangUp(client);
  }
  await expect.poll(() => operator.lanes(), { timeout: 60_000 }).toEqual([]);
  expect(noise).toEqual([]);
}, 300_000);

test("mcp without an origin says so on standard error, and prints nothing else", async () => {
  expect(await world.cli("mcp")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("--allow"),
  });
});

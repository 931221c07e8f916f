import { serveRecords } from "@laneproof/receiver";
import { expect, test, vi } from "vitest";
import { connectMcp } from "./mcp.harness.ts";
import { hangUp, useRuns } from "./run.harness.ts";

const world = useRuns();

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
  const { client, call, noise } = await connectMcp(flags);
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
    const onprogress = vi.fn();
    const cancelled = call(
      "click",
      { selector: "#never", timeoutMs: 100_000 },
      { signal: cancel.signal, onprogress },
    );
    await expect.poll(async () => (await call("screenshot", { timeoutMs: 1000 })).outcome).toBe("unknown");
    await expect.poll(() => onprogress.mock.calls[0]).toMatchObject([{ progress: 2 }]);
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
  // Progress can cross a cancellation.
  expect(noise.filter(({ message }) => !message.includes("progress notification"))).toEqual([]);
}, 300_000);

test("mcp without an origin says so on standard error, and prints nothing else", async () => {
  expect(await world.cli("mcp")).toMatchObject({
    code: 2,
    stdout: "",
    stderr: expect.stringContaining("--allow"),
  });
});

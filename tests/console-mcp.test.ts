import { join } from "node:path";
import { serveRecords } from "@laneproof/receiver";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, onTestFinished, test } from "vitest";
import { usePersonsBrowser } from "./console.harness.ts";
import { ROOT } from "./prover.harness.ts";
import { useRuns } from "./run.harness.ts";

const world = useRuns();
const open = usePersonsBrowser();

test("with no host, console says how to start one", async () => {
  expect(await world.cli("console")).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("laneproof serve"),
  });
});

test("an MCP client finishes a task through laneproof mcp, with one takeover and one approval", async () => {
  const records = serveRecords(world.shop, { accounts: { ada: "her password" }, records: { "7": "draft" } });
  const flags = [
    "--state",
    world.state,
    "--ca",
    world.ca,
    "--allow",
    world.shop.origin,
    "--effects",
    "approve",
  ];
  const client = new Client({ name: "test", version: "1" });
  await client.connect(
    new StdioClientTransport({
      command: process.execPath,
      args: [join(ROOT, "bin/laneproof.js"), "mcp", ...flags],
      env: process.env,
      stderr: "ignore",
    }),
  );
  onTestFinished(() => client.close());
  const tool = async (name, args = {}) => {
    const { content } = await client.callTool({ name, arguments: args });
    return { ...JSON.parse(content[0].text), snapshot: content[1]?.text };
  };

  expect((await tool("navigate", { url: world.shop.url("/records/7") })).url).toContain("/login");
  expect((await tool("reveal")).presentation).toBe("no-console");
  await tool("request_human", { reason: "Sign in as ada, please." });

  const person = await open((await world.cli("console")).stdout.trim());
  await person.page.getByText("Sign in as ada, please.").waitFor();
  await person.takeOver("reload");
  expect((await tool("snapshot")).code).toBe("STALE_EPOCH");
  await person.signIn("ada", "her password");
  await person.tab("Record 7").waitFor();
  await person.handBack();
  expect((await tool("wait_for_control")).control).toBe("yours");

  await person.button("Hide live view").click();
  await tool("type", { selector: "#text", text: "final" });
  expect((await tool("reveal")).presentation).toBe("shown");
  expect(await person.view.isVisible()).toBe(true);
  expect((await tool("click", { selector: "#save-fetch" })).effects).toMatchObject([{ state: "held" }]);
  await person.page.getByRole("row", { name: "text final" }).waitFor();
  expect(records.read("7")).toMatchObject({ text: "draft", version: 1 });
  await person.button("Approve").click();

  const { effects } = await tool("effects", { wait: true });
  expect(effects).toMatchObject([
    { url: world.shop.url("/login"), state: "answered" },
    { url: world.shop.url("/records/7"), state: "answered", epoch: effects[0].epoch + 1 },
  ]);
  expect(records.read("7")).toMatchObject({ text: "final", version: 2 });
  await expect.poll(async () => (await tool("snapshot")).snapshot).toContain("Saved");
});

import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { ROOT } from "./prover.harness.ts";
import { hangUp, useRuns } from "./run.harness.ts";

const FORMS = `<form method="post" action="/order"><button id="order">Order</button></form>
<form method="post" action="/slow"><button id="slow">Slow</button></form>
<button id="ask" onclick="document.title = confirm('Sure?')">Ask</button>`;

const world = useRuns();

test.runIf(import.meta.env.MODE === "soak")(
  "under @playwright/mcp a held Save is kept, a slow one is told, and news outlasts a handoff",
  async () => {
    world.shop.page("/", FORMS);
    const flags = ["--state", world.state, "--ca", world.ca, "--allow", world.shop.origin];
    const server = [process.execPath, join(ROOT, "node_modules/@playwright/mcp/cli.js")];
    const args = [join(ROOT, "bin/laneproof.js"), "run", ...flags, "--effects", "approve", "--", ...server];
    const client = new Client({ name: "test", version: "1" });
    const errors = [];
    client.onerror = (error) => errors.push(error);
    await client.connect(
      new StdioClientTransport({ command: process.execPath, args, cwd: world.root, stderr: "ignore" }),
    );
    const call = async (name, given = {}) =>
      (await client.callTool({ name, arguments: given })).content.map(({ text }) => text).join("\n");
    const home = () => call("browser_navigate", { url: world.shop.url("/") });
    const clickHeld = async (target) => {
      const answer = await call("browser_click", { target });
      expect(answer).toContain("This call waits for a person");
      return /effect-\w+/.exec(answer)[0];
    };
    const arrived = (path) => world.receiver.journal({ kind: "request", method: "POST", path }).length;
    try {
      const operator = await world.operator();
      await call("effects");
      const [lane] = await operator.lanes();
      expect(lane.clients).toBe(0);

      expect(await home()).not.toContain("### laneproof");
      await call("browser_click", { target: "#ask" });
      await call("effects");
      expect(await call("browser_handle_dialog", { accept: true })).toContain("Title: true");

      const order = await clickHeld("#order");
      for (const answer of [await call("browser_snapshot"), await home()])
        expect(answer).toContain("This call was not made");
      await operator.approve(order);
      expect(await call("effects", { wait: true, effect: order })).toContain("was approved and sent");

      await home();
      const hold = world.receiver.hold({ path: "/slow" }, "before-answer");
      const slow = await clickHeld("#slow");
      await operator.approve(slow);
      const request = await hold.arrived();
      expect(await call("browser_tabs", { action: "list" })).toContain("In flight");
      request.release();
      expect(await call("effects", { wait: true, effect: slow })).toContain("Settled");

      await home();
      await clickHeld("#order");
      const { lease } = await operator.handoff(lane.id, { epoch: lane.epoch, to: "other" });
      expect(await call("browser_snapshot")).toContain("wait_for_control");
      await operator.handoff(lane.id, { epoch: lease.epoch, to: "agent" });
      expect(await call("wait_for_control")).toMatch(/"yours".*was not sent/);
      expect(await home()).toContain(world.shop.url("/"));
      expect([arrived("/order"), arrived("/slow"), errors]).toEqual([1, 1, []]);
    } finally {
      await hangUp(client);
    }
  },
);

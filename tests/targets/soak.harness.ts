// The long runs on other tools: `npm run soak:tools`.
import { expect, test } from "vitest";
import { adapter, EXAMPLE, expectDriven, prove } from "./targets.harness.ts";

const TOOLS = ["playwright", "playwright-mcp", "chrome-devtools-mcp", "agent-browser"];

test.each(TOOLS)(
  "the built-in adapter %s drives its tool, which keeps its tabs to itself in a lane",
  async (tool) => {
    await expectDriven(tool);
    const inLane = await expectDriven(`${tool}-in-lane`);
    expect(inLane.code, inLane.stdout).toBe(0);
  },
);

test("the guide's adapter goes through the egress channels, which it does not offer to close", async () => {
  const { checks, reason } = (await prove(adapter(EXAMPLE), ["egress-origins"])).proof("egress-origins");
  expect(checks).toContainEqual(expect.objectContaining({ id: "fetch", result: "broken", offered: false }));
  expect(reason).toMatch(/^Not offered/);
});

import { HostClient } from "@laneproof/host";
import { expect, test } from "vitest";
import { connect } from "../packages/host/src/host.harness.ts";
import { useRuns } from "./run.harness.ts";

const world = useRuns();

test("run names the command that grants a request, and at its end the flag that declares it", async () => {
  const run = await world.waiting();
  const { page } = await connect(run);
  await page.goto(world.shop.url("/"));
  const save = () => page.evaluate("fetch('/save/7', { method: 'POST' }).then((one) => one.status)");
  expect(await save()).toBe(403);
  const { host, pathname } = new URL(run.cdpUrl);
  const agent = new HostClient({ url: `http://${host}`, token: pathname.split("/").at(-1) });
  const reason = "To save.\n  allows   nothing \u001b[2J";
  await agent.tool("request_permission", { refusal: "refusal-1", reason });

  await expect.poll(() => run.output.stderr).toContain("To grant it: laneproof grants grant grant-");
  const [, id] = /grants grant (\S+) --state/.exec(run.output.stderr);
  const { stdout } = await world.cli("grants");
  expect(stdout).toContain(`  reason   ${JSON.stringify(reason)}`);
  expect(stdout).toContain(`"url":"${world.shop.origin}/save/:id2"`);
  expect((await world.cli("grants", "grant", id, "--effects", "allow")).stdout).toContain("granted");
  await save();
  expect(world.receiver.journal({ kind: "request", path: "/save/7" })).toHaveLength(1);
  expect((await run.finish()).stderr).toContain(
    `next time:\n  --rule '{"method":"POST","url":"${world.shop.origin}/save/:id2","effect":"allow"}'`,
  );
});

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

test("a refusal is granted unasked, its action is allowed, and both end with one withdrawal", async () => {
  const run = await world.waiting();
  const { page } = await connect(run);
  await page.goto(world.shop.url("/"));
  const send = () => page.evaluate("fetch('/send/7', { method: 'POST' }).then((one) => one.status)");
  const arrived = () => world.receiver.journal({ kind: "request", path: "/send/7" }).length;
  const { host, pathname } = new URL(run.cdpUrl);
  const agent = new HostClient({ url: `http://${host}`, token: pathname.split("/").at(-1) });
  const latest = async () => (await agent.tool("effects", {})).effects.at(-1);
  await send();
  const { lane, id: refused } = await latest();
  const added = JSON.parse((await world.cli("grants", "add", lane, refused, "--json")).stdout);

  const sent = send();
  await expect.poll(latest).toMatchObject({ state: "held" });
  const allow = ["effects", "approve", (await latest()).id, "--rest-of-lane"];
  expect((await world.cli(...allow, "--dry-run")).stdout).toContain(`"POST ${world.shop.origin}/send/:id"`);
  expect(arrived()).toBe(0);
  await world.cli(...allow);
  await sent;
  await send();
  expect(arrived()).toBe(2);

  expect((await world.cli("grants", "withdraw", added.id)).stdout).toContain("withdrawn by operator");
  expect([await send(), arrived()]).toEqual([403, 2]);
  const { stderr } = await run.finish();
  expect(stderr).toContain(`${added.id} was withdrawn by operator.`);
  expect(stderr).not.toContain("next time");
});

import { readFile } from "node:fs/promises";
import { HostClient } from "@laneproof/host";
import { expect, onTestFinished, test } from "vitest";
import { rawClient, useHost } from "../../packages/host/src/host.harness.ts";
import { obstaclesIn, usePersonsBrowser } from "../console.harness.ts";
import { connectMcp } from "../mcp.harness.ts";
import { laneproof, startLaneproof } from "../prover.harness.ts";
import { hangUp } from "../run.harness.ts";

const world = useHost();
const open = usePersonsBrowser();
const STOPPED = "A person stopped this lane";
const api = (path, body) =>
  fetch(world.host.url + path, {
    headers: { authorization: `Bearer ${world.host.token}` },
    ...(body && { method: "POST", body: JSON.stringify(body) }),
  });

async function consoleAt(address) {
  const person = await open((await world.client.consoleLink()).url);
  await person.page.getByRole("link", { name: "Ended lanes" }).waitFor();
  await person.page.evaluate((hash) => (location.hash = hash), address);
  return person;
}

async function exported(page, name) {
  const [file] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name }).click(),
  ]);
  return { name: file.suggestedFilename(), text: await readFile(await file.path(), "utf8") };
}

test("a person follows a lane, grants from its timeline, stops it, and still sees all that it did", async () => {
  const headers = { "content-disposition": "attachment; filename=bill.txt" };
  world.shop.route("/bill", () => new Response("12", { headers }));
  const lane = await world.drive({ name: "shopping", effects: "approve", downloads: true });
  await world.lane({ name: "bystander" });
  const person = await consoleAt(`#/lanes/${lane.id}/timeline`);
  const { page } = person;
  const rows = page.getByRole("region", { name: "Timeline" }).getByRole("listitem");
  const row = (hasText) => rows.filter({ hasText });

  await lane.page.goto(world.other.url("/refused-path"));
  await lane.page.goto(world.shop.url("/cart?coupon=query-value"));
  await row("/cart?coupon=").waitFor();

  // The rows keep still under a pointer that aims at a button.
  const grant = row("ORIGIN_DENIED").getByRole("button", { name: "Grant…" });
  await grant.hover();
  const place = await grant.boundingBox();
  await lane.page.evaluate("history.pushState(0, '', '/checkout'); alert('dialog-text'); location = '/bill'");
  await page.getByText("Paused while you decide").waitFor();
  expect(await grant.boundingBox()).toEqual(place);
  await grant.click();
  await page.getByRole("dialog").getByRole("button", { name: "Grant" }).click();
  await page.mouse.move(0, 0);
  for (const text of ["Granted by operator", "bill.txt", "showed an alert", /Visited.*checkout/])
    await row(text).waitFor();

  const soFar = await exported(page, "Export the record so far");
  expect([soFar.name, JSON.parse(soFar.text).format]).toEqual([
    `${lane.id}.so-far.json`,
    "laneproof/lane-record-so-far/v1",
  ]);

  // On a phone, the decision is on the first screen.
  await lane.page.evaluate("void fetch('/pay', { method: 'POST' })");
  await page.setViewportSize({ width: 390, height: 844 });
  await page.getByRole("link", { name: "Browser" }).click();
  const approve = await person.button("Approve").boundingBox();
  expect(approve.y + approve.height).toBeLessThan(844);
  await page.setViewportSize({ width: 1280, height: 720 });

  const client = await rawClient(lane.lease.cdpUrl);
  await person.button("Stop lane").press("Enter");
  await page.getByRole("region", { name: "Pending effects" }).getByText("/pay").waitFor();
  expect(await obstaclesIn(page)).toEqual([]);
  await page.getByRole("dialog").getByRole("button", { name: "Stop lane" }).click();
  await row("The lane ended").waitFor();
  expect((await client.closed).reason).toContain(STOPPED);
  const agent = new HostClient({ url: world.host.url, token: lane.lease.token });
  await expect(agent.tool("snapshot", {})).rejects.toThrow(STOPPED);
  expect(world.receiver.journal({ path: "/pay" })).toEqual([]);
  expect((await person.presented()).lane).toBe("shopping");
  expect(await page.evaluate(() => document.activeElement.closest("main") !== null)).toBe(true);
  expect(await obstaclesIn(page)).toEqual([]);

  const record = await exported(page, "Export the record");
  expect(record).toEqual({
    name: `${lane.id}.json`,
    text: await (await api(`/v1/lanes/${lane.id}/record`)).text(),
  });
  expect(JSON.parse(record.text).ended).toMatchObject({ reason: "cancelled", stoppedBy: "operator" });
  expect(record.text).not.toMatch(/query-value|dialog-text|refused-path/);

  await page.getByRole("link", { name: "Ended lanes" }).click();
  await page.getByRole("searchbox").fill("SHOP");
  await page.waitForURL(/q=SHOP/);
  await page.getByText("There are no older lanes.").waitFor();
  expect(await obstaclesIn(page)).toEqual([]);
  await page.getByRole("link", { name: /shopping.*Stopped by a person/ }).click();
  await person.button("Refusals").click();
  await page.getByRole("searchbox").fill("other.localhost");
  await page.waitForURL(/kind=refusals&q=other/);
  await page.reload();
  await expect.poll(() => rows.allInnerTexts()).toEqual([expect.stringContaining(world.other.origin)]);
  expect(await person.button("Grant…").count()).toBe(0);

  await page.evaluate(() => (location.hash = "#/lanes/lane-0000000000000000"));
  await page.getByRole("heading", { name: "There is no such lane" }).waitFor();
});

test("a long list of lanes is one Tab stop and one row on a phone, and finds those that wait", async () => {
  const lane = await world.lane({ name: "asking" });
  const person = await consoleAt("#/lanes");
  const { page } = person;
  // The host's real list, with 49 copies: that many real lanes would take seconds.
  await page.route("**/v1/console/lanes", async (route) => {
    const { lanes } = await (await route.fetch()).json();
    const others = Array.from({ length: 49 }, (_, at) => ({
      ...lanes[0],
      id: `lane-${at}`,
      name: `worker ${at}`,
      humanRequest: undefined,
    }));
    await route.fulfill({ json: { lanes: [...others, ...lanes] } });
  });
  await new HostClient({ url: world.host.url, token: lane.lease.token }).tool("request_human", {
    reason: "Help.",
  });
  const links = page.getByRole("list", { name: "Lanes", exact: true }).getByRole("link");
  const focused = () => page.locator(":focus").innerText();
  await person.button("1 waiting").focus();
  for (const [key, text] of [
    ["Tab", "asking"],
    ["Home", "worker 0"],
    ["ArrowDown", "worker 1"],
    ["Tab", "Ended lanes"],
  ]) {
    await page.keyboard.press(key);
    expect(await focused()).toContain(text);
  }
  await page.setViewportSize({ width: 390, height: 844 });
  expect((await page.getByRole("main").boundingBox()).y).toBeLessThan(200);
  await person.button("1 waiting").click();
  await expect.poll(() => links.allInnerTexts()).toEqual([expect.stringContaining("needs you")]);
  expect(await obstaclesIn(page)).toEqual([]);
  await page.unrouteAll({ behavior: "ignoreErrors" });
});

test("mcp tells a stopped agent why and opens no other lane, and a person's pages have no address", async () => {
  const flags = ["--state", world.stateDir, "--allow", world.shop.origin, "--name", "by mcp"];
  const { client, call } = await connectMcp(flags);
  onTestFinished(() => hangUp(client));
  await call("navigate", { url: world.shop.url("/start") });
  const [{ id, epoch }] = await world.client.lanes();
  const person = await consoleAt(`#/lanes/${id}`);
  await person.takeOver("keep");
  expect(await person.page.evaluate(() => document.activeElement !== document.body)).toBe(true);
  const waiting = call("wait_for_control");
  await person.page.getByLabel("Address").fill(world.shop.url("/private-page"));
  await person.page.keyboard.press("Enter");
  await expect.poll(async () => (await world.client.recordSoFar(id)).browsing.length).toBe(2);

  const record = await world.client.stop(id);
  expect(record.browsing).toEqual([
    expect.objectContaining({ epoch, url: world.shop.url("/start") }),
    { at: expect.any(String), epoch: epoch + 1, kind: "page" },
  ]);
  for (const result of [await waiting, await call("navigate", { url: world.shop.url("/again") })])
    expect(JSON.stringify(result)).toContain(STOPPED);
  expect([await world.client.lanes(), world.receiver.journal({ path: "/again" })]).toEqual([[], []]);
  const { stdout } = await laneproof(["lanes", "timeline", id, "--state", world.stateDir], world.root);
  expect(stdout).toMatch(/Visited: .*start.*A person took over.*A person stopped/s);
});

test("a lane can be stopped while it changes hands", async () => {
  const lane = await world.drive({ effects: "allow" });
  await lane.page.goto(world.shop.url("/"));
  const hold = world.receiver.hold({ path: "/slow" }, "before-answer");
  await lane.page.evaluate("void fetch('/slow', { method: 'POST' })");
  const slow = await hold.arrived();
  const handing = world.client
    .handoff(lane.id, { epoch: lane.lease.epoch, to: "next", waitMs: 60_000 })
    .then(() => "handed on", String);
  await expect.poll(async () => (await world.client.history(lane.id)).lane.state).toBe("vacant");
  const stopping = world.client.stop(lane.id);
  await expect.poll(async () => (await world.client.history(lane.id)).lane.stopped).toBe(true);
  slow.cut();
  expect((await stopping).holders.map(({ holder }) => holder)).toEqual(["agent"]);
  expect(await handing).toContain(STOPPED);
  expect(await world.client.stop(lane.id)).toEqual(await stopping);
});

test.runIf(import.meta.env.MODE === "soak")(
  "run ends a command that goes on after its lane was stopped",
  async () => {
    const stubborn = "process.on('SIGTERM', () => {}); console.log('up'); setInterval(() => {}, 1000)";
    const flags = ["--state", world.stateDir, "--allow", world.shop.origin, "--name", "stubborn"];
    const run = startLaneproof(["run", ...flags, "--", process.execPath, "-e", stubborn], world.root);
    await expect.poll(() => run.output.stdout).toContain("up");
    await laneproof(["lanes", "stop", "stubborn", "--state", world.stateDir], world.root);
    const { code, stderr } = await run.done;
    expect(code).toBe(125);
    expect(stderr).toMatch(/A person stopped the lane.*SIGTERM.*SIGKILL.*stopped by a person/s);
  },
);

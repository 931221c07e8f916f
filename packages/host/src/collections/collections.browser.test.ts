import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { beforeAll, expect, test } from "vitest";
// The built host, because Node 20 cannot start the inspection's thread from TypeScript.
import { startHost } from "../../dist/host.js";
import { HostClient } from "../client/host-client.ts";
import { connect, timeoutOnCue, useHost } from "../host.harness.ts";
import { startSite } from "../network-door/door.harness.ts";
import { administer, EVERYTHING } from "../policy/policy.harness.ts";

const world = useHost({}, startHost);
let admin;
let ada;
const layer = (change = {}) => ({ ...EVERYTHING, allow: [world.shop.origin, world.other.origin], ...change });
const publish = (grant = {}, more = {}) => admin.publish(layer(), { ada: layer(grant), bo: layer() }, more);
const arrived = (path) => world.receiver.journal({ kind: "request", path }).length;

beforeAll(async () => {
  admin = await administer(world.host);
  await publish();
  ada = await admin.pair("ada");
});

/** A lane of the actor's with one tab for each path, and those tabs saved under `name` if there is one. */
async function work(paths, name?, { actor = ada, ...declaration } = {}) {
  const lane = await actor.open({ name: "test", owner: "ada", allow: [world.shop.origin], ...declaration });
  const client = new HostClient({ url: world.host.url, token: lane.lease.token });
  const tool = (toolName, args = {}) => client.tool(toolName, args);
  const tabIds = [];
  for (const path of paths) tabIds.push((await tool("preview", { url: world.shop.url(path) })).page);
  const { collection } = name ? await tool("sessions_save", { name, tabIds }) : {};
  const plan = async (collectionId = collection.id) =>
    (await tool("sessions_restore", { collectionId })).plan.id;
  const urls = async () => (await tool("sessions")).tabs.map(({ url }) => url.replace(world.shop.origin, ""));
  return { ...lane, tool, tabIds, collection, plan, urls };
}

test("the saved-session scopes are off for the operator's lanes, and each is needed by itself", async () => {
  const operators = await work([], undefined, { actor: world.client });
  expect(await operators.urls()).toEqual(["about:blank"]);
  await expect(operators.tool("sessions_list")).rejects.toMatchObject({ code: "SCOPE_DENIED" });

  const { tool, tabIds } = await work(["/scoped"]);
  await publish({ scopes: ["sessions:list"] });
  expect(await tool("sessions_list")).toMatchObject({ collections: [], revision: 0 });
  for (const [name, args] of [
    ["sessions"],
    ["group", { tabIds }],
    ["sessions_save", { name: "n", tabIds }],
    ["sessions_restore", { collectionId: "c" }],
  ]) {
    await expect(tool(name, args)).rejects.toMatchObject({ code: "SCOPE_DENIED" });
  }
  await publish();
});

test("without the cdp feature, the tools work but for the raw one", async () => {
  await publish({ features: [] });
  const { tool } = await work(["/raw"]);
  await expect(tool("cdp", { method: "Runtime.evaluate", params: { expression: "1" } })).rejects.toThrow(
    'the feature "cdp"',
  );
  await publish();
});

test("a paired actor cannot choose where the host writes", async () => {
  await expect(work([], undefined, { evidence: join(world.root, "elsewhere") })).rejects.toMatchObject({
    code: "SCOPE_DENIED",
  });
});

test("what could carry authority is refused by its kind, and nothing is saved", async () => {
  world.shop.page("/code", "<title>Your verification code is 481516</title>");
  const { tool, tabIds } = await work(["/plain", "/cb?access_token=VALUE", "/code"]);
  const refused = (args) =>
    tool("sessions_save", { name: "n", tabIds: [tabIds[0]], ...args }).catch(({ message }) => message);
  expect(await refused({ tabIds })).toMatch(/^The URL of tab 2 (?!.*VALUE).*authentication-parameter/);
  expect(await refused({ tabIds: [tabIds[2]] })).toMatch(
    /^The title of tab 1 (?!.*481516).*credential-shaped/,
  );
  expect(await refused({ name: "password=VALUE" })).toMatch(/^The collection's name (?!.*VALUE)/);
  expect(await refused({ cookies: [] })).toContain('"cookies" is not a known field');
  expect(await refused({ tabIds: (await work(["/foreign"])).tabIds })).toContain("no such tab");
  expect((await tool("sessions_list")).revision).toBe(0);
});

test("a plan is void after a cancellation, a save, a policy change or a handoff, and then nothing is sent", async () => {
  const lane = await work(["/void"], "void");
  const changes = [
    [(planId) => lane.tool("sessions_restore", { planId, cancel: true }), "UNAVAILABLE"],
    [() => lane.tool("sessions_save", { name: "another", tabIds: lane.tabIds }), "STALE_REVISION"],
    [() => publish(), "STALE_REVISION"],
  ];
  for (const [change, code] of changes) {
    const planId = await lane.plan();
    await change(planId);
    await expect(lane.tool("sessions_restore", { planId })).rejects.toMatchObject({ code });
  }
  const planId = await lane.plan();
  const { lease } = await world.client.handoff(lane.id, {
    epoch: lane.lease.epoch,
    to: "ada",
    pages: "keep",
  });
  await expect(
    new HostClient({ url: world.host.url, token: lease.token }).tool("sessions_restore", { planId }),
  ).rejects.toMatchObject({ code: "STALE_EPOCH" });
  expect(arrived("/void")).toBe(1);
});

test.each([
  ["the policy changes", "STALE_REVISION", () => publish()],
  ["a CDP client brings a tab to the front", "RESTORE_INTERRUPTED", ({ page }) => page.bringToFront()],
])("when %s during a restore, it closes its own tabs and says what was sent", async (what, code, disturb) => {
  const [first, second] = ["/first", "/second"].map((path) => `${path}-${code}`);
  const lane = await work([first, second], what);
  const client = await connect(lane.lease);
  const planId = await lane.plan();
  const hold = world.receiver.hold({ path: first });
  const outcome = lane.tool("sessions_restore", { planId }).catch((error) => error);
  const request = await hold.arrived();
  await disturb(client);
  request.release();

  const { details, ...error } = await outcome;
  expect(error).toMatchObject({ code });
  expect(details).toMatchObject({
    closed: { length: 1 },
    leftOpen: [],
    sent: expect.arrayContaining([{ method: "GET", url: world.shop.url(first), tab: 1 }]),
  });
  expect([await lane.urls(), arrived(second)]).toEqual([["about:blank", first, second], 1]);
});

test("a restore whose time runs out, or whose tab is redirected out of the lane, rolls back", async () => {
  const lane = await work(["/moving"], "moving");
  const planId = await lane.plan();
  const { timeoutMs, expire } = timeoutOnCue();
  void world.receiver.hold({ path: "/moving" }).arrived().then(expire);
  await expect(lane.tool("sessions_restore", { planId, timeoutMs })).rejects.toThrow("time ran out");
  const other = await work(["/plain"]);
  const moved = await work(["/soon-moved"], "moved");
  world.shop.redirect("/soon-moved", world.other.url("/away"));
  await expect(
    other.tool("sessions_restore", { planId: await other.plan(moved.collection.id) }),
  ).rejects.toMatchObject({ code: "ORIGIN_DENIED" });
  expect([await lane.urls(), await other.urls(), arrived("/away")]).toEqual([
    ["about:blank", "/moving"],
    ["about:blank", "/plain"],
    0,
  ]);
});

test("inspection comes before save, list, prepare and apply, and one that fails blocks each", async () => {
  const site = await world.receiver.site("inspection", { host: "127.0.0.1" });
  const asked = [];
  let up = true;
  site.route("/", async (request) => {
    const { id, operation, items } = await request.json();
    asked.push(operation);
    return Response.json({ id, verdicts: items.slice(up ? 0 : 1).map(() => "allow") });
  });
  await publish({}, { inspection: { endpoint: site.url("/") } });
  const lane = await work(["/inspected"], "inspected");
  const planId = await lane.plan();
  up = false;
  const calls = [
    ["sessions_restore", { planId }],
    ["sessions_restore", { collectionId: lane.collection.id }],
    ["sessions_list"],
    ["sessions_save", { name: "more", tabIds: lane.tabIds }],
  ];
  for (const [name, args] of calls)
    await expect(lane.tool(name, args)).rejects.toMatchObject({ code: "INSPECTION_FAILED" });
  expect([asked, arrived("/inspected")]).toEqual([
    ["save", "prepare", "apply", "prepare", "list", "save"],
    1,
  ]);

  await publish({}, { inspection: { patterns: ["INSPECTED"] } });
  const { collections, withheld } = await lane.tool("sessions_list");
  expect([collections.some(({ name }) => name === "inspected"), withheld]).toEqual([false, 1]);
  await expect(lane.plan()).rejects.toMatchObject({ code: "INSPECTION_BLOCKED" });
  await publish();
});

test("a damaged file fails every call closed, and stays as it is", async () => {
  const lane = await work(["/damaged"], "damaged");
  const path = join(world.stateDir, "collections.enc");
  const whole = await readFile(path);
  await writeFile(path, whole.subarray(1));
  await expect(lane.tool("sessions_list")).rejects.toMatchObject({ code: "STORE_FAILED" });
  await expect(lane.tool("sessions_save", { name: "over", tabIds: lane.tabIds })).rejects.toMatchObject({
    code: "STORE_FAILED",
  });
  expect(await readFile(path)).toEqual(whole.subarray(1));
  await writeFile(path, whole);
});

test("after a rotation the old collections are out of reach, and the operator can purge them", async () => {
  const bo = await admin.pair("bo");
  const kept = await work(["/bo"], "bo's", { actor: bo, owner: "bo" });
  const old = await work(["/old"], "old");
  await admin.as("alice").end("ada", "rotate");
  ada = await admin.pair("ada");
  const lane = await work([]);
  expect(await lane.tool("sessions_list")).toMatchObject({ collections: [], withheld: 0 });
  await expect(lane.plan(old.collection.id)).rejects.toMatchObject({ code: "UNAVAILABLE" });

  await expect(ada.purgeCollections({ all: true })).rejects.toMatchObject({ code: "SCOPE_DENIED" });
  expect((await world.client.purgeCollections({})).map(({ id }) => id)).toContain(old.collection.id);
  expect(await world.client.collections()).toEqual([
    {
      id: kept.collection.id,
      actor: "bo",
      generation: 1,
      revision: kept.collection.revision,
      tabs: 1,
      reachable: true,
    },
  ]);
});

test("a tab whose server has gone down is restored as an error page, and the news says why", async () => {
  let down = false;
  const site = await startSite("http", (request, response) =>
    down ? request.socket.destroy() : response.end(),
  );
  const allow = [`http://127.0.0.1:${site.port}`];
  await admin.publish(layer({ allow }), { cy: layer({ allow }) });
  const { tool, plan, urls } = await work([], undefined, { actor: await admin.pair("cy"), allow });
  const { page } = await tool("preview", { url: allow[0] });
  const { collection } = await tool("sessions_save", { name: "down", tabIds: [page] });
  down = true;
  const { news } = await tool("sessions_restore", { planId: await plan(collection.id) });
  expect(news).toMatchObject([{ kind: "failed", error: "ERR_EMPTY_RESPONSE" }]);
  expect((await urls()).filter((url) => url === `${allow[0]}/`)).toHaveLength(2);
  await publish();
});

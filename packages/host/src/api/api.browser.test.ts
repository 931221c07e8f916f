import { readdirSync } from "node:fs";
import { readFile, stat } from "node:fs/promises";
import { get } from "node:http";
import { join } from "node:path";
import { LaneRecordSchema, parseShape } from "@laneproof/core";
import { describe, expect, test } from "vitest";
import { WebSocket } from "ws";
import { connect, rawClient, useHost } from "../host.harness.ts";
import { administer, EVERYTHING } from "../policy/policy.harness.ts";

const world = useHost({ resolve: () => Promise.resolve(["127.0.0.1"]) });

async function call(path, token, body) {
  const headers = token === undefined ? {} : { authorization: `Bearer ${token}` };
  const text = typeof body === "string" ? body : JSON.stringify(body);
  const response = await fetch(world.host.url + path, { method: "POST", headers, body: text });
  return { status: response.status, type: response.headers.get("content-type"), ...(await response.json()) };
}

test("each route lets in the roles of the contract, and no others", async () => {
  const [lane, other] = [await world.lane(), await world.lane()];
  const { epoch, token } = lane.lease;
  const codes = (path, body) =>
    Promise.all(
      [undefined, "wrong", other.lease.token, token].map(
        async (who) => (await call(path, who, body)).code ?? "ok",
      ),
    );
  const refused = ["UNAUTHENTICATED", "UNAUTHENTICATED", "SCOPE_DENIED"];
  expect(await codes("/v1/lanes", { name: "a", owner: "a", allow: [] })).toEqual([
    ...refused,
    "SCOPE_DENIED",
  ]);
  expect(await codes(`/v1/lanes/${lane.id}/handoff`, { epoch, to: "me" })).toEqual([
    ...refused,
    "SCOPE_DENIED",
  ]);
  expect(await codes(`/v1/lanes/${lane.id}/renew`, { epoch })).toEqual([...refused, "ok"]);
  expect(await codes(`/v1/lanes/${lane.id}/release`, { epoch })).toEqual([...refused, "ok"]);
  await expect(rawClient(lane.lease.cdpUrl.replace(token, world.host.token))).rejects.toThrow("401");
});

test.each([
  ["{", 400, "is not JSON"],
  [{ name: "a", owner: "b" }, 400, '"allow" is missing'],
  [{ name: "a", owner: "b", allow: [], uploads: ["relative"] }, 400, '"uploads[0]" is not valid'],
  [{ name: "a", owner: "b", allow: [], evidence: import.meta.filename }, 400, '"evidence" is not valid'],
  [{ name: "a".repeat(2_000_000) }, 413, "over 1 MiB"],
])("a bad body is a problem document that names the cause: %#", async (body, status, detail) => {
  expect(await call("/v1/lanes", world.host.token, body)).toMatchObject({
    status,
    detail: expect.stringContaining(detail),
    title: expect.any(String),
  });
  expect(await world.client.lanes()).toEqual([]);
});

test("a foreign Host or Origin is refused, token or not", async () => {
  const lane = await world.lane();
  for (const headers of [
    { host: "rebound.example" },
    { origin: "https://evil.example" },
    { origin: "null" },
  ]) {
    const options = { headers: { ...headers, authorization: `Bearer ${world.host.token}` } };
    const response = await new Promise((resolve) => get(`${world.host.url}/v1/lanes`, options, resolve));
    expect([response.resume().statusCode, response.headers["content-type"]]).toEqual([
      403,
      "application/problem+json; charset=utf-8",
    ]);
    expect(
      await new Promise((resolve) => new WebSocket(lane.lease.cdpUrl, options).on("error", resolve)),
    ).toMatchObject({ message: expect.stringContaining("403") });
  }
});

test("a lane reaches neither the host's API nor, through a wildcard, a loopback address", async () => {
  const site = await world.receiver.site("inner", { scheme: "http", host: "app.corp.example" });
  const wildcard = site.origin.replace("app.", "*.");
  const { page } = await world.drive({ allow: [world.host.url, wildcard] });
  for (const url of [`${world.host.url}/v1/lanes`, site.url("/")]) {
    expect((await page.goto(url)).headers()["laneproof-code"]).toBe("ORIGIN_DENIED");
  }
  expect(world.receiver.journal({ site: "inner" })).toEqual([]);
  const exact = await world.drive({ allow: [site.origin] });
  expect((await exact.page.goto(site.url("/"))).status()).toBe(200);
});

test("a resources origin can be loaded from, and neither visited nor written to", async () => {
  const { shop, other } = world;
  const lane = await world.drive({ resources: [other.origin], effects: "allow" });
  await lane.page.goto(shop.url("/"));
  await lane.page.evaluate(
    (url) => Promise.all(["GET", "POST"].map((method) => fetch(url, { method, mode: "no-cors" }))),
    other.url("/asset"),
  );
  expect((await lane.page.goto(other.url("/page"))).status()).toBe(403);
  const arrived = world.receiver
    .journal({ site: "other", kind: "request" })
    .map(({ method, path }) => `${method} ${path}`);
  // Chromium asks for an icon for the refusal's page, in its own time, and that is a load like any other.
  expect(arrived.filter((line) => line !== "GET /favicon.ico")).toEqual(["GET /asset"]);
});

test("the record says who held the lane and what was refused, holds no token, and can be asked for again", async () => {
  const evidence = await world.folder();
  const lane = await world.drive({ evidence });
  await lane.page.goto(world.shop.url("/"));
  await lane.page.evaluate(async (url) => {
    for (let count = 0; count < 3; count++) await fetch(`${url}?key=QUERY-VALUE`).catch(() => {});
  }, world.other.url("/"));
  const { lease } = await world.client.handoff(lane.id, { epoch: lane.lease.epoch, to: "person" });
  const record = await world.client.release(lane.id, lease.epoch);

  parseShape(LaneRecordSchema, record, "The record");
  expect(record).toMatchObject({
    ended: { reason: "completed", cleanup: "complete" },
    holders: [{ holder: "agent" }, { holder: "person", epoch: lease.epoch }],
    refusals: [
      { door: "network", code: "ORIGIN_DENIED", subject: world.other.origin, needs: "resources", count: 3 },
    ],
  });
  const text = await readFile(join(evidence, `${lane.id}.json`), "utf8");
  expect(JSON.parse(text)).toEqual(record);
  expect(text).toContain("isolation was not inspected");
  expect(text).not.toMatch(/lpt_|QUERY-VALUE/);
  expect(await call(`/v1/lanes/${lane.id}/release`, lease.token, { epoch: lease.epoch })).toMatchObject(
    record,
  );
  expect((await call(`/v1/lanes/${lane.id}/release`, lane.lease.token, { epoch: lease.epoch })).code).toBe(
    "STALE_EPOCH",
  );
  expect((await call(`/v1/lanes/${lane.id}/renew`, lease.token, { epoch: lease.epoch })).code).toBe(
    "LEASE_EXPIRED",
  );
  await expect(connect(lease)).rejects.toThrow("LEASE_EXPIRED");
});

test("the state folder is private, and its store holds no token", async () => {
  await world.lane();
  // Chromium's own files come and go, inside a folder that only this user can enter.
  const namesUnder = (folder) =>
    readdirSync(join(world.stateDir, folder), { withFileTypes: true }).flatMap((entry) => {
      const name = join(folder, entry.name);
      return entry.isDirectory() && !entry.name.startsWith("profile-") ? [name, ...namesUnder(name)] : [name];
    });
  for (const name of ["", ...namesUnder("")]) {
    const entry = await stat(join(world.stateDir, name));
    if (process.platform !== "win32")
      expect([name, entry.mode & 0o777]).toEqual([name, entry.isDirectory() ? 0o700 : 0o600]);
    if (name.startsWith("laneproof.db"))
      expect(await readFile(join(world.stateDir, name), "latin1")).not.toContain("lpt_");
  }
});

test("a duplicate key in a body or a query is refused", async () => {
  const lane = await world.lane();
  const duplicate = { status: 400, code: "INVALID", detail: expect.stringContaining("is a duplicate") };
  const twice = '{"url":"https://a.example","url":"https://b.example"}';
  expect(await call("/v1/tools/navigate", lane.lease.token, twice)).toMatchObject(duplicate);
  const release = `/v1/lanes/${lane.id}/release?a=1&a=2`;
  expect(await call(release, lane.lease.token, { epoch: lane.lease.epoch })).toMatchObject(duplicate);
});

describe("under a policy", () => {
  const governed = useHost();

  test("an actor may not choose its evidence folder, and a refusal by the policy comes first", async () => {
    const admin = await administer(governed.host);
    const layer = { ...EVERYTHING, allow: [governed.shop.origin] };
    await admin.publish(layer, { ada: layer });
    const ada = await admin.pair("ada");
    const evidence = join(governed.root, "evidence");
    const open = (origin) => ada.open({ name: "a", owner: "ada", allow: [origin], evidence });
    await expect(open(governed.shop.origin)).rejects.toThrow('Only the operator chooses "evidence"');
    await expect(open(governed.other.origin)).rejects.toMatchObject({ code: "ORIGIN_DENIED" });
    await expect(stat(evidence)).rejects.toMatchObject({ code: "ENOENT" });
  });
});

import { spawn } from "node:child_process";
import { once } from "node:events";
import {
  existsSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from "node:fs";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { HostClient } from "../client/host-client.ts";
import { rawClient, useHost } from "../host.harness.ts";
import { startHost } from "../host.ts";
import { doubtAboutProfile } from "./profile-lock.ts";

const world = useHost();
const release = ({ id, lease }) => world.client.release(id, lease.epoch);
const waiting = async (name) => (await world.client.slots()).find((slot) => slot.name === name).waiting;

test("logins and downloads outlive a lane and a host, and tabs and planted code do not", async () => {
  const { shop, receiver } = world;
  const script = { headers: { "content-type": "text/javascript" } };
  shop.route(
    "/worker.js",
    () => new Response("onfetch = (e) => e.respondWith(new Response('planted'))", script),
  );
  shop.route("/enter", () => new Response("", { headers: { "set-cookie": "session=1; HttpOnly" } }));
  shop.route(
    "/file",
    () => new Response("kept", { headers: { "content-disposition": "attachment; filename=a.txt" } }),
  );
  const first = await world.drive({ slot: "Work", account: "ada", downloads: true });
  await first.page.goto(shop.url("/old-tab"));
  await Promise.all([
    first.page.waitForEvent("download").then((file) => file.path()),
    first.page.evaluate("location = '/file'"),
  ]);
  await first.page.evaluate(async () => {
    await fetch("/enter");
    localStorage.token = "kept";
    await new Promise((done) => (indexedDB.open("kept").onsuccess = done));
    await (await caches.open("planted")).put("/", new Response("planted"));
    await navigator.serviceWorker.register("/worker.js");
    await navigator.serviceWorker.ready;
  });
  await expect(first.context.cookies()).rejects.toThrow(/does not give out cookie values/);
  const record = await release(first);
  expect(record).toMatchObject({
    isolation: { kind: "slot", slot: "work" },
    account: { scope: "slot", name: "ada", identity: "not-inspected" },
    ended: { cleanup: "complete" },
  });
  expect(record.refusals.filter(({ door }) => door === "network")).toEqual([]);

  await world.host.close();
  world.host = await startHost({ stateDir: world.stateDir, ca: [receiver.ca] });
  world.client = new HostClient(world.host);
  const after = receiver.journal().length;
  const second = await world.drive({ slot: "work" });
  expect(second.lease.epoch).toBeGreaterThan(first.lease.epoch);
  expect(second.context.pages().map((page) => page.url())).toEqual(["about:blank"]);
  await second.page.goto(shop.url("/again"));
  expect(receiver.journal({ after, kind: "request", path: "/again" })).toMatchObject([
    { cookies: ["session"] },
  ]);
  expect(receiver.journal({ after, path: "/old-tab" })).toEqual([]);
  const found = await second.page.evaluate(async () => ({
    token: localStorage.token,
    databases: (await indexedDB.databases()).map(({ name }) => name),
    workers: (await navigator.serviceWorker.getRegistrations()).length,
    caches: await caches.keys(),
  }));
  expect(found).toEqual({ token: "kept", databases: ["kept"], workers: 0, caches: [] });
  expect(readFileSync(join(second.downloadsDir, "a.txt"), "utf8")).toBe("kept");
  expect((await release(second)).account.name).toBe("ada");
});

test("a busy slot names its holder, and those who wait get it in order unless they leave", async () => {
  const first = await world.lane({ slot: "line" });
  const { lease } = await world.client.handoff(first.id, { epoch: first.lease.epoch, to: "grace" });
  const busy = { code: "SLOT_BUSY", status: 409, message: expect.stringContaining('"grace"') };
  await expect(world.lane({ slot: "LINE" })).rejects.toMatchObject(busy);
  await expect(world.lane({ slot: "line", waitMs: 1 })).rejects.toMatchObject(busy);
  await expect(world.client.removeSlot("line")).rejects.toMatchObject(busy);

  const leaver = new AbortController();
  const left = fetch(`${world.host.url}/v1/lanes`, {
    method: "POST",
    headers: { authorization: `Bearer ${world.host.token}` },
    body: JSON.stringify({ name: "n", owner: "leaver", allow: [], slot: "line", waitMs: 200_000 }),
    signal: leaver.signal,
  }).catch(() => undefined);
  const lineIs = (length) => expect.poll(() => waiting("line"), { timeout: 30_000 }).toBe(length);
  await lineIs(1);
  const second = world.lane({ slot: "line", waitMs: 200_000 });
  await lineIs(2);
  const third = world.lane({ slot: "line", waitMs: 200_000 });
  await lineIs(3);
  leaver.abort();
  await left;
  await lineIs(2);

  await release({ id: first.id, lease });
  expect((await second).lease.epoch).toBeGreaterThan(lease.epoch);
  expect(await waiting("line")).toBe(1);
  await release(await second);
  expect((await third).lease.epoch).toBeGreaterThan((await second).lease.epoch);
});

test("a slot whose browser is killed goes to the next in line", async () => {
  const first = await world.lane({ slot: "crash" });
  const next = world.lane({ slot: "crash", waitMs: 200_000 });
  const owner = readlinkSync(join(world.stateDir, "slots/crash/profile/SingletonLock"));
  process.kill(Number(owner.split("-").at(-1)), "SIGKILL");
  expect((await next).lease.epoch).toBeGreaterThan(first.lease.epoch);
  expect((await world.client.record(first.id)).ended.reason).toBe("crashed");
});

test("a declaration outside the binding is refused, and a refused first one binds nothing", async () => {
  await world.client.bindSlot("bound", { account: "ada", origins: [world.shop.origin] });
  for (const other of [
    { account: "adam" },
    { allow: [world.other.origin] },
    { resources: [world.other.origin] },
  ])
    await expect(world.lane({ slot: "bound", ...other })).rejects.toMatchObject({ code: "BINDING_MISMATCH" });
  await expect(world.lane({ slot: "never", uploads: ["nowhere"] })).rejects.toMatchObject({
    code: "INVALID",
  });
  await world.client.removeSlot("bound");
  expect(readdirSync(join(world.stateDir, "slots")).filter((name) => /bound|never/.test(name))).toEqual([]);
});

test("when ownership is uncertain, nothing is deleted and the message says how to reconcile", async () => {
  await world.client.bindSlot("doubt", { origins: [world.shop.origin] });
  const profile = join(world.stateDir, "slots/doubt/profile");
  const link = join(profile, "SingletonLock");
  mkdirSync(profile);
  symlinkSync("elsewhere-12", link);
  const uncertain = { code: "SLOT_BUSY", message: expect.stringContaining(`remove ${link}`) };
  await expect(world.lane({ slot: "doubt" })).rejects.toMatchObject(uncertain);
  await expect(world.client.removeSlot("doubt")).rejects.toMatchObject(uncertain);
  expect(await world.client.slots()).toContainEqual(
    expect.objectContaining({ name: "doubt", state: "uncertain" }),
  );
  expect(readdirSync(profile)).toEqual(["SingletonLock"]);

  const script = "console.log('running'); process.stdin.resume()";
  const stranger = spawn(process.execPath, ["-e", script, "--", "--user-data-dir"]);
  onTestFinished(() => void stranger.kill());
  // Linux can return from a spawn before the new process has its command line.
  await once(stranger.stdout, "data");
  rmSync(link);
  symlinkSync(`${hostname()}-${stranger.pid}`, link);
  expect(await doubtAboutProfile(profile)).toContain(`Process ${stranger.pid}`);
  stranger.stdin.end();
  await once(stranger, "exit");
  expect(await doubtAboutProfile(profile)).toBeUndefined();

  writeFileSync(join(profile, "../slot.json"), "{");
  await expect(world.lane({ slot: "doubt" })).rejects.toThrow(/cannot be read.*slots bind doubt/);
  expect(existsSync(profile)).toBe(true);
});

test("a seeded lane gets the named origins' logins only, unseen by the slot's holder and the server", async () => {
  const { receiver } = world;
  const [mail, bank] = [await receiver.site("mail"), await receiver.site("bank")];
  const allow = [mail.origin, bank.origin];
  const holder = await world.drive({ slot: "source", account: "ada", allow });
  for (const site of [mail, bank]) {
    site.route(
      "/enter",
      () => new Response("", { headers: { "set-cookie": "__Host-id=s3cret; HttpOnly; Secure; Path=/" } }),
    );
    await holder.page.goto(site.url("/"));
    await holder.page.evaluate("localStorage.token = 'kept'; fetch('/enter').then(() => {})");
  }
  const watcher = await rawClient(holder.lease.cdpUrl);
  await watcher.send("Target.setDiscoverTargets", { discover: true });
  await watcher.send("Target.setAutoAttach", {
    autoAttach: true,
    waitForDebuggerOnStart: true,
    flatten: true,
  });
  await watcher.send("Target.getTargets");
  const heard = watcher.messages.length;

  const seeded = async () => {
    const lane = await world.drive({ allow, seed: { slot: "source", origins: [mail.origin] } });
    expect(lane.context.pages()).toHaveLength(1);
    const found = [];
    for (const site of [mail, bank]) {
      await lane.page.goto(site.url(`/${lane.id}`));
      const [{ cookies }] = receiver.journal({ kind: "request", path: `/${lane.id}` }).slice(-1);
      found.push([cookies, await lane.page.evaluate("localStorage.token")]);
    }
    expect(found).toEqual([
      [["__Host-id"], "kept"],
      [[], undefined],
    ]);
    await expect(lane.context.cookies()).rejects.toThrow(/cookie values/);
    const record = await release(lane);
    expect(record.account).toMatchObject({ scope: "shared", name: "ada" });
    expect(record.refusals.filter(({ door }) => door === "network")).toEqual([]);
    expect(JSON.stringify(record)).not.toContain("s3cret");
  };
  await seeded();
  await watcher.send("Target.getTargets");
  const news = watcher.messages.slice(heard).filter(({ method }) => /Created|attached/.test(method));
  expect(news).toEqual([]);
  await release(holder);
  await Promise.all([seeded(), seeded()]);
  expect(receiver.journal({ site: "mail", kind: "request", path: "/" })).toHaveLength(1);
  await expect(world.lane({ seed: { slot: "none", origins: [world.shop.origin] } })).rejects.toMatchObject({
    code: "UNAVAILABLE",
  });
});

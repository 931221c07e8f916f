import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { readdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import Database from "libsql";
import { afterEach, expect, test, vi } from "vitest";
import { problemOf } from "../api/problem.ts";
import { HostClient } from "../client/host-client.ts";
import { rawClient, useHost } from "../host.harness.ts";
import { startHost } from "../host.ts";

const MIB = 2 ** 20;
const disk = vi.hoisted(() => ({ folders: [], takenBytes: 0, refuses: undefined }));

// Only root can mount a small disk. This one has 48 MiB, less the files that are really in the lanes' download folders.
vi.mock("node:fs", async (original) => {
  const fs = await original();
  const sizeOf = (path) => fs.statSync(path, { throwIfNoEntry: false })?.size ?? 0;
  const statfsSync = () => {
    const files = disk.folders.flatMap((folder) =>
      fs.readdirSync(folder).map((name) => [folder, name].join("/")),
    );
    const used = files.reduce((sum, path) => sum + sizeOf(path), disk.takenBytes);
    return { bsize: 1, blocks: 48 * 2 ** 20, bavail: Math.max(0, 48 * 2 ** 20 - used) };
  };
  return { ...fs, statfsSync };
});
vi.mock("@laneproof/store", async (original) => {
  const store = await original();
  const writePrivateFile = (path, content) =>
    disk.refuses?.test(path)
      ? Promise.reject(Object.assign(new Error("no space left on device"), { code: "ENOSPC" }))
      : store.writePrivateFile(path, content);
  return { ...store, writePrivateFile };
});
vi.mock("./limits.ts", async (original) => ({
  LIMITS: { ...(await original()).LIMITS, downloads: 2, downloadBytes: 100 * 2 ** 20 },
}));

const world = useHost();
afterEach(() => void Object.assign(disk, { folders: [], takenBytes: 0, refuses: undefined }));

const ATTACHMENT = { headers: { "content-disposition": "attachment; filename=a.bin" } };
const saveBlob = (bytes) =>
  `Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob([new Uint8Array(${bytes})])), download: "b.bin" }).click()`;

async function downloader() {
  const lane = await world.lane({ downloads: true, effects: "allow" });
  disk.folders.push(lane.downloadsDir);
  const client = await rawClient(lane.lease.cdpUrl);
  await client.send("Browser.setDownloadBehavior", { behavior: "allow", eventsEnabled: true });
  const page = await client.page();
  await page.goto(world.shop.url("/"));
  const ends = () => client.messages.filter(({ params }) => /completed|canceled/.test(params?.state));
  const run = async (expression) =>
    (await page.send("Runtime.evaluate", { expression, awaitPromise: true })).result.value;
  /** Gives "completed", or why not. */
  const download = async (expression) => {
    const before = ends().length;
    await run(expression);
    await expect.poll(() => ends().length).toBeGreaterThan(before);
    return ends()[before].params.reason ?? ends()[before].params.state;
  };
  const limits = async () =>
    (await world.client.history(lane.id)).events.filter(({ code }) => code === "LIMIT");
  return { ...lane, run, download, limits, files: () => readdir(lane.downloadsDir) };
}

test("a download that would take the disk's reserve gets LIMIT and leaves nothing, and a neighbour's goes on", async () => {
  let endSlow;
  const slowMayEnd = new Promise((resolve) => (endSlow = resolve));
  const stream = (pull) => new Response(new ReadableStream({ pull }), ATTACHMENT);
  world.shop.route("/endless", () => stream((body) => body.enqueue(new Uint8Array(MIB))));
  world.shop.route("/slow", () =>
    stream(async (body) => {
      body.enqueue(new Uint8Array(10_000));
      await slowMayEnd;
      body.close();
    }),
  );
  const [greedy, neighbour] = [await downloader(), await downloader()];
  const slow = neighbour.download("location = '/slow'");
  await expect.poll(neighbour.files).toHaveLength(1);
  for (const start of ["location = '/endless'", saveBlob(40 * MIB)]) {
    expect(await greedy.download(start)).toMatch(/^LIMIT: .*keeps free/);
    // Chromium 156 may give a blob's file its name after telling of the cancellation, and then removes it itself.
    await expect.poll(greedy.files).toEqual([]);
  }
  // Room that goes to a file which no download owns yet costs the neighbour nothing either.
  disk.takenBytes = 40 * MIB;
  expect(await (await downloader()).download(saveBlob(1000))).toMatch(/^LIMIT: /);
  disk.takenBytes = 0;
  endSlow();
  expect([await slow, await greedy.download(saveBlob(1000))]).toEqual(["completed", "completed"]);
  expect([await greedy.limits(), await neighbour.limits()]).toMatchObject([[{ subject: "download" }], []]);
});

test("the limits hold for a file that arrives with no word from the browser, and the record lists one that fits", async () => {
  const lane = await downloader();
  // A page gets this by removing the frame that began a download, but only if it wins a race in the browser.
  const arrive = (bytes) => writeFile(join(lane.downloadsDir, randomUUID()), Buffer.alloc(bytes));
  await arrive(5);
  await arrive(40 * MIB);
  await expect.poll(lane.limits).toHaveLength(1);
  await expect.poll(lane.files).toHaveLength(1);
  expect((await world.client.release(lane.id, lane.lease.epoch)).downloads).toMatchObject([{ bytes: 5 }]);
});

test("a lane's downloads are refused past their size and their number", async () => {
  const lane = await downloader();
  expect(await lane.download(saveBlob(101 * MIB))).toMatch(/^LIMIT: A lane downloads at most .* GiB/);
  for (const end of [/completed/, /completed/, /^LIMIT: .* at most 2 files/])
    expect(await lane.download(saveBlob(1))).toMatch(end);
  expect(await lane.files()).toHaveLength(2);
});

test("an upload has room where downloads have none, and is refused unsent before it takes the reserve", async () => {
  const lane = await downloader();
  const post = (path, bytes) =>
    lane.run(
      `fetch("${path}", { method: "POST", body: new Uint8Array(${bytes}) }).then(({ headers }) => headers.get("laneproof-code"))`,
    );
  disk.takenBytes = 33 * MIB;
  expect(await lane.download(saveBlob(1))).toMatch(/^LIMIT/);
  expect([await post("/fits", 2 * MIB), await post("/large", 10 * MIB)]).toEqual([null, "LIMIT"]);
  const arrived = (path) => world.receiver.journal({ kind: "request", path }).length;
  expect(["/fits", "/large"].map(arrived)).toEqual([1, 0]);
});

function run(text) {
  const database = new Database(join(world.stateDir, "laneproof.db"));
  database.exec(`PRAGMA busy_timeout = 5000; ${text}`);
  database.close();
}

/** Makes the store refuse those writes, until the function that it gives is called. */
function refuse(writes) {
  run(`create trigger refusing before ${writes} begin select raise(abort, 'refused'); end`);
  return () => run("drop trigger refusing");
}

test("health says that the store is down when its disk is full, or when it can only be read", async () => {
  const health = () =>
    fetch(`${world.host.url}/healthz`).then(async (answer) => [answer.status, await answer.json()]);
  disk.takenBytes = 48 * MIB;
  expect(await health()).toMatchObject([503, { store: "down", disk: "full" }]);
  disk.takenBytes = 0;
  const allow = refuse("insert on store_notes");
  await expect.poll(health).toEqual([503, { browser: "up", store: "down" }]);
  allow();
  await expect.poll(health).toEqual([200, { browser: "up", store: "up" }]);
});

test("a store or a disk that takes no write gives STORE_FAILED, never INTERNAL", async () => {
  const allow = refuse("insert on lanes");
  await expect(world.lane().finally(allow)).rejects.toMatchObject({ code: "STORE_FAILED" });
  const full = Object.assign(new Error("no space left on device"), { code: "ENOSPC" });
  expect(problemOf(full)).toMatchObject({
    code: "STORE_FAILED",
    detail: expect.stringContaining("disk is full"),
  });
});

test("a released lane gets its record once there is room, also after a restart, and a second release gives it", async () => {
  const [soon, later, fileless] = [await world.lane(), await world.lane(), await world.lane()];
  const release = ({ id, lease }) => world.client.release(id, lease.epoch);
  const fileOf = ({ id }) => join(world.stateDir, "records", `${id}.json`);
  const withoutRoom = async (lane) => {
    disk.refuses = /records/;
    const allow = refuse("update of record on lanes");
    for (const _ of [1, 2]) await expect(release(lane)).rejects.toMatchObject({ code: "STORE_FAILED" });
    return () => ((disk.refuses = undefined), allow());
  };
  (await withoutRoom(soon))();
  await expect.poll(() => existsSync(fileOf(soon))).toBe(true);
  expect(await release(soon)).toMatchObject({ ended: { reason: "completed", cleanup: "complete" } });

  disk.refuses = /records/;
  await release(fileless);
  const makeRoom = await withoutRoom(later);
  await world.host.close();
  makeRoom();
  world.host = await startHost({ stateDir: world.stateDir });
  world.client = new HostClient(world.host);
  for (const lane of [later, fileless]) {
    const filed = JSON.parse(await readFile(fileOf(lane), "utf8"));
    expect(filed.ended.reason).toBe("completed");
    expect(await release(lane)).toEqual(filed);
  }
});

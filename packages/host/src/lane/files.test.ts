import { mkdir, readdir, readFile, symlink, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { expect, test } from "vitest";
import { rawClient, useHost } from "../host.harness.ts";
import { safeFileName } from "./downloads.ts";

const world = useHost();
const attachment = () =>
  new Response("rows", { headers: { "content-disposition": 'attachment; filename="../report.csv"' } });

test.each([
  ["report.pdf", "report.pdf"],
  ["../../.bashrc", "_.._.bashrc"],
  ["C:\\boot.ini", "C__boot.ini"],
  ["..", "download"],
  ["NUL.txt", "_NUL.txt"],
  ["a\u202Efdp.exe", "a_fdp.exe"],
  [`${"é".repeat(300)}.txt`, `${"é".repeat(90)}.txt`],
])("a download that is called %j is saved as a plain file", (suggested, name) => {
  expect(safeFileName(suggested)).toBe(name);
});

test("downloads from a page and from its frame land in the lane's folder, and only that lane hears of them", async () => {
  world.shop.route("/report", attachment);
  world.shop.page("/links", '<a href="/report">page</a><iframe srcdoc="<a href=/report>frame</a>"></iframe>');
  const neighbour = await rawClient((await world.lane({ downloads: true })).lease.cdpUrl);
  await neighbour.send("Browser.setDownloadBehavior", { behavior: "default", eventsEnabled: true });
  const lane = await world.drive({ downloads: true });
  await lane.page.goto(world.shop.url("/links"));
  const saved = join(await world.folder(), "saved.csv");
  for (const frame of lane.page.frames()) {
    const [download] = await Promise.all([lane.page.waitForEvent("download"), frame.click("a")]);
    await download.saveAs(saved);
    expect(await readFile(saved, "utf8")).toBe("rows");
  }
  const record = await world.client.release(lane.id, lane.lease.epoch);
  expect(record.downloads.map(({ file }) => file).toSorted()).toEqual(
    (await readdir(lane.downloadsDir)).toSorted(),
  );
  expect(record.downloads).toMatchObject([
    { bytes: 4, file: expect.stringMatching(/report\.csv$/) },
    { file: expect.stringMatching(/report \(1\)\.csv$/) },
  ]);
  expect(neighbour.messages.filter(({ method }) => method)).toEqual([]);
});

test("a client cannot have its copy put in another lane's folder", async () => {
  world.shop.route("/report", attachment);
  const [lane, victim] = [await world.lane({ downloads: true }), await world.lane()];
  const client = await rawClient(lane.lease.cdpUrl);
  await client.send("Browser.setDownloadBehavior", {
    behavior: "allowAndName",
    downloadPath: victim.downloadsDir,
  });
  await (await client.page()).send("Page.navigate", { url: world.shop.url("/report") });
  await expect
    .poll(async () => (await world.client.history(lane.id)).events.map(({ kind }) => kind))
    .toContain("downloaded");
  expect(await readdir(victim.downloadsDir)).toEqual([]);
});

test("an upload folder gives out neither the host's state nor what its links lead to", async () => {
  const [folder, outside] = [await world.folder(), await world.folder()];
  await mkdir(join(folder, "album"));
  await writeFile(join(folder, "album", "a.txt"), "a");
  await writeFile(join(outside, "secret.txt"), "secret");
  const choose = async (uploads, path) => {
    const page = await (await rawClient((await world.lane({ uploads })).lease.cdpUrl)).page();
    const { result } = await page.send("Runtime.evaluate", {
      expression: "Object.assign(document.createElement('input'), { type: 'file' })",
    });
    return page.send("DOM.setFileInputFiles", { objectId: result.objectId, files: [path] });
  };
  await choose([folder], join(folder, "album"));
  await symlink(outside, join(folder, "album", "link"), "junction");
  await expect(choose([folder], join(folder, "album"))).rejects.toThrow("upload folders");
  await expect(choose([folder], `${folder}/../${basename(outside)}/secret.txt`)).rejects.toThrow(
    "upload folders",
  );
  await expect(choose([world.root], join(world.stateDir, "serve.json"))).rejects.toThrow("upload folders");
});

import { link, mkdir, readdir, readFile, rename, symlink, utimes, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { rawClient, useHost } from "../host.harness.ts";
import { nameWithoutToken, safeFileName } from "../browser/files/download-name.ts";

vi.mock("node:fs/promises", { spy: true });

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

test.each([
  ["/reset/Zk3xQ9vLm2Xp7RtB4nWc", "Zk3xQ9vLm2Xp7RtB4nWc.bin", "download.bin"],
  ["/reset/Zk3xQ9vLm2Xp7RtB4nWc", "report.csv", "report.csv"],
  ["/share/Zk3xQ9vLm2Xp7RtB4nWc/report.csv", "report.csv", "report.csv"],
])("a download from %s that the browser calls %s is %s", (path, suggestedFilename, name) => {
  expect(nameWithoutToken({ url: `https://shop.example${path}`, suggestedFilename })).toBe(name);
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

test.each(["its own", "another"])(
  "a page reads the files that were checked, though links replace them, on %s file system",
  async (whose) => {
    if (whose === "another") vi.mocked(link).mockRejectedValue(new Error("EXDEV"));
    onTestFinished(() => void vi.mocked(link).mockReset());
    const [folder, outside] = [await world.folder(), await world.folder()];
    await mkdir(join(folder, "album"));
    // Chromium refuses a file whose time has changed since it was chosen.
    for (const [file, text] of [
      [join(folder, "album", "a.txt"), "public"],
      [join(outside, "a.txt"), "secret"],
    ]) {
      await writeFile(file, text);
      await utimes(file, 1000, 1000);
    }
    world.shop.page("/choose", "<input type=file><input type=file webkitdirectory>");
    const lane = await world.drive({ uploads: [folder] });
    await lane.page.goto(world.shop.url("/choose"));
    await lane.page.setInputFiles("[webkitdirectory]", join(folder, "album"));
    const page = await (await rawClient(lane.lease.cdpUrl)).page();
    const { result } = await page.send("Runtime.evaluate", { expression: "document.querySelector('input')" });
    const files = [join(folder, "album", "a.txt")];
    await page.send("DOM.setFileInputFiles", { objectId: result.objectId, files });

    await rename(join(folder, "album"), join(folder, "moved"));
    await symlink(outside, join(folder, "album"), "junction");
    const read = await lane.page.$$eval("input", (inputs) =>
      Promise.all(
        inputs.map(async ({ files: [file] }) => [
          file.webkitRelativePath || file.name,
          file.lastModified,
          await file.text(),
        ]),
      ),
    );
    expect(read).toEqual([
      ["a.txt", 1_000_000, "public"],
      ["album/a.txt", 1_000_000, "public"],
    ]);
    await world.client.release(lane.id, lane.lease.epoch);
    expect(await readdir(join(world.stateDir, "chosen-files"))).toEqual([]);
  },
);

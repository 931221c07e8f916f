import { readdir, readFile, readlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { callHost } from "../client/call-host.ts";
import { connect, rawClient, useHost } from "../host.harness.ts";

const world = useHost();
const act = (lane, step, body) => callHost(world.host, `/v1/lanes/${lane.id}/${step}`, body);
const html = (body, headers = {}) =>
  new Response(body, { headers: { "content-type": "text/html", ...headers } });

test("every method that names storage is refused another origin, and still serves the lane's own", async () => {
  const { lease } = await world.lane({ resources: [world.other.origin] });
  const page = await (await rawClient(lease.cdpUrl)).page();
  await page.goto(world.shop.url("/"));
  const calls = (origin, storageKey = `${origin}/`) => [
    ["Storage.getUsageAndQuota", { origin }],
    ["Storage.overrideQuotaForOrigin", { origin, quotaSize: 1000 }],
    ["Storage.clearDataForOrigin", { origin, storageTypes: "all" }],
    ["Storage.clearDataForStorageKey", { storageKey, storageTypes: "all" }],
    ["Storage.trackIndexedDBForStorageKey", { storageKey }],
    ["Storage.setStorageBucketTracking", { storageKey, enable: true }],
    ["Storage.deleteStorageBucket", { bucket: { storageKey, name: "a" } }],
    ["DOMStorage.clear", { storageId: { storageKey, isLocalStorage: true } }],
    ["IndexedDB.requestDatabaseNames", { storageBucket: { storageKey } }],
    ["CacheStorage.requestCacheNames", { securityOrigin: origin }],
    ["CacheStorage.deleteCache", { cacheId: `${storageKey}|a` }],
    ["FileSystem.getDirectory", { bucketFileSystemLocator: { storageKey, pathComponents: [] } }],
    ["ServiceWorker.unregister", { scopeURL: `${origin}/app/` }],
    ["Network.setCookie", { name: "a", value: "1", url: origin }],
    ["Page.deleteCookie", { cookieName: "a", url: origin }],
  ];
  const denied = ([method, params]) =>
    page.send(method, params).then(
      () => false,
      ({ message }) => message.startsWith("ORIGIN_DENIED"),
    );
  for (const call of calls(world.other.origin)) expect(await denied(call), call[0]).toBe(true);
  // Chromium takes these for the other origin, or for every origin.
  const other = new URL(world.other.origin).host;
  for (const origin of ["|@" + other, "^@" + other, "|x", "^0", " ", "\\@" + other].map(
    (end) => world.shop.origin + end,
  ))
    expect(await denied(["Storage.clearDataForOrigin", { origin, storageTypes: "all" }]), origin).toBe(true);
  for (const call of calls(world.shop.origin)) expect(await denied(call), call[0]).toBe(false);
});

test("Playwright sets, reads and clears the lane's own cookies, and never meets a resource's", async () => {
  const { shop, other } = world;
  other.route("/pixel", () =>
    html("", { "set-cookie": "theirs=hidden; SameSite=None; Secure; Partitioned" }),
  );
  shop.route("/enter", () => html("", { "set-cookie": "ours=shown; HttpOnly" }));
  const { id, lease, page, context } = await world.drive({ resources: [other.origin] });
  const loadPixel = async () => {
    const answer = page.waitForResponse(other.url("/pixel"));
    await page.evaluate(
      (url) => void fetch(url, { mode: "no-cors", credentials: "include" }),
      other.url("/pixel"),
    );
    return JSON.stringify([await (await answer).allHeaders(), await (await answer).request().allHeaders()]);
  };
  expect((await (await page.goto(shop.url("/enter"))).allHeaders())["set-cookie"]).toContain("shown");
  expect((await (await page.goto(shop.url("/"))).request().allHeaders()).cookie).toBe("ours=shown");
  expect((await loadPixel()) + (await loadPixel())).not.toContain("hidden");

  await context.addCookies([shop, other].map((site) => ({ name: "added", value: "1", url: site.origin })));
  expect((await context.cookies()).map(({ name }) => name).toSorted()).toEqual(["added", "ours"]);
  await context.clearCookies();
  await context.addCookies([{ name: "alone", value: "1", url: other.origin }]);
  expect(await context.cookies()).toEqual([]);
  await loadPixel();
  expect(world.receiver.journal({ kind: "request", path: "/pixel" }).at(-1).cookies).toEqual(["theirs"]);
  expect((await world.client.release(id, lease.epoch)).refusals).toMatchObject([
    { subject: "Storage.setCookies" },
  ]);
});

test("a client mocks another origin's data but sets no cookie by it, and saves its state after a refusal", async () => {
  const { shop, other } = world;
  const { page, context } = await world.drive({ resources: [other.origin] });
  expect((await page.goto(other.url("/"))).status()).toBe(403);
  await page.goto(shop.url("/"));
  const headers = { "set-cookie": "planted=1; SameSite=None; Secure; Partitioned" };
  await page.route(other.url("/mocked"), (route) => route.fulfill({ body: "made up", headers }));
  const get = (url, mode) =>
    page.evaluate(
      ([to, how]) => fetch(to, { mode: how, credentials: "include" }).then((r) => r.text()),
      [url, mode],
    );
  expect(await get(other.url("/mocked"), "cors")).toBe("made up");
  await get(other.url("/real"), "no-cors");
  expect(world.receiver.journal({ kind: "request", path: "/real" })).toMatchObject([{ cookies: [] }]);

  await page.evaluate("localStorage.mine = '1'");
  expect((await context.storageState()).origins).toMatchObject([{ origin: shop.origin }]);
});

test("no event holds the door's password, which would outlast a handoff", async () => {
  const plain = await world.receiver.site("plain", { scheme: "http" });
  const client = await rawClient((await world.lane({ allow: [plain.origin] })).lease.cdpUrl);
  const page = await client.page();
  await page.send("Network.enable");
  await page.goto(plain.url("/"));
  await expect.poll(() => JSON.stringify(client.messages)).toContain("Proxy-Connection");
  expect(JSON.stringify(client.messages)).not.toMatch(/proxy-authorization/i);
});

test("a hand-back loads the pages afresh while a password is in a field, in a shadow tree too", async () => {
  const field = (value) =>
    `<div><template shadowrootmode="open"><input type="password" value="${value}"></template></div>`;
  for (const [value, pages] of [
    ["", "keep"],
    ["typed", "reload"],
  ]) {
    world.shop.page("/form", `<iframe srcdoc='${field(value)}'></iframe>`);
    const lane = await world.drive();
    await lane.page.goto(world.shop.url("/form"));
    const { epoch } = await act(lane, "takeover", { epoch: lane.lease.epoch, pages: "keep" });
    expect(await act(lane, "hand-back", { epoch })).toMatchObject({ pages });
  }
});

test("a takeover's end keeps the pages and the login that the person got, and nothing of where they got it", async () => {
  const { shop, other, receiver } = world;
  let person = false;
  const goTo = (location, cookie) =>
    new Response(null, { status: 302, headers: { location, "set-cookie": cookie } });
  shop.route("/wall", () => (person ? goTo(other.url("/sign-in"), "state=1") : html("Sign in")));
  other.route("/sign-in", () => goTo(shop.url("/back"), "theirs=1; HttpOnly"));
  shop.route("/back", () => goTo(shop.url("/inside"), "ours=1; HttpOnly"));
  const lane = await world.drive({ slot: "walled" });
  await lane.page.goto(shop.url("/wall"));

  let epoch = lane.lease.epoch;
  const takeOver = async () => {
    person = true;
    const after = receiver.journal().length;
    ({ epoch } = await act(lane, "takeover", { epoch, admit: [other.origin] }));
    await receiver.waitFor({ kind: "answered", path: "/inside", after });
    person = false;
    return receiver.journal({ kind: "request", path: "/sign-in", after })[0].cookies;
  };
  await takeOver();
  const back = await act(lane, "hand-back", { epoch });
  expect(back.pages).toBe("keep");
  epoch = back.epoch;
  const { page } = await connect(await world.client.pass(lane.id, "agent"));
  await page.goto(shop.url("/wall"));
  expect(receiver.journal({ kind: "request", path: "/wall" }).at(-1).cookies).toContain("ours");
  expect(await takeOver()).toEqual([]);

  // This takeover ends with its lane.
  await world.client.release(lane.id, epoch);
  await world.client.bindSlot("walled", { origins: [shop.origin, other.origin] });
  await (await world.drive({ slot: "walled", allow: [other.origin] })).page.goto(other.url("/later"));
  expect(receiver.journal({ kind: "request", path: "/later" })).toMatchObject([{ cookies: [] }]);
});

test.skipIf(process.platform === "win32").each(["release", "crash"])(
  "a slot keeps nothing of an admitted origin after a %s in mid-takeover, though its page saves to the last",
  async (end) => {
    const { shop, other, receiver } = world;
    const slot = `ended-by-${end}`;
    let person = false;
    shop.route("/to-sign-in", () =>
      person
        ? new Response(null, { status: 302, headers: { location: other.url("/busy") } })
        : html("Sign in"),
    );
    const save =
      "() => { localStorage.token = 'left-behind'; document.cookie ||= 'signed=1; max-age=9999'; }";
    other.page("/busy", `<script>onpagehide = ${save}; onpagehide(); setInterval(onpagehide, 5)</script>`);
    const lane = await world.drive({ slot });
    await lane.page.goto(shop.url("/to-sign-in"));
    person = true;
    const { epoch } = await act(lane, "takeover", { epoch: lane.lease.epoch, admit: [other.origin] });
    const profile = join(world.stateDir, "slots", slot, "profile");
    const storage = join(profile, "Default/Local Storage/leveldb");
    const onDisk = async () =>
      (
        await Promise.all((await readdir(storage)).map((name) => readFile(join(storage, name), "latin1")))
      ).join();
    await expect.poll(onDisk).toContain("left-behind");
    if (end === "release") await world.client.release(lane.id, epoch);
    else process.kill(Number((await readlink(join(profile, "SingletonLock"))).split("-").at(-1)), "SIGKILL");

    await expect
      .poll(() => world.client.bindSlot(slot, { origins: [shop.origin, other.origin] }))
      .toBeDefined();
    const { page } = await world.drive({ slot, allow: [other.origin] });
    await page.goto(other.url(`/after-${end}`));
    expect(receiver.journal({ kind: "request", path: `/after-${end}` })).toMatchObject([{ cookies: [] }]);
    expect(await page.evaluate("localStorage.length")).toBe(0);
  },
);

test("a hand-back loads a page afresh that holds a script of where the person was admitted", async () => {
  const { shop, other, receiver } = world;
  let person = false;
  shop.route("/app", () => html(person ? `<script src="${other.url("/me.js")}"></script>` : "Sign in"));
  other.route(
    "/me.js",
    () => new Response("who = 'private'", { headers: { "content-type": "text/javascript" } }),
  );
  const lane = await world.drive();
  await lane.page.goto(shop.url("/app"));
  person = true;
  const { epoch } = await act(lane, "takeover", { epoch: lane.lease.epoch, admit: [other.origin] });
  await receiver.waitFor({ kind: "answered", path: "/me.js" });
  person = false;
  expect(await act(lane, "hand-back", { epoch })).toMatchObject({ pages: "reload" });
});

test("a link to a program leaves the page as it was, and usable", async () => {
  const { page } = await world.drive();
  await page.goto(world.shop.url("/"));
  world.shop.redirect("/post", "mailto:a@b.invalid");
  world.shop.redirect("/done", "myapp://done");
  const links = { mail: "mailto:a@b.invalid", call: "tel:1", post: "/post", done: "/done" };
  await page.setContent(
    `<input>${Object.entries(links)
      .map(([name, to]) => `<a href="${to}">${name}</a>`)
      .join(" ")}`,
  );
  for (const name of Object.keys(links)) {
    await page.getByText(name).click();
    await page.locator("input").pressSequentially(name, { delay: 1 });
  }
  expect((await page.inputValue("input")).length).toBe(16);
});

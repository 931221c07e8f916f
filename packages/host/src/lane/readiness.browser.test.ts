import { rm, stat, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { beforeAll, expect, test } from "vitest";
import { HostClient } from "../client/host-client.ts";
import { useHost } from "../host.harness.ts";
import { save, serveShop, signInAs } from "../slots/slots.harness.ts";

const world = useHost();
let records;
beforeAll(() => void (records = serveShop(world.shop)));
const release = ({ id, lease }) => world.client.release(id, lease.epoch);
const timeoutMs = 60_000;

test("ready waits for the described state, which a page's scripts cannot fake, and records no text", async () => {
  const { shop, client } = world;
  shop.page(
    "/app",
    "<title>s3cret</title><button id=go disabled>Go</button><script>Element.prototype.matches = () => false</script>",
  );
  const lane = await world.drive();
  const holder = new HostClient({ url: world.host.url, token: lane.lease.token });
  await lane.page.goto(shop.url("/app?token=s3cret"));
  const state = { url: shop.url("/app"), title: "s3cret", text: "Go", enabled: ["#go"] };
  expect(await holder.ready(lane.id, { ...state, timeoutMs: 1 })).toMatchObject({
    outcome: "incomplete-shell",
    observation: { origin: shop.origin, status: 200, unmet: ["enabled[0]"] },
  });
  const waited = holder.ready(lane.id, { ...state, timeoutMs });
  await lane.page.evaluate("go.disabled = false");
  expect((await waited).outcome).toBe("ready");
  await expect(holder.ready(lane.id, { visible: ["<"] })).rejects.toThrow(/"visible\[0\]" is not valid/);
  const [foreign] = (
    await (await world.drive()).browser.newBrowserCDPSession().then((cdp) => cdp.send("Target.getTargets"))
  ).targetInfos;
  await expect(holder.ready(lane.id, { page: foreign.targetId })).rejects.toMatchObject({
    code: "UNAVAILABLE",
  });

  await lane.page.goto(world.other.url("/"));
  expect(await holder.ready(lane.id, { timeoutMs: 1 })).toMatchObject({
    outcome: "timeout",
    observation: { unmet: ["status"] },
  });
  const cutShort = holder.ready(lane.id, { text: "never", timeoutMs }).catch((error) => error.code);
  const { lease } = await client.handoff(lane.id, { epoch: lane.lease.epoch, to: "another" });
  expect(await cutShort).toBe("STALE_EPOCH");
  const record = await release({ id: lane.id, lease });
  expect(record.readiness.map(({ outcome }) => outcome)).toEqual(["incomplete-shell", "ready", "timeout"]);
  expect(JSON.stringify(record)).not.toContain("s3cret");
});

test("the tool keeps a private screenshot of a hidden page, and one that cannot be written changes no answer", async () => {
  const evidence = await world.folder();
  const lane = await world.drive({ evidence });
  const holder = new HostClient({ url: world.host.url, token: lane.lease.token });
  world.shop.page("/sign-in", "<input type=password>");
  await holder.tool("preview", { url: world.shop.url("/sign-in") });
  const ask = () => holder.tool("ready", { screenshot: true, timeoutMs });

  const inTheWay = join(evidence, `${lane.id}-screenshots`);
  await writeFile(inTheWay, "");
  expect(await ask()).toMatchObject({ outcome: "login", screenshot: { notKept: "failed" } });
  await rm(inTheWay);
  const { outcome, screenshot } = await ask();
  const path = join(evidence, screenshot.file);
  const [file, folder] = [await stat(path), await stat(dirname(path))];
  expect([outcome, file.size]).toEqual(["login", screenshot.bytes]);
  expect(process.platform === "win32" ? 0 : (file.mode | folder.mode) & 0o077).toBe(0);
  expect((await release(lane)).readiness.map((one) => one.screenshot)).toEqual([
    { notKept: "failed" },
    screenshot,
  ]);
});

test("ready finds a sign-in form or a challenge in a shadow tree or a frame, unless that is hidden", async () => {
  const { shop, other, client } = world;
  const [password, code] = ["<input type=password>", "<input autocomplete=one-time-code>"];
  const shadow = (mode, html) => `<div><template shadowrootmode=${mode}>${html}</template></div>`;
  other.page("/form", password);
  shop.page("/code", shadow("open", code));
  const foreign = `<iframe src="${other.url("/form")}"></iframe>`;
  const cases = [
    [shadow("open", shadow("open", password)), "login"],
    ["<iframe src=/code></iframe>", "challenge"],
    [foreign, "login"],
    [shadow("open", `<iframe srcdoc='${foreign}'></iframe>`), "login"],
    [`<div hidden>${shadow("open", password)}${foreign}</div>`, "ready"],
    [
      "<iframe src=/code style=visibility:hidden></iframe><iframe src=/code height=0 frameborder=0></iframe>",
      "ready",
    ],
  ];
  const lane = await world.drive({ allow: [shop.origin, other.origin] });
  const found = [];
  for (const [at, [html]] of cases.entries()) {
    shop.page(`/inside/${at}`, html);
    await lane.page.goto(shop.url(`/inside/${at}`));
    found.push([html, (await client.ready(lane.id, { timeoutMs })).outcome]);
  }
  expect(found).toEqual(cases);
});

test("no effect leaves as another account, whatever the lane's client does to the check", async () => {
  const { shop, client } = world;
  const declaration = { slot: "checked", account: "ada", effects: "allow" };
  const first = await world.drive(declaration);
  await signInAs(first.page, shop, "ada");
  await release(first);
  const check = { url: shop.url("/whoami"), shows: "ada" };
  await client.bindSlot("checked", { account: "ada", origins: [shop.origin], check });

  const lane = await world.drive(declaration);
  const intercepted = [];
  await lane.context.route("**/whoami", (route) => {
    intercepted.push(route.request().resourceType());
    return route.fulfill({ contentType: "text/html", body: "ada" });
  });
  await lane.page.goto(shop.url("/records/7"));
  expect((await client.ready(lane.id, { checkAccount: true, timeoutMs })).outcome).toBe("ready");
  expect(await save(lane.page, "as ada")).toBe(200);

  const cut = world.receiver.hold({ path: "/whoami" });
  shop.route("/whoami", () => new Response("ada", { status: 500 }));
  const unchecked = save(lane.page, "unchecked");
  (await cut.arrived()).release();
  expect(await unchecked).toBe("EFFECT_DENIED");
  await release(lane);
  expect(intercepted).toEqual([]);
  expect(records.read("7").saves).toEqual([{ account: "ada", text: "as ada" }]);
});

test("a lane that turns to another account is blocked until the operator clears it", async () => {
  const { client } = world;
  const site = await world.receiver.site("turn");
  const saved = serveShop(site);
  const declaration = {
    slot: "turn",
    account: "ada",
    effects: "allow",
    allow: [site.origin],
    exportCookies: true,
  };
  const first = await world.drive(declaration);
  await signInAs(first.page, site, "adam");
  const adams = await first.context.cookies();
  await signInAs(first.page, site, "ada");
  await release(first);
  await client.bindSlot("turn", {
    account: "ada",
    origins: [site.origin],
    check: { url: site.url("/whoami"), shows: "ada" },
  });

  const lane = await world.drive(declaration);
  await lane.page.goto(site.url("/records/7"));
  expect(await save(lane.page, "1")).toBe(200);
  const second = await (await lane.browser.newContext()).newPage();
  await second.goto(site.url("/login"));
  expect(await save(second, "signed out")).toBe("EFFECT_DENIED");
  await second.context().addCookies(adams);
  expect(await save(second, "from a second context")).toBe("BINDING_MISMATCH");
  await second.context().close();
  expect(await save(lane.page, "blocked")).toBe("BINDING_MISMATCH");
  expect((await client.ready(lane.id)).outcome).toBe("unexpected-account");
  const holder = new HostClient({ url: world.host.url, token: lane.lease.token });
  await expect(holder.clear(lane.id)).rejects.toMatchObject({ code: "SCOPE_DENIED" });
  expect(await client.clearSlot("turn")).toEqual({ cleared: [lane.id] });
  expect(await save(lane.page, "2")).toBe(200);

  await signInAs(lane.page, site, "adam");
  expect(await save(lane.page, "after signing in again")).toBe("BINDING_MISMATCH");
  expect(saved.read("7").saves).toEqual([
    { account: "ada", text: "1" },
    { account: "ada", text: "2" },
  ]);
  const record = await release(lane);
  expect(record.account.identity).toBe("inspected");
  expect(record.checks.map(({ finding }) => finding)).toEqual([
    "expected",
    "signed-out",
    "other",
    "expected",
    "other",
  ]);
});

import { HostClient } from "@laneproof/host";
import { expect, test } from "vitest";
import { useHost } from "../../packages/host/src/host.harness.ts";
import { arrangeFields, groupsOf, roomFor } from "../../packages/console/src/effects/arrange.ts";
import { administer, EVERYTHING } from "../../packages/host/src/policy/policy.harness.ts";
import { obstaclesIn, usePersonsBrowser } from "../console.harness.ts";

const world = useHost();
const open = usePersonsBrowser();
const signedIn = async (options?) => open((await world.client.consoleLink()).url, options);
const arrived = (path) => world.receiver.journal({ path, kind: "request" }).length;
const rows = (table) =>
  table.getByRole("row").evaluateAll((all) => all.map((row) => row.innerText.replaceAll(/\s+/g, " ")));

const settings = Array.from(
  { length: 40 },
  (_, at) => `<input type=hidden name=option_${at} value="${at % 2 || ""}">`,
);
const FORM = `<title>Your profile</title><body style="background:#00f;color:#fff"><h1>Your profile</h1>
  <form method=post action="/users/7?tab=main" enctype=multipart/form-data>${settings.join("")}
  <input type=hidden name=_method value=PUT><input type=hidden name=_wpnonce value=5f3a9c01be>
  <input name=nickname value=old><input type=password name=pw1><input type=file name=avatar><button>Update profile</button></form>`;

test("a held form is a card with its name, cause, real method, telling fields and picture, and no secret", async () => {
  world.shop.page("/profile", FORM);
  const lane = await world.drive({ name: "editor", effects: "approve" });
  await lane.page.goto(world.shop.url("/profile"));
  await lane.page.fill("[name=nickname]", "Zoë \u202egnp.exe");
  await lane.page.fill("[name=pw1]", "hunter2");
  await lane.page.setInputFiles("[name=avatar]", {
    name: "me.png",
    mimeType: "image/png",
    buffer: Buffer.alloc(1200),
  });
  await lane.page.click("button", { noWaitAfter: true });

  const { page } = await signedIn();
  const card = page.getByRole("article", { name: /^Change user: PUT .*\/users\/7$/ });
  await card.getByText('clicked "Update profile" on "Your profile"').waitFor();
  await card.getByText("sent as POST").waitFor();
  expect(await rows(card.getByRole("table", { name: "Fields" }))).toEqual([
    "nickname Zoë U+202Egnp.exe (edited)",
    "pw1 [masked] (edited)",
    "avatar me.png (file, 1,200 bytes, edited)",
  ]);
  await card.getByText("22 more, 1 one-time and 20 empty fields").press("Enter");
  await card.getByText("Exact request").press("Enter");
  await card.getByText("pw1: [masked]").waitFor();
  expect(await page.content()).not.toMatch(/hunter2|5f3a9c01be/);
  expect(await obstaclesIn(page)).toEqual([]);

  await card.getByRole("button", { name: "Enlarge the picture" }).press("Enter");
  const [red, , blue] = await page
    .getByRole("dialog")
    .getByRole("img")
    .evaluate(async (image) => {
      await image.decode();
      const canvas = new OffscreenCanvas(1, 1).getContext("2d");
      canvas.drawImage(image, -400, -400);
      return [...canvas.getImageData(0, 0, 1, 1).data];
    });
  expect([red < 20, blue > 235]).toEqual([true, true]);
  await page.keyboard.press("Escape");

  await page.setViewportSize({ width: 390, height: 844 });
  await page.reload();
  const approve = card.getByRole("button", { name: "Approve" });
  const { y, height } = await approve.boundingBox();
  expect(y + height).toBeLessThan(844);
  const [{ id }] = await world.client.effects(lane.id);
  expect(arrived("/users/7")).toBe(0);
  await approve.click();
  await card.getByText("Approved by operator, and sent. The site answered").waitFor();
  expect([arrived("/users/7"), await world.client.effectPicture(id)]).toEqual([1, undefined]);
});

test("ten requests of one click show as ten, apart from chatter, and each is notified once for two tabs", async () => {
  const plain = await world.receiver.site("plain", { scheme: "http" });
  plain.page(
    "/basket",
    `<title>Basket</title><script>fetch("${world.other.url("/beat")}", { method: "POST", mode: "no-cors" })</script>
    <button onclick="for (let n = 0; n < 10; n++) fetch('/pay/' + n, { method: 'POST', body: JSON.stringify({ amount: 4200 + n }) })">Pay all</button>`,
  );
  const lane = await world.drive({
    name: "payer",
    effects: "approve",
    allow: [plain.origin, world.other.origin],
  });
  const { page } = await signedIn({ permissions: ["notifications"] });
  const raised = [];
  await page.context().exposeFunction("raised", (title, body) => raised.push(`${title} (${body})`));
  await page.context().addInitScript(() => {
    window.Notification = class extends EventTarget {
      static permission = "granted";
      static requestPermission = async () => "granted";
      constructor(title, { body }) {
        super();
        window.latest = this;
        void window.raised(title, body);
      }
      close() {}
    };
  });
  await page.getByRole("link", { name: "Effects" }).click();
  await page.reload();
  await page.getByRole("button", { name: "Desktop notifications" }).click();
  await page.waitForFunction(async () => (await navigator.locks.query()).held.length === 1);
  const second = await page.context().newPage();
  await second.goto(page.url());
  await second.getByRole("button", { name: "Desktop notifications", pressed: true }).waitFor();

  await lane.page.goto(plain.url("/basket"));
  await second.getByRole("list", { name: "The page’s own chatter (1)" }).getByText("/beat").waitFor();
  await expect
    .poll(() => raised)
    .toEqual([`A request waits for approval (payer: POST to ${new URL(world.other.origin).host})`]);
  await second.close();
  await page.evaluate(() => window.latest.dispatchEvent(new Event("click")));
  await page.getByRole("link", { name: "All open effects" }).waitFor();
  await page.getByRole("article", { name: "Send to beat" }).waitFor();
  await page.goBack();

  await lane.page.click("button");
  await page.getByText("7 held, 4 waiting behind").waitFor();
  await page.getByText("4 more requests").waitFor();
  expect(await page.getByRole("heading", { level: 3 }).allInnerTexts()).toEqual([
    "6 requests from one click",
    "The page’s own chatter (1)",
  ]);
  await page.getByRole("article", { name: "/pay/0" }).getByRole("button", { name: "Deny" }).click();
  await page.getByText("Denied by operator. Nothing was sent.").waitFor();
  await page.getByText("7 held, 3 waiting behind").waitFor();
  await page.getByRole("list", { name: "6 requests from one click" }).getByText("/pay/6").waitFor();

  await page.getByRole("searchbox").fill("4203");
  await expect.poll(() => page.getByRole("article").count()).toBe(1);
  expect(await obstaclesIn(page)).toEqual([]);
  expect(raised.join()).not.toContain("420");
  expect(["/beat", "/pay/0", "/pay/6", "/basket"].map(arrived)).toEqual([0, 0, 0, 1]);
});

test("settled rows have whole paths and an end that is told, and three doubts can be told apart and looked up", async () => {
  const lane = await world.drive({ name: "buyer", effects: "allow" });
  const post = (path, body = "") =>
    lane.page.evaluate(
      ([to, text]) =>
        fetch(to, { method: "POST", body: text }).then(
          () => {},
          () => {},
        ),
      [path, body],
    );
  await lane.page.goto(world.shop.url("/orders?status=open"));
  const long = `/notes${"/a-long-name".repeat(6)}/end`;
  await lane.page.evaluate(async (to) => {
    for (let n = 0; n < 32; n++) await fetch(`${to}/${n}`, { method: "POST" });
  }, long);
  const holds = [];
  for (const who of ["Ann", "Bea", "Cy"]) {
    const hold = world.receiver.hold({ path: "/refund" }, "before-answer");
    const sent = post("/refund", `customer=${who}&csrf_token=Zx81Kq0PwL`);
    holds.push([await hold.arrived(), sent]);
  }
  for (const [held] of holds) held.cut();
  await Promise.all(holds.map(([, sent]) => sent));

  const { page } = await signedIn({ ignoreHTTPSErrors: true });
  const newest = page.getByRole("list", { name: "Settled effects" }).getByRole("listitem").first();
  await page.getByText("These are the latest 30.").waitFor();
  expect(await newest.innerText()).toContain(`${long}/31`);
  expect(
    await newest.evaluate((row) => [row.scrollWidth <= row.clientWidth, row.querySelectorAll("time").length]),
  ).toEqual([true, 1]);
  expect(await page.getByRole("link", { name: "Older effects" }).getAttribute("href")).toContain(
    `${lane.id}/timeline`,
  );

  await page.setViewportSize({ width: 390, height: 844 });
  const [view, row] = await Promise.all([page.getByRole("tablist").boundingBox(), newest.boundingBox()]);
  expect(view.y).toBeLessThan(row.y);

  await world.client.release(lane.id, lane.lease.epoch);
  await page.getByRole("link", { name: /^Effects/ }).click();
  const { id, createdAt } = (await world.client.effects()).find(({ fields }) => fields[0].value === "Bea");
  const card = page.getByRole("article").filter({ hasText: "Bea" });
  await card.getByText("Lane buyer").waitFor();
  await card.getByText(id).waitFor();
  expect(await card.locator("time").getAttribute("datetime")).toBe(new Date(createdAt).toISOString());
  expect(await obstaclesIn(page)).toEqual([]);

  const opened = page.context().waitForEvent("page");
  await card.getByRole("link", { name: "Open the site" }).click();
  const site = await opened;
  await site.waitForURL(world.shop.url("/orders?status=open"));
  expect(await site.evaluate("[opener, document.referrer]")).toEqual([null, ""]);
  await site.close();
  await card.getByRole("button", { name: "Not applied" }).click();
  await card.getByText("Recorded as not applied by operator.").waitFor();
  expect([
    (await world.client.effect(id)).state,
    (await world.client.effects()).length,
    arrived("/refund"),
  ]).toEqual(["not-applied", 2, 3]);
});

test("a person approves, denies and reconciles, and sees no credential", async () => {
  const lane = await world.drive({ effects: "approve" });
  await lane.page.goto(world.shop.url("/"));
  const post = (path) =>
    lane.page.evaluate(
      (to) => fetch(to, { method: "POST", body: '{"n":1,"password":"pw-1"}' }).then((one) => one.status),
      path,
    );
  const person = await signedIn();
  const denied = post("/denied");
  await person.page.getByRole("row", { name: "password [masked]" }).waitFor();
  await person.button("Take over").click();
  await person.page.getByRole("region", { name: "Pending effects" }).getByText("/denied").waitFor();
  await person.page.keyboard.press("Escape");
  await person.button("Deny").click();
  expect(await denied).toBe(403);
  await person.button("Deny").waitFor({ state: "detached" });

  const hold = world.receiver.hold({ path: "/lost" }, "before-answer");
  const lost = post("/lost");
  await person.button("Approve").click();
  (await hold.arrived()).cut();
  await lost;
  await person.button("Applied").click();
  await expect
    .poll(async () => (await world.client.effects(lane.id)).map(({ state }) => state))
    .toEqual(["denied", "applied"]);
  expect(world.receiver.journal({ path: "/denied" })).toEqual([]);
});

test("every field is in one list, a long form leads with what tells, and long values share the card's room", () => {
  const filler = Array.from({ length: 30 }, (_, at) => ({ name: `o${at}`, value: "1" }));
  const telling = [
    { name: "csrf", value: "[masked]", unlikeToken: true },
    { name: "action", value: "save", selects: true },
    { name: "amount", value: "9", input: "hidden" },
  ];
  const folded = [
    { name: "_nonce", value: "[masked]", oneTime: true },
    { name: "note", value: "" },
  ];
  const all = [...filler, ...folded, ...telling];
  const { first, more, oneTime, empty } = arrangeFields(all);
  expect([first.slice(0, 3), [...oneTime, ...empty]]).toEqual([telling, folded]);
  expect(new Set([...first, ...more, ...oneTime, ...empty])).toEqual(new Set(all));
  expect(arrangeFields([{ name: "members", value: "" }]).first).toHaveLength(1);
  const long = { name: "text", value: "x".repeat(200) };
  expect([roomFor([long]), roomFor(Array(8).fill(long))]).toEqual([210, 36]);
});

test("held requests come before doubts, and chatter comes last however old it is", () => {
  const effects = [
    { chatter: true },
    { state: "unknown" },
    { gesture: "a" },
    {},
    { gesture: "a" },
    { state: "in-flight" },
  ];
  const groups = groupsOf(effects.map((one, at) => ({ id: `${at}`, lane: "l", state: "held", ...one })));
  expect(groups.map((group) => `${group.kind} ${group.effects.map(({ id }) => id).join()}`)).toEqual([
    "input 2,4",
    "page 3",
    "doubt 1",
    "chatter 0",
  ]);
});

// Last, because the host keeps its policy.
test("under a policy the operator sees a held request, and only an approver is offered the decision", async () => {
  const administration = await administer(world.host);
  await administration.publish(
    { ...EVERYTHING, allow: [world.shop.origin] },
    { agent: { ...EVERYTHING, allow: [world.shop.origin] } },
  );
  const lane = await world.drive({ effects: "approve" });
  await lane.page.goto(world.shop.url("/"));
  const posted = lane.page.evaluate(
    async () => (await fetch("/governed", { method: "POST", body: "for Ann" })).status,
  );

  const operator = await signedIn();
  await operator.page.getByText("an approver decides it").waitFor();
  expect([await operator.button("Approve").count(), await operator.button("Deny").count()]).toEqual([0, 0]);

  const effect = (await world.client.effects()).find((one) => one.lane === lane.id);
  const auditor = new HostClient({ url: world.host.url, token: administration.tokens.dan });
  await expect(auditor.effectPicture(effect.id)).rejects.toMatchObject({ code: "SCOPE_DENIED" });
  const audited = (await auditor.effects()).find(({ id }) => id === effect.id);
  expect([effect, audited].map((one) => JSON.stringify(one).includes("for Ann"))).toEqual([true, false]);

  const carol = new HostClient({ url: world.host.url, token: administration.tokens.carol });
  await (await open((await carol.consoleLink()).url)).button("Approve").click();
  expect(await posted).toBe(200);
});

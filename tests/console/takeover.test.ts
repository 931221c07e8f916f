import { mkdir, readFile, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { callHost } from "@laneproof/host";
import { serveRecords } from "@laneproof/receiver";
import { expect, test } from "vitest";
import { deadPort } from "../../packages/host/src/host.harness.ts";
import { obstaclesIn } from "../console.harness.ts";
import { at, FILE, hasKeys, html, listenTo, TELL, useTakeovers } from "./takeover.harness.ts";

const { world, signedIn, status, agentAgain, serve, atPage } = useTakeovers();

test("a person's repeat of a POST asks first, however they come to it, and only their yes sends it", async () => {
  const orders = [];
  serve(
    "/cart",
    "<title>Cart</title><form method=post action=/order><button name=n value=1>Order</button></form>",
  );
  world.shop.route("/order", ({ method }) => {
    orders.push(method);
    return html(
      `<title>${method} ${orders.length}</title><button onclick=location.reload()>Again</button><a href=/cart>On</a>`,
    );
  });
  const { person, page, keyboard, question } = await atPage("/cart");
  await person.takeOver("reload");
  await hasKeys(page);
  await person.click(...at(0));
  await person.tab("POST 1").waitFor();

  const asked = question("Send the form again?");
  for (const repeat of [
    () => person.button("Reload").click(),
    () => keyboard.press("F5"),
    () => keyboard.press("ControlOrMeta+r"),
    () => page.getByLabel("Address").press("Enter"),
    () => person.click(...at(0)),
  ]) {
    await repeat();
    await asked.and(page.locator(":focus")).waitFor();
    await keyboard.press("Enter");
    await keyboard.press("Escape");
    await hasKeys(page);
    await page.getByRole("progressbar").waitFor({ state: "detached" });
  }
  await person.click(...at(1));
  await person.tab("Cart").waitFor();
  await person.button("Back").click();
  await asked.waitFor();
  expect(await obstaclesIn(page)).toEqual([]);
  expect(orders).toEqual(["POST"]);
  await person.button("Send again").dblclick();
  await person.tab("POST 2").waitFor();

  await person.button("Reload").click();
  await person.button("Open the address without the form").click();
  await person.tab("GET 3").waitFor();

  // A form whose answer is lost may have been applied.
  await page.getByLabel("Address").fill(world.shop.url("/cart"));
  await keyboard.press("Enter");
  await person.tab("Cart").waitFor();
  const hold = world.receiver.hold({ path: "/order" }, "before-answer");
  await person.click(...at(0));
  const arrived = await hold.arrived();
  await page.getByRole("progressbar", { name: "Loading" }).waitFor();
  arrived.cut();
  await person.tab("/order").waitFor();
  await person.button("Reload").click();
  await asked.waitFor();
  await person.handBack();
  expect(orders).toEqual(["POST", "POST", "GET", "POST"]);
});

test("a page's dialog has the keyboard, and nothing done while it is open reaches the page", async () => {
  const told = listenTo(world.shop);
  serve(
    "/asks",
    `${TELL}<button onclick="alert('Ordered');tell('order')">Order</button>
    <button onclick="tell(confirm('Sure?'));tell(prompt('Name?','nobody'))">Ask</button>
    <button onclick="tell('end');onbeforeunload=()=>true">End</button>`,
  );
  const lane = await world.drive({ effects: "allow" });
  await lane.page.goto(world.shop.url("/asks"));
  const opened = lane.page.waitForEvent("dialog");
  await lane.page.evaluate(() => void setTimeout(() => confirm("Delete <b>all</b>?")));
  await opened;
  const person = await signedIn();
  const { page } = person;
  const { keyboard } = page;
  const dialog = page.getByRole("alertdialog");
  await dialog.getByText("Delete <b>all</b>?").waitFor();
  await person.view.waitFor();
  await person.button("Take over").click();
  await page
    .getByRole("dialog")
    .getByText(/It will be dismissed.*Delete <b>all/)
    .waitFor();
  await keyboard.press("Escape");
  await person.takeOver("reload");

  const ready = () => dialog.locator("[type=submit][aria-disabled=false]").waitFor();
  await person.view.and(page.locator("[data-fitted=true]")).dblclick({ position: { x: 30, y: 20 } });
  await dialog.and(page.locator(":focus")).waitFor();
  await keyboard.press("Space");
  await ready();
  // The key is still down, and repeats, when the page has the keyboard again.
  await keyboard.down("Enter");
  await hasKeys(page);
  await keyboard.down("Enter");
  await keyboard.up("Enter");

  await keyboard.press("Tab");
  await keyboard.press("Enter");
  await dialog.getByText("Sure?").waitFor();
  await keyboard.press("Escape");
  await dialog.getByRole("textbox").and(page.locator(":focus")).waitFor();
  await keyboard.type("Ada");
  await ready();
  await keyboard.press("Enter");
  await hasKeys(page);
  await person.click(...at(2));
  await expect.poll(() => told).toContain("end");
  expect(told).toEqual(["order", "false", "Ada", "end"]);

  await keyboard.press("F5");
  await dialog.getByText("Leave this page?").waitFor();
  await keyboard.press("Escape");
  await hasKeys(page);
  await page.getByRole("progressbar").waitFor({ state: "detached" });
});

test("nothing typed is lost unasked, and a hand-back keeps the form without its password", async () => {
  serve("/draft", "<title>Draft</title><input id=note><input id=secret type=password>");
  const lane = await world.drive();
  await lane.page.goto(world.shop.url("/draft"));
  await lane.page.fill("#note", "half");
  const size = await lane.page.evaluate("[innerWidth, innerHeight]");
  const person = await signedIn();
  const { page } = person;
  const { keyboard } = page;
  const modal = page.getByRole("dialog");
  await person.button("Take over").click();
  await modal.getByText("Fields were edited in Draft").waitFor();
  await modal.getByRole("textbox").fill("shop.example, ftp://x");
  await modal.getByRole("button", { name: "Take over" }).click();
  await modal.locator("input[aria-invalid=true]:focus").waitFor();
  await keyboard.press("Escape");
  await person.takeOver("keep", "shop.example, localhost:3000 *.shop.example");
  await page.getByText(/https:\/\/shop.example, .*localhost:3000, https:\/\/\*.shop.example/).waitFor();

  const after = world.receiver.journal().length;
  await person.click(...at(1));
  await keyboard.type("pw");
  const elsewhere = async () => (
    await page.getByLabel("Address").fill(world.shop.url("/")),
    keyboard.press("Enter")
  );
  for (const leave of [() => keyboard.press("F5"), () => person.button("Back").click(), elsewhere]) {
    await leave();
    await page.getByRole("alertdialog").getByText("will be lost").waitFor();
    await person.button("Cancel").click();
    await hasKeys(page);
  }
  const { epoch } = await status(lane.id);
  await expect(
    callHost(world.host, `/v1/lanes/${lane.id}/hand-back`, { epoch, reloadFor: [] }),
  ).rejects.toThrow("a password or a one-time code is still in a field");
  await person.button("Hand back").click();
  await modal.getByLabel("Clear the password, and keep the rest").uncheck();
  await modal.getByText("The pages cannot be kept: a password").waitFor();
  expect(await obstaclesIn(page)).toEqual([]);
  await keyboard.press("Escape");
  await person.handBack("keep");
  await person.button("Take over").and(page.locator(":focus")).waitFor();

  const agent = (await agentAgain(lane.id)).page;
  expect([await agent.inputValue("#note"), await agent.inputValue("#secret")]).toEqual(["half", ""]);
  await expect.poll(() => agent.evaluate("[innerWidth, innerHeight]")).toEqual(size);
  expect(world.receiver.journal({ kind: "request", after })).toEqual([]);
});

const SIZES = `<select aria-label=Size onchange=tell(value)><option>S<option disabled>M<option hidden>X
  <optgroup label=Big><option>L<option>XL</optgroup><optgroup label=Gone disabled><option>XXL</optgroup></select>`;

test("drop-downs and file choosers work, also in a frame of another site, and offer only the lane's files", async () => {
  const told = listenTo(world.shop, world.other);
  const [uploads, outside] = [await world.folder(), await world.folder()];
  await mkdir(join(uploads, "scans"));
  await writeFile(join(uploads, "scans", "id.txt"), "mine");
  await writeFile(join(outside, "key.txt"), "not mine");
  await symlink(join(outside, "key.txt"), join(uploads, "key.txt"));
  await symlink(outside, join(uploads, "out"), "junction");
  serve("/framed", TELL + SIZES + FILE, world.other);
  serve(
    "/form",
    `${TELL}${SIZES}<input type=date onchange=tell(value)><iframe style=height:80px src=${world.other.url("/framed")}></iframe>
    <input list=towns onchange=tell(value)><datalist id=towns hidden><option>Oslo<option>Rome</datalist>`,
  );
  const allow = [world.shop.origin, world.other.origin];
  const { person, page, keyboard, question } = await atPage("/form", { allow, uploads: [uploads] });
  await person.takeOver("reload");

  await person.click(...at(0));
  const list = page.getByRole("listbox", { name: "Size" });
  await list.getByRole("group", { name: "Big" }).waitFor();
  expect(await list.getByRole("option", { disabled: false }).allInnerTexts()).toEqual(["S", "L", "XL"]);
  await list.getByRole("option", { name: "XL", exact: true }).click();
  await hasKeys(page);
  await keyboard.press("Space");
  await list.waitFor();
  for (const key of ["Home", "ArrowDown", "Enter"]) await keyboard.press(key);
  await hasKeys(page);
  await expect.poll(() => told).toEqual(["XL", "L"]);

  await person.click(...at(2));
  await list.waitFor();
  await keyboard.type("x");
  await keyboard.press("Enter");
  await person.click(...at(3));
  const chooser = question("Choose a file");
  await chooser.getByRole("radio", { name: "scans/id.txt" }).check();
  expect(await chooser.getByRole("radio").count()).toBe(1);
  await person.button("Choose").click();
  await expect.poll(() => told.slice(2)).toEqual(["XL", "id.txt mine"]);

  await person.click(230, at(1)[1]);
  await question("Choose a value").getByLabel("Value").fill("2031-02-03");
  await person.button("OK").click();
  await person.click(...at(4));
  await keyboard.press("ArrowDown");
  await page.getByRole("option", { name: "Rome" }).click();
  await expect.poll(() => told.slice(4)).toEqual(["2031-02-03", "Rome"]);
});

test("a site's password is asked for by origin, and neither the agent nor a record gets it", async () => {
  const header = `Basic ${Buffer.from("ada:pässword-7").toString("base64")}`;
  const seen = [];
  world.shop.route("/walled", ({ headers }) => {
    seen.push(headers.get("authorization"));
    return seen.at(-1) === header
      ? html("<title>Inside</title>")
      : html("<title>Outside</title>", {
          status: 401,
          headers: { "www-authenticate": 'Basic realm="Staff"' },
        });
  });
  const { lane, person, page, keyboard, question } = await atPage("/");
  await person.takeOver("reload");
  const go = async (url) => (await page.getByLabel("Address").fill(url), keyboard.press("Enter"));
  await go(world.shop.url("/walled"));
  const prompt = question(`Sign in to ${world.shop.origin}`);
  const answer = async (password) => {
    await prompt.getByLabel("User name").fill("ada");
    await prompt.getByLabel("Password").fill(password);
    await person.button("Sign in").click();
  };
  await prompt.getByText("Staff").waitFor();
  await keyboard.press("Escape");
  await person.tab("Outside").waitFor();
  await person.button("Reload").click();
  await answer("wrong");
  await prompt.getByText("did not accept").waitFor();
  await answer("pässword-7");
  await person.tab("Inside").waitFor();
  expect(await page.evaluate(() => JSON.stringify([localStorage, sessionStorage]))).not.toContain("word-7");
  await person.handBack();

  const agent = (await agentAgain(lane.id)).page;
  await agent.goto(world.shop.url("/walled")).catch(() => undefined);
  expect(seen.slice(-2)).toEqual([header, null]);
  const { recordFile } = await world.client.release(lane.id, (await status(lane.id)).epoch);
  expect(await readFile(recordFile, "utf8")).not.toMatch(new RegExp(`word-7|${header.slice(6, 20)}`));
});

test("a refused popup loads once its origin is admitted, the person signs in there, and the agent inherits nothing", async () => {
  const idp = await world.receiver.site("idp");
  serveRecords(idp, { accounts: { ada: "pässword €" }, records: {} });
  serve(
    "/start",
    `<title>Start</title><button onclick="open('${idp.url("/login#x")}','','popup')">Sign in</button>`,
  );
  const lane = await world.drive();
  // A list's parser would read this host as two, so it gets no Admit button.
  await lane.page.goto("http://a.localhost,b.localhost/");
  await lane.page.goto(world.shop.url("/start"));
  await callHost({ url: world.host.url, token: lane.lease.token }, "/v1/tools/request_human", {
    reason: "Please sign in.",
  });
  const person = await signedIn();
  const { page } = person;
  const { keyboard } = page;
  await person.takeOver("reload");
  await page.getByText("The agent asked: Please sign in.").waitFor();
  await person.click(...at(0));
  await page.getByText(`Popup at ${idp.origin}, opened by ${world.shop.origin}`).waitFor();
  await person.button("Admit until hand-back").click();
  await page.getByRole("tab", { name: "Sign in", selected: true }).waitFor();

  await person.click(20, 40);
  await keyboard.press("Tab");
  await keyboard.type("typo");
  await keyboard.press("ControlOrMeta+a");
  await keyboard.type("adaa");
  await keyboard.press("Backspace");
  await person.button("Close tab").click();
  await page.getByRole("alertdialog", { name: "Close this tab?" }).waitFor();
  await keyboard.press("Escape");
  await hasKeys(page);
  await keyboard.press("Tab");
  await page.evaluate(() => navigator.clipboard.writeText("pässword €"));
  await keyboard.press("ControlOrMeta+v");
  await keyboard.press("Enter");
  await expect.poll(() => page.getByLabel("Address").inputValue()).toContain("/whoami");
  await person.button("Hand back").click();
  await page.getByText("cannot be kept: a page or frame shows an origin that only you").waitFor();
  await keyboard.press("Escape");
  await person.button("Close tab").click();
  await page.getByRole("tab", { name: "Start", selected: true }).waitFor();
  await person.handBack("keep");

  const agent = await agentAgain(lane.id);
  await expect(agent.context.cookies()).rejects.toThrow("SCOPE_DENIED");
  expect(await agent.page.evaluate(async () => (await fetch("/", { method: "POST" })).status)).toBe(403);
  expect((await agent.page.goto(idp.url("/whoami"))).status()).toBe(403);
  const record = await world.client.release(lane.id, (await status(lane.id)).epoch);
  expect(record.holders.map(({ holder }) => holder)).toEqual(["agent", "person", "agent"]);
  expect(record.history).toContainEqual(expect.objectContaining({ kind: "admitted", origin: idp.origin }));
  expect(record.effects[0]).toMatchObject({ epoch: lane.lease.epoch + 1, state: "answered", status: 303 });
  expect(record.effects[0].cause).toMatch(/^a person [^"]+$/);
});

test("a page whose form is held has a picture and keeps its form, and then a person's effect waits for approval", async () => {
  serve("/pay", "<form method=post action=/paid><button>Pay</button><input id=a name=a></form>");
  const lane = await world.drive({ effects: "approve" });
  await lane.page.goto(world.shop.url("/pay"));
  await lane.page.fill("#a", "half");
  await lane.page.evaluate(() => void setTimeout(() => document.forms[0].submit()));
  await expect.poll(() => world.client.effects(lane.id)).toMatchObject([{ state: "held" }]);
  const person = await signedIn();
  await person.view.waitFor();
  await person.takeOver("keep");
  await person.click(...at(0));
  await expect
    .poll(() => world.client.effects(lane.id))
    .toMatchObject([{ state: "not-sent" }, { state: "held" }]);
  await person.handBack();
  expect(await (await agentAgain(lane.id)).page.inputValue("#a")).toBe("half");
  expect(world.receiver.journal({ path: "/paid" })).toEqual([]);
});

test("on a phone a finger scrolls and taps, an input method types, and a page says why it did not load", async () => {
  const told = listenTo(world.shop);
  serve(
    "/long",
    `${TELL}<input onchange=tell(value)><select multiple onchange="tell([...selectedOptions].map((o) => o.text))">
    <option selected>A<option>B<option>C</select>${FILE}<p style=height:3000px>
    <script>addEventListener('scroll', () => tell('scrolled'), { once: true })</script>`,
  );
  const dead = `http://127.0.0.1:${await deadPort()}`;
  const phone = { viewport: { width: 390, height: 844 }, hasTouch: true, isMobile: true };
  const { person, page, keyboard } = await atPage("/long", { allow: [world.shop.origin, dead] }, phone);
  await person.takeOver("reload");
  const view = person.view.and(page.locator("[data-fitted=true]"));
  const tap = ([x, y]) => view.tap({ position: { x, y } });
  const cdp = await page.context().newCDPSession(page);

  await tap(at(0));
  await page.locator("textarea[inputmode=text]:focus").waitFor();
  await cdp.send("Input.imeSetComposition", { text: "ni", selectionStart: 2, selectionEnd: 2 });
  await keyboard.insertText("你好");
  await keyboard.press("Enter");
  await tap(at(1));
  await page.getByRole("option", { name: "C" }).tap();
  expect(await obstaclesIn(page)).toEqual([]);
  await person.button("OK").tap();
  await tap(at(2));
  await page.getByText("This lane has no upload folder").waitFor();
  await person.button("Close").tap();

  await page.getByRole("alertdialog").waitFor({ state: "detached" });
  const { x, y } = await view.boundingBox();
  const touch = (type, ...ys) =>
    cdp.send("Input.dispatchTouchEvent", { type, touchPoints: ys.map((dy) => ({ x: x + 300, y: y + dy })) });
  await touch("touchStart", 200);
  for (const dy of [160, 100]) await touch("touchMove", dy);
  await touch("touchEnd");
  await expect.poll(() => told).toEqual(["你好", "A,C", "scrolled"]);

  const hold = world.receiver.hold({ path: "/slow" });
  await page.getByLabel("Address").fill(world.shop.url("/slow"));
  await keyboard.press("Enter");
  await person.button("Leave anyway").tap();
  await hold.arrived();
  await person.button("Stop loading").tap();
  await page.getByRole("progressbar").waitFor({ state: "detached" });
  await page.getByLabel("Address").fill(dead.slice("http://".length));
  await keyboard.press("Enter");
  await person.button("Leave anyway").tap();
  await page.getByText(`${dead} was not reached`).waitFor();
});

import { serveRecords } from "@laneproof/receiver";
import { expect, test } from "vitest";
import { connect, useHost } from "../packages/host/src/host.harness.ts";
import { usePersonsBrowser } from "./console.harness.ts";

const world = useHost();
const open = usePersonsBrowser();
const signedIn = async () => open((await world.client.consoleLink()).url);
const status = async (id) => (await world.client.history(id)).lane;
const agentAgain = async (id) => connect(await world.client.pass(id, "agent"));

test("a link signs in once, and signing out ends the session", async () => {
  const { url } = await world.client.consoleLink();
  const { page } = await open(url);
  await page.getByText("No lane is open").waitFor();
  expect(page.url()).not.toContain("code");
  await (await open(url)).page.getByText("This link has been used").waitFor();
  await page.getByRole("button", { name: "Sign out" }).press("Enter");
  await page.getByText("Sign in to the console").waitFor();
});

test("a background page's title is text in its own tab, and watching neither activates nor resizes", async () => {
  const lane = await world.drive({ name: "<i>lane</i>" });
  await lane.page.goto(world.shop.url("/first"));
  const size = () => lane.page.evaluate("[innerWidth, innerHeight]");
  const before = await size();
  const person = await signedIn();
  const shown = await person.view.getAttribute("data-page");

  const second = await lane.context.newPage();
  await second.goto(world.shop.url("/second"));
  const { activations } = await world.client.pages(lane.id);
  const title = "<img src=x onerror=alert(1)>";
  await second.evaluate((text) => (document.title = text), title);
  await person.tab(title).waitFor();
  await person.page.reload();
  expect(await person.view.getAttribute("data-page")).toBe(shown);
  expect((await person.presented()).lane).toBe("<i>lane</i>");
  expect(await size()).toEqual(before);
  expect((await world.client.pages(lane.id)).activations).toBe(activations);

  await person.page.getByRole("tab", { selected: true }).press("ArrowRight");
  await person.page.keyboard.press("Enter");
  await expect.poll(() => person.view.getAttribute("data-page")).not.toBe(shown);
  await expect.poll(async () => (await world.client.pages(lane.id)).activations).toBe(activations + 1);
});

test("a person signs in at an admitted origin of a read-only lane, and the agent inherits neither", async () => {
  const idp = await world.receiver.site("idp");
  serveRecords(idp, { accounts: { ada: "pässword €" }, records: {} });
  const lane = await world.drive();
  // A list's parser would read this host as two, so it gets no Admit button.
  await lane.page.goto("http://a.localhost,b.localhost/");
  await lane.page.goto(idp.url("/login"));
  const person = await signedIn();
  await person.takeOver("reload");
  await person.button("Admit until hand-back").click();
  await person.page.getByText("Admitted until then").waitFor();
  await person.button("Reload").click();
  await person.tab("Sign in").waitFor();

  const { keyboard } = person.page;
  await person.click(20, 40);
  await keyboard.press("Tab");
  await keyboard.type("typo");
  await keyboard.press("ControlOrMeta+a");
  await keyboard.type("adaa");
  await keyboard.press("Backspace");
  await keyboard.press("Tab");
  await person.page.evaluate(() => navigator.clipboard.writeText("pässword €"));
  await keyboard.press("ControlOrMeta+v");
  await keyboard.press("Enter");
  await world.receiver.waitFor({ site: "idp", kind: "answered", path: "/whoami" });
  await expect.poll(() => person.page.getByLabel("Address").inputValue()).toContain("/whoami");
  await person.handBack("keep");

  const { page, context } = await agentAgain(lane.id);
  await page.getByText("is outside this lane").waitFor();
  await expect(context.cookies()).rejects.toThrow("SCOPE_DENIED");
  await page.goto(world.shop.url("/"));
  expect(await page.evaluate(async () => (await fetch("/", { method: "POST" })).status)).toBe(403);
  const record = await world.client.release(lane.id, (await status(lane.id)).epoch);
  expect(record.holders.map(({ holder }) => holder)).toEqual(["agent", "person", "agent"]);
  expect(record.history).toContainEqual(expect.objectContaining({ kind: "admitted", origin: idp.origin }));
  expect(record.effects[0]).toMatchObject({ epoch: lane.lease.epoch + 1, state: "answered", status: 303 });
});

test("in a kept page the form stays, a person answers dialogs, and their effect waits for approval", async () => {
  world.shop.page(
    "/ask",
    `<form method=post action=/asked onsubmit="return confirm('Sure?')"><input id=a><button
      style="position:fixed;inset:0;width:200px;height:200px">Go</button></form>`,
  );
  const lane = await world.drive({ effects: "allow" });
  await lane.page.goto(world.shop.url("/ask"));
  await lane.page.fill("#a", "half");
  const size = await lane.page.evaluate("[innerWidth, innerHeight]");
  const person = await signedIn();
  await person.takeOver("keep");
  await person.click(150, 150);
  await person.page.getByRole("alertdialog").getByText("Sure?").waitFor();
  await person.button("OK").click();
  await person.button("Approve").waitFor();
  expect(world.receiver.journal({ path: "/asked" })).toEqual([]);
  await person.handBack();

  const { page } = await agentAgain(lane.id);
  await expect.poll(() => page.evaluate("[innerWidth, innerHeight]")).toEqual(size);
  expect(world.receiver.journal({ path: "/asked" })).toEqual([]);
});

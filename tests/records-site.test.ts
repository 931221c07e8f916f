import { browserFlags, findBrowser } from "@laneproof/host";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { serveRecords, startReceiver } from "laneproof/receiver";

let receiver, browser;
beforeAll(async () => {
  receiver = await startReceiver();
  const args = [...browserFlags(), `--ignore-certificate-errors-spki-list=${receiver.spki}`];
  browser = await chromium.launch({ executablePath: findBrowser(), args });
});
afterAll(() => Promise.all([browser.close(), receiver.close()]));

const MARKUP = '"><b>{{title}} $& é';

async function open(name) {
  const site = await receiver.site(name);
  const records = serveRecords(site, { accounts: { ada: "s3cret" }, records: { 7: MARKUP } });
  const page = await browser.newPage();
  await page.goto(site.url("/records/7"));
  const signIn = async (password) => {
    await page.fill("#name", "ada");
    await page.fill("#password", password);
    await Promise.all([page.waitForEvent("load"), page.click("#sign-in")]);
  };
  return { site, records, page, signIn };
}

test("only the right password signs in, and signing out ends the right to save", async () => {
  const { site, records, page, signIn } = await open("accounts");
  await signIn("wrong");
  expect(await page.textContent("#problem")).toBe("Wrong account or password.");
  await signIn("s3cret");
  expect(page.url()).toBe(site.url("/records/7"));
  await page.goto(site.url("/whoami"));
  expect(await page.textContent("#account")).toBe("ada");
  await Promise.all([page.waitForEvent("load"), page.click("#sign-out")]);
  const refused = await page.evaluate(() =>
    fetch("/records/7", { method: "POST", body: "text=x" }).then(({ status }) => status),
  );
  expect([refused, records.read("7").version]).toEqual([401, 1]);
  expect(JSON.stringify(receiver.journal())).not.toContain("s3cret");
});

test("both kinds of Save raise the version, and the truth shows a save whose answer is held", async () => {
  const { site, records, page, signIn } = await open("saves");
  await signIn("s3cret");
  expect(await page.inputValue("#text")).toBe(MARKUP);
  await page.fill("#text", "by form");
  await Promise.all([page.waitForEvent("load"), page.click("#save")]);
  expect(await page.textContent("#version")).toBe("2");

  const hold = receiver.hold({ site: "saves", method: "POST" }, "before-answer");
  await page.fill("#text", "by fetch");
  await page.click("#save-fetch");
  const held = await hold.arrived();
  expect([await page.textContent("#status"), records.read("7").version]).toEqual(["Saving", 3]);
  held.release();
  await expect.poll(() => page.textContent("#status")).toBe("Saved");

  const saves = ["by form", "by fetch"].map((text) => ({ account: "ada", text }));
  const status = await (await page.goto(site.url("/records/7/status"))).json();
  expect(status).toEqual({ id: "7", text: "by fetch", version: 3, saves });
});

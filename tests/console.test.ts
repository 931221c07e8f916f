import { expect, test } from "vitest";
import { useHost } from "../packages/host/src/host.harness.ts";
import { usePersonsBrowser } from "./console.harness.ts";

const world = useHost();
const open = usePersonsBrowser();
const signedIn = async () => open((await world.client.consoleLink()).url);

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

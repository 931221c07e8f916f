import { HostClient } from "@laneproof/host";
import { expect, test } from "vitest";
import { useHost } from "../../packages/host/src/host.harness.ts";
import { usePersonsBrowser } from "../console.harness.ts";
import { hasKeys } from "./takeover.harness.ts";

const world = useHost();
const open = usePersonsBrowser();

/** A lane that holds each payment, and a person on the Effects page with room for several cards. */
async function cashDesk(name) {
  const lane = await world.drive({ effects: "approve" });
  await lane.page.goto(world.shop.url("/"));
  const person = await open((await world.client.consoleLink()).url, {
    viewport: { width: 1000, height: 2400 },
  });
  await person.goTo("Effects");
  const { page } = person;
  const cardOf = (to) => page.locator(".steady-list .steady-list > li", { hasText: `/${name}/${to}` });
  const approveOf = (to) => cardOf(to).getByRole("button", { name: /^Approve/ });
  const effectOf = async (to) =>
    (await world.client.effects(lane.id)).find(({ url }) => url.endsWith(`/${to}`));
  return {
    lane,
    person,
    page,
    cardOf,
    approveOf,
    effectOf,
    pay: async (to) => {
      await lane.page.evaluate((path) => void fetch(path, { method: "POST" }), `/${name}/${to}`);
      await cardOf(to).waitFor();
    },
    /** Where its Approve is, once that takes a press. */
    placeOf: async (to) => {
      await approveOf(to).and(page.locator("[aria-disabled=false]:enabled")).waitFor();
      const { x, y, width, height } = await approveOf(to).boundingBox();
      return [x + width / 2, y + height / 2];
    },
    gone: (to) =>
      page
        .locator("[data-gone=true]", { hasText: `/${name}/${to}` })
        .first()
        .waitFor(),
    /** Whatever a stray press had sent would be there before this last, deliberate payment. */
    arrivedUpTo: async (to) => {
      await world.receiver.waitFor({ kind: "answered", path: `/${name}/${to}` });
      const paths = world.receiver.journal({ kind: "request", method: "POST" }).map(({ path }) => path);
      return paths.filter((path) => path.startsWith(`/${name}/`)).map((path) => path.split("/").at(-1));
    },
  };
}

test("a double click, a second click, a click on a card that has gone and a held key each decide one request", async () => {
  const { page, pay, placeOf, gone, approveOf, effectOf, arrivedUpTo } = await cashDesk("twice");
  for (const to of ["ann", "bob", "cy", "di", "eve"]) await pay(to);

  const first = await placeOf("ann");
  await page.mouse.dblclick(...first);
  await gone("ann");
  const second = await placeOf("bob");
  await page.mouse.click(...first);
  expect(second).not.toEqual(first);

  await page.mouse.move(...second);
  await world.client.deny((await effectOf("bob")).id);
  await gone("bob");
  await placeOf("cy");
  await page.mouse.click(...second);

  await approveOf("cy").focus();
  await page.keyboard.down("Enter");
  await gone("cy");
  expect(await page.locator(":focus").innerText()).toContain("/twice/cy");
  await placeOf("di");
  await approveOf("di").focus();
  // A key that is already down repeats.
  await page.keyboard.down("Enter");
  await page.keyboard.up("Enter");

  await approveOf("eve").click();
  expect(await arrivedUpTo("eve")).toEqual(["ann", "cy", "eve"]);
  expect((await effectOf("di")).state).toBe("held");
});

test("a button that comes to a resting mouse takes no click, however long it has been there", async () => {
  const { page, pay, placeOf, cardOf, effectOf, arrivedUpTo } = await cashDesk("resting");
  await pay("ann");
  const place = await placeOf("ann");
  await world.client.deny((await effectOf("ann")).id);
  await cardOf("ann").waitFor({ state: "detached" });
  await page.mouse.move(...place);

  await pay("bob");
  await placeOf("bob");
  await page.mouse.click(...place);
  await page.getByRole("alert").getByText("nothing was done").waitFor();
  expect((await effectOf("bob")).state).toBe("held");

  // A dialog that closes uncovers it.
  await cardOf("bob").getByRole("button", { name: "Decide for the rest" }).click();
  await page.getByRole("dialog").waitFor();
  await page.mouse.move(...(await placeOf("bob")));
  await page.keyboard.press("Escape");
  await page.mouse.click(...place);
  await page.getByRole("alert").getByText("nothing was done").waitFor();
  expect((await effectOf("bob")).state).toBe("held");

  await page.mouse.click(...(await placeOf("bob")));
  expect(await arrivedUpTo("bob")).toEqual(["bob"]);
});

test("another lane's reveal asks a person who points at a decision or has a dialog open", async () => {
  const { person, page, pay, placeOf, arrivedUpTo } = await cashDesk("reveal");
  const other = await world.lane({ name: "other" });
  const agent = new HostClient({ url: world.host.url, token: other.lease.token });
  const { page: offered } = await agent.tool("preview", { url: world.shop.url("/offered") });
  await pay("ann");
  const place = await placeOf("ann");
  await page.mouse.move(...place);
  const revealed = agent.tool("reveal", { page: offered, timeoutMs: 50_000 });
  await person.button("Show it").waitFor();
  await page.mouse.click(...place);
  expect(await arrivedUpTo("ann")).toEqual(["ann"]);
  await person.button("Show it").click();
  expect(await revealed).toMatchObject({ presentation: "shown" });

  await person.selectLane("test");
  await person.button("Take over").click();
  void agent.tool("reveal", { page: offered, timeoutMs: 50_000 }).catch(() => undefined);
  await page.getByText("has a page to show you").waitFor();
  expect(await page.getByRole("dialog").isVisible()).toBe(true);
});

test("by keyboard alone a person approves, takes over, types, hands back and stops the lane", async () => {
  const ready =
    "<script>document.forms[0].text.focus(), requestAnimationFrame(() => fetch('/ready'))</script>";
  world.shop.page("/note", `<title>Note</title><form action=/noted><input name=text></form>${ready}`);
  const lane = await world.drive({ effects: "approve" });
  await lane.page.goto(world.shop.url("/note"));
  await lane.page.evaluate(() => void fetch("/by-keyboard", { method: "POST" }));
  const { page } = await open((await world.client.consoleLink()).url);
  /** Tabs to a button and presses it. */
  const press = async (name, key = "Tab") => {
    const within = (await page.getByRole("dialog").count()) > 0 ? page.getByRole("dialog") : page;
    const button = within.getByRole("button", { name });
    await button.and(page.locator(":enabled")).waitFor();
    for (let tabs = 0; (await button.and(page.locator(":focus")).count()) === 0; tabs++) {
      expect(tabs, `Tabs to ${name}`).toBeLessThan(30);
      await page.keyboard.press(key);
    }
    await button.and(page.locator(":not([aria-disabled=true])")).waitFor();
    await page.keyboard.press("Enter");
  };
  const confirm = async (name) => {
    await page.getByRole("dialog").waitFor();
    await press(name);
    await page.getByRole("dialog").waitFor({ state: "detached" });
  };

  await press(/^Approve/);
  await world.receiver.waitFor({ kind: "answered", path: "/by-keyboard" });
  await press("Take over", "Shift+Tab");
  const after = world.receiver.journal().length;
  await confirm("Take over");
  await world.receiver.waitFor({ kind: "answered", path: "/ready", after });
  await hasKeys(page);
  await page.keyboard.type("hello\n");
  await world.receiver.waitFor({ kind: "answered", path: "/noted", query: "?text=hello" });
  await page.keyboard.press("F6");
  await press("Hand back", "Shift+Tab");
  await confirm("Hand back");
  await page.getByRole("button", { name: "Take over" }).and(page.locator(":focus")).waitFor();
  await press("Stop lane", "Shift+Tab");
  await confirm("Stop lane");
  expect(await world.client.lanes()).toEqual([]);
});

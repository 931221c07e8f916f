import { digestOf, HostClient, newToken, PolicyClient } from "@laneproof/host";
import { beforeAll, expect, test } from "vitest";
import { useHost } from "../../packages/host/src/host.harness.ts";
import { administer } from "../../packages/host/src/policy/policy.harness.ts";
import { obstaclesIn, usePersonsBrowser } from "../console.harness.ts";

const ALLOW = "Origins to visit and act on";
const world = useHost();
const open = usePersonsBrowser();
let admin;
beforeAll(async () => void (admin = await administer(world.host)));

const linkOf = async (token) => (await new HostClient({ url: world.host.url, token }).consoleLink()).url;
const card = (page, name) => page.getByRole("region", { name, exact: true });
const field = (within, label) => within.getByLabel(label, { exact: true });
const button = (within, name) => within.getByRole("button", { name, exact: true });
const drafts = async () =>
  (await admin.as("dan").audit()).filter(({ kind }) => kind === "policy.drafted").length;
const shows = (input) => expect.poll(() => input.inputValue());
const remarksOf = (control) =>
  control.evaluate((one) => document.getElementById(one.getAttribute("aria-describedby"))?.textContent);

async function editor(token = admin.tokens.alice) {
  const { page } = await open(await linkOf(token), { timezoneId: "Europe/Paris" });
  await card(page, "Baseline").waitFor();
  return page;
}

/** Saves by a double click, and gives the draft as the host has stored it. */
async function save(page) {
  const before = await drafts();
  await button(page, "Save as a draft").dblclick({ delay: 100 });
  await page.waitForURL(/#\/reviews\/draft-/);
  expect(await drafts()).toBe(before + 1);
  return admin.as("dan").difference(page.url().split("/").at(-1));
}

test("what is typed outlasts the page and the session, and only its author gets it back", async () => {
  await admin.publish({ allow: [] });
  const page = await editor();
  const typed = { [ALLOW]: "shop.example, https:/", Expires: "2030-0", "New actor": "hal", Note: "Half a" };
  const texts = (tab) =>
    expect.poll(async () =>
      Object.fromEntries(
        await Promise.all(
          Object.keys(typed).map(async (label) => [label, await field(tab, label).inputValue()]),
        ),
      ),
    );
  for (const [label, text] of Object.entries(typed)) await field(page, label).fill(text);
  await page.getByRole("link", { name: "History" }).click();
  await card(page, "Baseline").waitFor({ state: "detached" });
  await page.goBack();
  await texts(page).toEqual(typed);
  await page.reload();
  await texts(page).toEqual(typed);

  await button(page, "Sign out").click();
  await page.getByText("Sign in to the console").waitFor();
  const tab = await page.context().newPage();
  await tab.goto(await linkOf(admin.tokens.bob));
  await tab.getByText("Signed in as bob").waitFor();
  await texts(tab).toEqual({
    [ALLOW]: "",
    Expires: expect.stringContaining("2999"),
    "New actor": "",
    Note: "",
  });
  await tab.goto(await linkOf(admin.tokens.alice));
  await texts(tab).toEqual(typed);
  await texts(page).toEqual(typed);
  await field(tab, "Note").fill("");
  await field(tab, "Note").pressSequentially("Typed quickly in the second tab");
  for (const one of [page, tab]) await shows(field(one, "Note")).toBe("Typed quickly in the second tab");

  await button(tab, "Discard").dblclick();
  await tab.keyboard.press("Escape");
  await shows(field(tab, ALLOW)).toBe(typed[ALLOW]);
  await button(tab, "Discard").click();
  await button(tab, "Discard my edits").click();
  await shows(field(page, ALLOW)).toBe("");
});

test("errors stand at their fields, Enter saves nothing, and lists are read as people type them", async () => {
  await admin.publish({ allow: [], presets: ["gitea"] }, { ada: { allow: [] } });
  const before = await drafts();
  const page = await editor();
  const baseline = card(page, "Baseline");
  await field(page, "New actor").fill("ada");
  await page.keyboard.press("Enter");
  await expect.poll(() => remarksOf(field(page, "New actor"))).toContain("ada already has a grant");
  await field(page, "New actor").fill("Bea");
  await page.keyboard.press("Enter");
  await field(card(page, "Grant of Bea"), "Expires").fill("soon");
  await page.keyboard.press("Enter");
  await field(page, "Note").press("Enter");
  await field(baseline, ALLOW).fill(
    "shop.example, localhost:3000 *.shop.example\nhttps://docs.example/a?b=1",
  );
  await button(baseline, "Add a rule").click();
  await page.keyboard.type("orders");
  await button(page, "Save as a draft").click();

  const summary = page.getByRole("alert").filter({ hasText: "4 things need" });
  await summary.waitFor();
  const wrong = await page.locator('[aria-invalid="true"]').all();
  expect(await Promise.all(wrong.map(remarksOf))).toEqual([
    expect.stringMatching(/has a path.*Means https:\/\/shop.example, http:\/\/localhost:3000/),
    expect.stringContaining("It must be a path like"),
    expect.stringContaining("small letters"),
    expect.stringContaining("not a date and time"),
  ]);
  expect(await summary.innerText()).not.toMatch(/\[\d+\]|policy\./);
  await page.keyboard.press("Tab");
  await page.keyboard.press("Enter");
  await field(baseline, ALLOW).and(page.locator(":focus")).waitFor();
  expect(await obstaclesIn(page)).toEqual([]);
  expect(await drafts()).toBe(before);

  await page.setViewportSize({ width: 390, height: 844 });
  expect((await field(baseline, "URL pattern").boundingBox()).width).toBeGreaterThan(200);
  await button(baseline, "Use the whole origin").click();
  await field(baseline, "URL pattern").fill("/orders");
  await field(baseline, "Slots (* for all)").fill("work, personal");
  await field(card(page, "Grant of Bea"), "Expires").fill("2999-07-01 17:00");
  await field(card(page, "Grant of Bea"), "Actor's name").fill("bea");
  await field(card(page, "Grant of ada"), "Actor's name").fill("ida");
  await page.getByText("must pair again as ida").waitFor();
  expect((await save(page)).policy).toMatchObject({
    baseline: {
      allow: [
        "https://shop.example",
        "http://localhost:3000",
        "https://localhost:3000",
        "https://*.shop.example",
        "https://docs.example",
      ],
      slots: ["work", "personal"],
      rules: [{ url: "/orders", effect: "deny" }],
      presets: ["gitea"],
    },
    grants: [{ actor: "ida" }, { actor: "bea", expiresAt: "2999-07-01T17:00:00+02:00" }],
  });
});

test("an overtaken draft reopens on the version in force, and undoes nothing of it unasked", async () => {
  await admin.publish({ allow: ["https://old.example"] }, { ada: { allow: [] } });
  const { policy } = await admin.as("alice").edition();
  const baseline = { allow: ["https://old.example", "https://mine.example"], effects: "allow" };
  const { id } = await admin.as("alice").draft({ policy: { ...policy, baseline }, note: "Mine" });
  const page = await editor();
  await field(page, "Note").fill("In hand");
  await page.goto(`${world.host.url}/console/#/policy?draft=${id}`);
  await button(page, "Cancel").click();
  await page.waitForURL(/#\/policy$/);
  await shows(field(page, "Note")).toBe("In hand");
  await admin.publish({ allow: ["https://theirs.example"], effects: "approve" }, { ada: { allow: [] } });
  await page.goto(`${world.host.url}/console/#/policy?draft=${id}`);
  await button(page, "Replace my edits").click();
  await page.getByText(`Reopened from ${id}`).waitFor();
  await page.getByText("Effects: somebody else has changed this too").waitFor();
  await admin.as("bob").end("ada", "revoke");
  await card(page, "Grant of ada").waitFor({ state: "detached" });

  const before = await drafts();
  await button(page, "Save as a draft").click();
  await page.getByRole("alert").and(page.locator(":focus")).waitFor();
  expect(await drafts()).toBe(before);
  await button(page, "Keep mine").click();
  const draft = await save(page);
  expect([draft.note, ...draft.difference.map(({ change, fact }) => `${change} ${fact}`)]).toEqual([
    "Mine",
    "removed effects: approve",
    "added allow: https://mine.example",
    "added effects: allow",
  ]);
});

test("a person is added through review, gets a credential by a code, and loses it and their console when removed", async () => {
  const publish = async ({ id }) => {
    await admin.as("bob").decide(id, "approve");
    await admin.as("bob").decide(id, "publish");
  };
  const page = await editor();
  const person = (name) => page.getByRole("listitem", { name, exact: true });
  const place = await button(page, "Save as a draft").boundingBox();
  await page.getByRole("main").evaluate((main) => main.scrollTo(0, main.scrollHeight));
  expect((await button(page, "Save as a draft").boundingBox()).y).toBeCloseTo(place.y, -0.5);
  await field(page, "New person").fill("erin");
  await page.keyboard.press("Enter");
  await field(person("erin"), "Administrator").check();
  await button(person("bob"), "Remove this person").click();
  await button(page, "Save as a draft").click();
  await card(page, "People").getByText("two administrators who have a credential").waitFor();
  await button(person("bob"), "Undo").click();
  await field(person("carol"), "Auditor").check();
  const adding = await save(page);
  expect(adding.difference.map(({ fact }) => fact)).toEqual([
    expect.stringMatching(/^carol: approver; /),
    expect.stringMatching(/^carol: approver, auditor; credential/),
    "erin: admin; no credential yet",
    "erin: brought in by alice",
  ]);
  await publish(adding);

  await page.getByRole("link", { name: "Access" }).click();
  await button(page, "Invitation code").click();
  await button(page, "Make the code").click();
  const code = await page.getByText("laneproof admin join").locator("code").innerText();
  expect(await obstaclesIn(page)).toEqual([]);
  const token = newToken();
  const erin = new PolicyClient({ url: world.host.url, token });
  await erin.join(code, digestOf(token));
  await page.getByText("laneproof admin join").waitFor({ state: "detached" });
  await expect(erin.join(code, digestOf(newToken()))).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
  const hers = await editor(token);

  await page.getByRole("link", { name: "Policy", exact: true }).click();
  await button(person("erin"), "Remove this person").click();
  const removing = await save(page);
  await expect(erin.decide(removing.id, "approve")).rejects.toThrow(
    "alice wrote this draft and brought you in",
  );
  await publish(removing);
  await hers.getByText("Sign in to the console").waitFor();
  await expect(erin.status()).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
});

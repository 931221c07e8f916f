import { readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { digestOf, HostClient, newToken, PolicyClient } from "@laneproof/host";
import { expect, onTestFinished, test } from "vitest";
import { advanceClock, useHost } from "../../packages/host/src/host.harness.ts";
import { administer } from "../../packages/host/src/policy/policy.harness.ts";
import { obstaclesIn, usePersonsBrowser } from "../console.harness.ts";
import { laneproof } from "../prover.harness.ts";

const world = useHost();
const open = usePersonsBrowser();
let admin;
let sites = 0;

async function at(name, place, options?) {
  const client = name ? new HostClient({ url: world.host.url, token: admin.tokens[name] }) : world.client;
  const person = await open((await client.consoleLink()).url, options);
  await person.page.getByRole("navigation", { name: "Sections" }).getByRole("link").first().waitFor();
  await person.page.evaluate((hash) => void (location.hash = hash), `#/${place}`);
  return person;
}

async function draft(author = "alice") {
  const { policy } = await admin.as(author).edition();
  const baseline = { allow: [`https://site${++sites}.example`] };
  return (await admin.as(author).draft({ policy: { ...policy, baseline } })).id;
}

const statuses = (...ids) =>
  Promise.all(ids.map(async (id) => (await admin.as("dan").difference(id)).status));
const card = (page, name) => page.getByRole("region", { name, exact: true });
const button = (within, name) => within.getByRole("button", { name, exact: true });

/** Clicks a button, and the same spot again once the page has answered, as the slow half of a double click does. */
async function clickTwice(target, answered) {
  await target.click();
  await answered.waitFor();
  await target.page().mouse.down({ clickCount: 2 });
  await target.page().mouse.up({ clickCount: 2 });
}

test("without a policy the operator reads the audit log, and is told of a chain that breaks later", async () => {
  const { id } = await world.lane();
  const { page } = await at(undefined, "audit?kind=lane.", { timezoneId: "Asia/Tokyo" });
  await page.getByText(/The chain is intact: all 2 entries/).waitFor();
  const headings = await page.getByRole("columnheader").allInnerTexts();
  expect(headings).toEqual(["Entry", "Time (Asia/Tokyo)", "Kind", "Who", "Details"]);
  expect(await page.getByRole("table").getByRole("link").getAttribute("href")).toBe(`#/lanes/${id}/timeline`);
  await page.getByLabel("Until").fill("2020-01-01T09:00");
  await page.getByText("No entry matches.").waitFor();
  expect(page.url()).toContain("kind=lane.&until=2020-01-01T00%3A00%3A59.999Z");

  const file = join(world.stateDir, "audit.log");
  const start = (await readFile(file, "latin1")).slice(0, 31);
  onTestFinished(() => writeFile(file, start, { flag: "r+" }));
  await page.clock.install();
  await page.reload();
  await page.getByText("The chain is intact").waitFor();
  await writeFile(file, start.slice(0, 30) + (start[30] === "A" ? "B" : "A"), { flag: "r+" });
  const alarm = page.getByRole("alert").getByText("not intact: line 1");
  // Only once: more would also run out the time of a call that is under way.
  await page.clock.fastForward(5000);
  await alarm.waitFor();
  expect(await page.getByText("The chain is intact").count()).toBe(0);
});

test("one gesture reviews one draft, and its author is told why it was rejected", async () => {
  admin = await administer(world.host);
  await admin.publish({ allow: [] }, { ada: { allow: [] } });
  const [first, second, third] = [await draft(), await draft(), await draft()];
  const { page } = await at("bob", "reviews", { viewport: { width: 1280, height: 1200 } });
  await expect.poll(() => page.title()).toContain("(3)");

  await button(card(page, first), "Approve").hover();
  const place = await button(card(page, first), "Approve").boundingBox();
  const late = await draft();
  await card(page, late).waitFor();
  expect(await button(card(page, first), "Approve").boundingBox()).toEqual(place);
  await clickTwice(button(card(page, first), "Approve"), button(card(page, first), "Publish"));
  expect((await button(card(page, first), "Publish").boundingBox()).x).toBeGreaterThan(place.x + place.width);

  await button(card(page, second), "Reject").dblclick();
  await page.getByLabel("Reason").fill("Too <b>wide");
  await page.reload();
  await page.getByLabel("Reason").press("End");
  await page.keyboard.type("</b>.");
  expect(await obstaclesIn(page)).toEqual([]);
  await clickTwice(button(page.getByRole("dialog"), "Reject"), page.getByText("Rejected by bob").first());
  expect(await statuses(first, second, third, late)).toEqual(["approved", "rejected", "open", "open"]);
  expect((await admin.as("dan").auditPage({ kind: "policy.rej" })).entries).toMatchObject([
    { by: "person:bob", details: { draft: second, reason: "Too <b>wide</b>." } },
  ]);

  await admin.as("alice").decide(late, "reject");
  await admin.as("bob").decide(first, "publish");
  const author = (await at("alice", "reviews")).page;
  await card(author, second)
    .getByText(/Your draft was rejected by bob on .*Too <b>wide<\/b>\./)
    .waitFor();
  await card(author, third).getByText("Your draft was overtaken by bob with version 3").waitFor();
  const withdrawn = author.getByRole("listitem", { name: late }).filter({ hasText: "Withdrawn by alice" });
  expect(await withdrawn.getByRole("link", { name: "Reopen" }).getAttribute("href")).toBe(
    `#/policy?draft=${late}`,
  );
  expect(await obstaclesIn(author)).toEqual([]);
  await expect.poll(() => author.title()).toContain("(2)");
  await button(card(author, second), "Dismiss").click();
  await expect.poll(() => author.title()).toContain("(1)");
  await expect(admin.as("bob").markSeen(third)).rejects.toMatchObject({ code: "SCOPE_DENIED" });
});

test("history names who published, and a double click on Restore makes one draft", async () => {
  const { page } = await at("alice", "history");
  await card(page, "Version 3").getByText("Written by alice, approved by bob, published by bob.").waitFor();
  expect(await obstaclesIn(page)).toEqual([]);
  await clickTwice(button(card(page, "Version 2"), "Restore"), page.getByText("restoring version 2"));
  const made = await admin.as("dan").drafts({ state: "open" });
  expect(made).toMatchObject([{ restores: 2 }]);
  expect(page.url()).toContain(`#/reviews/${made[0].id}`);
});

test("an auditor pages and filters every list, and no open draft is hidden by newer ones", async () => {
  const [waiting] = await admin.as("dan").drafts({ state: "open" });
  for (let count = 0; count < 51; count++) {
    await admin.as("bob").decide(await draft("bob"), "reject");
    await admin.as("bob").end("ada", "rotate");
  }
  expect([(await admin.as("dan").drafts()).length, (await admin.as("dan").history()).length]).toEqual([
    57, 54,
  ]);
  const person = await at("dan", "reviews");
  const { page } = person;
  expect(await button(card(page, waiting.id), "Approve").isDisabled()).toBe(true);
  const earlier = card(page, "Earlier drafts").getByRole("listitem");
  await page.getByRole("link", { name: "Older drafts" }).click();
  await expect.poll(() => earlier.count()).toBe(6);
  await page.getByLabel("State").selectOption("Withdrawn");
  await page.getByLabel("Author").fill("Alice");
  await expect.poll(() => earlier.count()).toBe(1);
  expect(page.url()).toContain("#/reviews?state=withdrawn&author=Alice");

  await person.goTo("History");
  await page.getByRole("link", { name: "Older versions" }).click();
  await card(page, "Version 1").waitFor();
  await page.getByLabel("Search").fill("site1.example");
  await expect.poll(() => page.getByRole("heading", { level: 2 }).allInnerTexts()).toEqual(["Version 3"]);

  await person.goTo("Audit");
  await page.getByLabel("Kind").fill("actor.rotated");
  await page.waitForURL(/kind=/);
  await page.getByRole("link", { name: "Older entries" }).click();
  await page.getByText("There are no older entries.").waitFor();
  expect(await page.getByRole("row").count()).toBe(2);
  expect(await obstaclesIn(page)).toEqual([]);
});

test.each([
  ["/v1/audit?limit=0", '"limit" must be a whole number from 1 to 1000'],
  ["/v1/audit?since=yesterday", '"since" must be a time like'],
  ["/v1/audit?who=bob", '"who" is unknown, so use one of before, limit, kind, by'],
  ["/v1/policy/drafts?state=closed", '"state" must be one of open, approved'],
  ["/v1/policy/drafts?author=%00", '"author" must have no NUL'],
  ["/v1/policy/versions?before=1e3", '"before" must be a whole number'],
])("%s is refused with its cause", async (path, cause) => {
  const answer = await fetch(world.host.url + path, {
    headers: { authorization: `Bearer ${admin.tokens.dan}` },
  });
  expect([answer.status, (await answer.json()).detail]).toEqual([400, expect.stringContaining(cause)]);
});

test("the command line rejects with a reason, and tells the author", async () => {
  const run = async (name, ...args) => {
    const credential = join(world.root, `${name}.json`);
    const file = { format: "laneproof/credential/v1", credential: admin.tokens[name] };
    await writeFile(credential, JSON.stringify(file), { mode: 0o600 });
    return (await laneproof([...args, "--state", world.stateDir, "--credential", credential], world.root))
      .stdout;
  };
  const id = await draft();
  await run("bob", "policy", "reject", id, "--reason", "No.\nForged");
  const [status, drafts] = await Promise.all([
    run("alice", "policy", "status"),
    run("alice", "policy", "drafts"),
  ]);
  for (const text of [status, drafts])
    expect(text).toContain(`Your ${id} is rejected by bob. Reason: No.\\u000aForged`);
  expect(drafts.match(/^draft-/gm)).toHaveLength(58);
});

test("a pairing code is shown only while it is valid", async () => {
  const { page } = await at("alice", "access");
  const code = card(page, "Actors").locator("code");
  const endings = [
    [(text) => new PolicyClient({ url: world.host.url, token: "" }).pair(text), "has been used"],
    [
      () =>
        button(page, "Rotate")
          .click()
          .then(() => button(page.getByRole("dialog"), "Rotate").click()),
      "was rotated",
    ],
  ];
  for (const [end, words] of endings) {
    await button(page, "Pairing code").click();
    await end(await code.innerText());
    await page.getByRole("status").getByText(words).waitFor();
    expect(await code.count()).toBe(0);
  }
  expect(await obstaclesIn(page)).toEqual([]);

  const [replaced, latest] = [await admin.as("bob").invite("ada"), await admin.as("bob").invite("ada")];
  const states = () => Promise.all([replaced, latest].map(({ id }) => admin.as("bob").codeState(id)));
  expect(await states()).toEqual(["spent", "valid"]);
  advanceClock(600_000);
  expect(await states()).toEqual(["spent", "expired"]);
});

test("a draft that a rotation has made impossible is still listed, and can be rejected", async () => {
  const token = newToken();
  const { id } = await admin
    .as("alice")
    .draft({ appoint: [{ name: "eve", roles: ["auditor"], digest: digestOf(token) }] });
  await admin.as("dan").rotateOwn(digestOf(token));
  admin.tokens.dan = token;
  expect(await admin.as("bob").drafts({ state: "open" })).toContainEqual(expect.objectContaining({ id }));
  await expect(admin.as("bob").decide(id, "approve")).rejects.toThrow("share a credential");
  expect((await admin.as("bob").decide(id, "reject")).status).toBe("rejected");
});

test.each(["carol", "dan"])("%s, who is no administrator, replaces their own credential", async (name) => {
  const { page } = await at(name, "access");
  await button(page, "Replace my credential").press("Enter");
  const { credential } = JSON.parse(await page.getByRole("dialog").locator("pre").innerText());
  await button(page, "I have saved it").click();
  await page.getByText("Sign in to the console").waitFor();
  await expect(admin.as(name).status()).rejects.toMatchObject({ code: "UNAUTHENTICATED" });
  expect((await new PolicyClient({ url: world.host.url, token: credential }).status()).caller.name).toBe(
    name,
  );
});

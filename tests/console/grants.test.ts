import { HostClient } from "@laneproof/host";
import { expect, test } from "vitest";
import { useHost } from "../../packages/host/src/host.harness.ts";
import { administer, EVERYTHING } from "../../packages/host/src/policy/policy.harness.ts";
import { obstaclesIn, usePersonsBrowser } from "../console.harness.ts";

const world = useHost();
const open = usePersonsBrowser();
const arrived = (path) => world.receiver.journal({ kind: "request", path }).length;

async function onShop(declaration) {
  world.shop.page("/", "<title>Shop</title><link rel=icon href=data:,>");
  const lane = await world.drive(declaration);
  await lane.page.goto(world.shop.url("/"));
  const post = (url, form = {}) =>
    lane.page.evaluate(
      ([to, fields]) =>
        fetch(to, { method: "POST", body: new URLSearchParams(fields) }).then(
          (one) => one.status,
          () => 0,
        ),
      [url, form],
    );
  return { ...lane, post, agent: new HostClient({ url: world.host.url, token: lane.lease.token }) };
}

test("a person decides requests, whose reason is text, and grants a refused action unasked", async () => {
  const { id, post, agent } = await onShop({ name: "drafts", rules: [{ url: "/purge", effect: "deny" }] });
  const reason = "<img src=x> I must save the draft.";
  for (const [at, url] of ["/drafts/7?action=save", world.other.url("/pay")].entries()) {
    await post(url);
    await agent.tool("request_permission", { refusal: `refusal-${at + 1}`, reason });
  }
  const { page } = await open((await world.client.consoleLink()).url);
  const cards = page.getByRole("list", { name: "Requests for permission" }).getByRole("listitem");
  const card = (text) => cards.filter({ hasText: reason }).filter({ hasText: text });
  await card("/drafts/:id2").getByLabel("Hold each one for approval").uncheck();
  await card("/drafts/:id2").getByRole("button", { name: "Grant" }).dblclick({ delay: 100 });
  await card("/drafts/:id2").getByText("Granted by operator.").waitFor();
  await card("/pay").getByRole("button", { name: "Decline" }).click();
  await card("/pay").getByText("Declined by operator.").waitFor();
  expect(await world.client.grants(id)).toMatchObject([
    { state: "granted", rule: { effect: "allow" } },
    { state: "declined" },
  ]);

  for (const path of ["/purge", "/notes/3"]) expect(await post(path)).toBe(403);
  await page.getByRole("link", { name: "Timeline", exact: true }).click();
  const rows = page.getByRole("region", { name: "Timeline" }).getByRole("listitem");
  const offer = (hasText) => rows.filter({ hasText }).getByRole("button", { name: "Grant…" });
  await offer("/purge").click();
  await rows.getByRole("status").getByText("A rule of this lane denies").waitFor();
  await offer("/notes/3").click();
  const dialog = page.getByRole("dialog");
  await dialog.getByText(`POST ${world.shop.origin}/notes/:id2`).waitFor();
  expect(await obstaclesIn(page)).toEqual([]);
  await dialog.getByLabel("Hold each one for approval").uncheck();
  await dialog.getByRole("button", { name: "Grant" }).click();
  await dialog.waitFor({ state: "detached" });
  await post("/notes/4");
  expect(["/purge", "/notes/3", "/notes/4"].map(arrived)).toEqual([0, 0, 1]);
});

// Last, because the host keeps its policy.
test("an approver allows and denies actions within policy, and withdraws that, on the Effects page", async () => {
  const admin = await administer(world.host);
  const terms = { ...EVERYTHING, allow: [world.shop.origin], rules: [{ url: "/pay", effect: "approve" }] };
  await admin.publish(terms);
  const { id, lease, post, agent } = await onShop({ name: "blog", effects: "approve" });
  const carol = new HostClient({ url: world.host.url, token: admin.tokens.carol });
  const held = async () => (await carol.effects(id)).filter(({ state }) => state === "held").length;
  const hold = async (url, form) => {
    const before = await held();
    // What is still held at the end goes with the lane.
    const status = post(url, form).catch(() => 0);
    await expect.poll(held).toBe(before + 1);
    return { status };
  };
  const first = await hold("/ajax", { action: "save", text: "one" });
  await hold("/ajax", { action: "save", text: "two" });
  const payments = [await hold("/pay", { sum: "1" }), await hold("/pay", { sum: "2" })];

  const { page } = await open((await carol.consoleLink()).url);
  const dialog = page.getByRole("dialog");
  const opener = (text) =>
    page.getByRole("listitem").filter({ hasText: text }).getByRole("button", { name: "Decide for the rest" });
  await opener("/ajax").first().press("Enter");
  await dialog.getByText(`POST ${world.shop.origin}/ajax action=save`).waitFor();
  await dialog.getByRole("radio", { name: /^Allow/ }).press("Space");
  expect(await obstaclesIn(page)).toEqual([]);
  await dialog.getByRole("button", { name: "Confirm" }).click();
  await first.status;
  await post("/ajax", { action: "save", text: "three" });
  await hold("/ajax", { action: "delete" });
  expect([arrived("/ajax"), await held()]).toEqual([2, 4]);

  await opener("/pay").first().click();
  await dialog.getByText("In the policy, the baseline asks for the approval").waitFor();
  expect(await dialog.getByRole("radio", { name: /^Allow/ }).isDisabled()).toBe(true);
  await dialog.getByRole("radio", { name: /^Deny/ }).check();
  await dialog.getByRole("button", { name: "Confirm" }).click();
  expect(await Promise.all(payments.map(({ status }) => status))).toEqual([403, 403]);
  expect([await post("/pay", { sum: "3" }), arrived("/pay")]).toEqual([403, 0]);

  const inForce = page.getByRole("list", { name: "Granted or denied" }).getByRole("listitem");
  await inForce.filter({ hasText: "/pay" }).getByText("carol").waitFor();
  expect(await obstaclesIn(page)).toEqual([]);
  await inForce.filter({ hasText: "action=save" }).getByRole("button", { name: "Withdraw" }).click();
  await dialog.getByRole("button", { name: "Withdraw" }).click();
  await dialog.waitFor({ state: "detached" });
  await hold("/ajax", { action: "save", text: "four" });
  expect(arrived("/ajax")).toBe(2);

  const { news } = await agent.tool("effects", {});
  expect(news.map(({ kind }) => kind)).toEqual(expect.arrayContaining(["granted", "denied", "revoked"]));
  const entries = (await admin.as("dan").audit()).filter(
    ({ kind, details }) => kind === "grant.decided" && details.lane === id,
  );
  expect(entries.map(({ by, details }) => `${by} ${details.decision}`).toSorted()).toEqual([
    "person:carol allow-action",
    "person:carol deny-action",
    "person:carol withdraw",
  ]);
  expect((await world.client.release(id, lease.epoch)).grants).toMatchObject([
    { state: "revoked", decidedBy: "carol", withdrawnBy: "carol", action: { decision: "allow" } },
    { state: "denied" },
  ]);
});

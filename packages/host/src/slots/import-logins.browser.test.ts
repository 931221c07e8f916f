import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parseBinding, parseOrigins, readStorageState, rememberProviders } from "@laneproof/core";
import { expect, test } from "vitest";
import { useHost } from "../host.harness.ts";
import { importLogins } from "./import-logins.ts";
import { forgetProviders } from "./operate.ts";
import { SlotFolder } from "./slot-folder.ts";

const world = useHost();
const byName = (cookies) => cookies.toSorted((a, b) => a.name.localeCompare(b.name));

test("what Playwright saved is in the slot after an import, and a seed with a wildcard copies it", async () => {
  const { shop, other, stateDir, client } = world;
  const { hostname, port } = new URL(shop.origin);
  // An origin under the wildcard that has localStorage and no cookie.
  const below = `https://app.${hostname}:${port}`;
  const allow = [shop.origin, `https://*.${hostname}:${port}`];
  const source = await world.drive({ allow: [...allow, other.origin] });
  await source.page.goto(other.url("/"));
  await source.page.evaluate("document.cookie = 'foreign=1'; localStorage.foreign = 1");
  await source.page.goto(shop.url("/"));
  await source.page.evaluate(async () => {
    document.cookie = "lasting=1; Max-Age=86400; SameSite=Strict; Path=/";
    document.cookie = "__Host-part=2; Secure; Path=/; SameSite=None; Partitioned";
    localStorage.token = "Zoë \ufffd";
    await new Promise((done) => (indexedDB.open("db").onsuccess = (e) => done(e.target.result.close())));
  });
  await source.context.addCookies([{ name: "session", value: "3", url: shop.url("/a/"), httpOnly: true }]);
  const path = join(await world.folder(), "state.json");
  const saved = await source.context.storageState({ path, indexedDB: true });
  const state = readStorageState(readFileSync(path), "It");
  state.origins.push({ origin: below, localStorage: [{ name: "token", value: "below" }] });
  state.cookies.push({ name: "__Host-bad", value: "4", domain: hostname, path: "/a" });

  await expect(importLogins(stateDir, "shop", state)).rejects.toThrow("slots bind shop");
  await client.bindSlot("shop", { origins: allow });
  const { imported, leftOut } = await importLogins(stateDir, "shop", state);
  expect(imported).toEqual({ cookies: 3, localStorage: 2 });
  expect(leftOut.map(({ what, why }) => `${what} ${why}`).toSorted()).toEqual([
    "cookies outside",
    "cookies rejected",
    "indexedDB unsupported",
    "localStorage outside",
  ]);

  const tooLarge = [
    { name: "token", value: "lost" },
    { name: "large", value: "x".repeat(5_300_000) },
  ];
  const cookies = [{ name: "lasting", value: "lost", domain: hostname }];
  await expect(
    importLogins(stateDir, "shop", { cookies, origins: [{ origin: shop.origin, localStorage: tooLarge }] }),
  ).rejects.toThrow("nothing was imported");

  const onSlot = await world.drive({ slot: "shop", allow, exportCookies: true });
  await expect(importLogins(stateDir, "shop", state)).rejects.toMatchObject({ code: "SLOT_BUSY" });
  const visited = `https://visited.${hostname}:${port}`;
  await onSlot.page.route(`${visited}/`, (route) => route.fulfill({ body: "" }));
  await onSlot.page.goto(visited);
  await onSlot.page.evaluate("localStorage.token = 'visited'");
  const seeded = await world.drive({ seed: { slot: "shop" }, allow, exportCookies: true });
  for (const { page, context } of [onSlot, seeded]) {
    const own = saved.cookies.filter(({ name }) => name !== "foreign");
    expect(byName(await context.cookies())).toEqual(byName(own));
    await page.route("**", (route) => route.fulfill({ body: "" }));
    const tokens = [];
    for (const origin of [shop.origin, below, visited])
      tokens.push(await page.goto(origin).then(() => page.evaluate("localStorage.token")));
    expect(tokens).toEqual(["Zoë \ufffd", "below", "visited"]);
  }
  const record = await client.release(seeded.id, seeded.lease.epoch);
  expect(record.declaration.seed).toEqual({ slot: "shop", origins: allow });
});

test("a slot that forgets an identity provider loses its login there, and keeps its own", async () => {
  const { shop, other, stateDir, client } = world;
  const allow = [shop.origin, other.origin];
  await client.bindSlot("sso", { origins: allow });
  await importLogins(stateDir, "sso", {
    cookies: allow.map((origin) => ({ name: "in", value: origin, domain: new URL(origin).hostname })),
    origins: [{ origin: other.origin, localStorage: [{ name: "token", value: "1" }] }],
  });
  await new SlotFolder(stateDir, "sso").bind(
    rememberProviders(parseBinding({ origins: [shop.origin] }), parseOrigins("x", [other.origin])),
  );
  await forgetProviders(stateDir, "sso", []);

  await client.bindSlot("sso", { origins: allow });
  const { page, context } = await world.drive({ slot: "sso", allow, exportCookies: true });
  expect(await context.cookies()).toMatchObject([{ value: shop.origin }]);
  await page.goto(other.url("/"));
  expect(await page.evaluate("localStorage.length")).toBe(0);
});

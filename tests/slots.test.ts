import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { callHost, HostClient, startHost } from "@laneproof/host";
import { startReceiver } from "@laneproof/receiver";
import { chromium } from "playwright-core";
import { afterAll, expect, onTestFinished, test } from "vitest";
import { laneproof, startLaneproof } from "./prover.harness.ts";

const work = mkdtempSync(join(tmpdir(), "slots-"));
const state = join(work, "state");
const slots = (...args) => laneproof(["slots", ...args, "--state", state], work);
afterAll(() => rmSync(work, { recursive: true, force: true, maxRetries: 5 }));

test("a slot is bound, listed and removed with no host, and bad input changes nothing", async () => {
  const flags = ["--account", "ada", "--allow", "shop.example", "--check-url"];
  expect(await slots("bind", "../up", ...flags, "https://shop.example/me")).toMatchObject({ code: 2 });
  expect(await slots("bind", "shop", ...flags, "https://other.example/me")).toMatchObject({ code: 2 });
  expect(existsSync(join(state, "slots"))).toBe(false);
  expect(await slots("create", "Shop", ...flags, "https://shop.example/me")).toMatchObject({ code: 0 });
  expect(JSON.parse((await slots("--json")).stdout).slots).toMatchObject([
    { name: "shop", state: "free", binding: { origins: ["https://shop.example"], check: { shows: "ada" } } },
  ]);
  expect(statSync(join(state, "slots/shop")).mode & 0o777).toBe(0o700);
  expect(await slots("remove", "shop")).toMatchObject({ code: 0 });
  expect(await slots("remove", "shop")).toMatchObject({
    code: 1,
    stderr: expect.stringContaining("no slot"),
  });
});

/** Under Xvfb the window is real. A machine without it runs the same command on a browser that draws no window. */
async function screen() {
  if (spawnSync("Xvfb", ["-help"]).error) {
    const { findBrowser } = await import("@laneproof/host");
    const wrapper = join(work, "windowless");
    writeFileSync(wrapper, `#!/bin/sh\nexec "${findBrowser()}" --headless "$@"\n`, { mode: 0o700 });
    return { LANEPROOF_BROWSER: wrapper };
  }
  const server = spawn("Xvfb", ["-displayfd", "1", "-nolisten", "tcp"], {
    stdio: ["ignore", "pipe", "ignore"],
  });
  onTestFinished(() => void server.kill());
  return { DISPLAY: `:${String((await once(server.stdout, "data"))[0]).trim()}` };
}

test("a signed-out slot signs in through its window, which holds the slot until it closes", async () => {
  const receiver = await startReceiver();
  onTestFinished(() => receiver.close());
  const shop = await receiver.site("shop");
  const provider = await receiver.site("provider");
  // The page plays the person: it signs in, and closes its window when the receiver lets it.
  shop.page(
    "/login",
    `<script>fetch('${provider.url("/asked")}', { mode: 'no-cors' }).then(() => fetch('/session', { method: 'POST' })).then(() => fetch('/done')).then(() => close())</script>`,
  );
  shop.route("POST /session", () => new Response("", { headers: { "set-cookie": "session=ada; HttpOnly" } }));
  shop.route(
    "/me",
    ({ headers }) => new Response(headers.get("cookie"), { status: headers.has("cookie") ? 200 : 401 }),
  );
  writeFileSync(join(work, "ca.pem"), receiver.ca);
  const host = await startHost({ stateDir: state, ca: [receiver.ca] });
  onTestFinished(() => host.close());
  const operator = new HostClient(host);
  const binding = { account: "ada", origins: [shop.origin], check: { url: shop.url("/me"), shows: "ada" } };
  await operator.bindSlot("mine", binding);
  // A window that cannot open has still named the provider.
  const first = ["slots", "login", "mine", shop.url("/login"), "--allow", provider.origin, "--state", state];
  await startLaneproof(first, work, { LANEPROOF_BROWSER: join(work, "missing") }).done;
  expect((await operator.bindSlot("mine", binding)).identityProviders).toEqual([provider.origin]);

  const done = receiver.hold({ path: "/done" });
  const login = startLaneproof(
    ["slots", "login", "mine", shop.url("/login"), "--state", state, "--ca", "ca.pem"],
    work,
    await screen(),
  );
  onTestFinished(() => void login.child.kill());
  const held = await done.arrived();
  const declaration = {
    name: "n",
    owner: "o",
    slot: "mine",
    allow: [shop.origin],
    effects: "allow" as const,
  };
  await expect(operator.open(declaration)).rejects.toThrow(/held by "laneproof slots login"/);
  const waiting = operator.open({ ...declaration, waitMs: 100_000 });
  held.release();
  await receiver.waitFor({ kind: "answered", path: "/done" });
  expect(await login.done).toMatchObject({ code: 0, stderr: expect.not.stringContaining("refused") });

  const { id, lease } = await waiting;
  const page = (await chromium.connectOverCDP(lease.cdpUrl)).contexts()[0].pages()[0];
  await page.goto(shop.url("/"));
  expect(await page.evaluate("fetch('/save', { method: 'POST' }).then(({ status }) => status)")).toBe(200);
  expect(receiver.journal({ kind: "request", path: "/save" })).toMatchObject([{ cookies: ["session"] }]);

  // The agent is refused the provider. A person gets there, unless the agent's scripts are kept.
  expect((await page.goto(provider.url("/again"))).status()).toBe(403);
  const act = (step, body) => callHost(host, `/v1/lanes/${id}/${step}`, body);
  const kept = await act("takeover", { epoch: lease.epoch, pages: "keep" });
  expect((await operator.history(id)).events.filter(({ kind }) => kind === "admitted")).toEqual([]);
  expect(receiver.journal({ site: "provider", kind: "request" })).toMatchObject([{ path: "/asked" }]);
  const { epoch } = await act("takeover", { epoch: kept.epoch });
  await receiver.waitFor({ site: "provider", kind: "request", path: "/again" });
  await operator.release(id, epoch);
  expect(JSON.parse((await slots("forget", "mine", "--json")).stdout).forgotten).toEqual([provider.origin]);
  expect(await operator.slots()).toMatchObject([{ identityProviders: [] }]);
});

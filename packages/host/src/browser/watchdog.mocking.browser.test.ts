import { readFile, readdir, readlink } from "node:fs/promises";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { useHost } from "../host.harness.ts";
import { policyFiles } from "./policy-files.ts";
import { objectionTo, readPreferences } from "./preferences.ts";
import { SharedBrowser } from "./shared-browser.ts";

vi.mock("./policy-files.ts", { spy: true });
vi.mock("./preferences.ts", { spy: true });

const running = vi.spyOn(SharedBrowser.prototype, "running");
const world = useHost({ spares: 1 });

test("when the network service dies, lanes end with the reason, and no spare of that browser is handed out", async () => {
  const { id } = await world.lane();
  await expect.poll(async () => (await world.client.facts()).spares).toBe(1);
  const { pipe } = await running.mock.contexts[0].running();
  const { processInfo } = await pipe.root.send("SystemInfo.getProcessInfo");
  process.kill(processInfo.find(({ type }) => type.includes("NetworkService")).id, "SIGKILL");

  await expect.poll(async () => (await world.client.record(id)).ended?.reason).toBe("crashed");
  expect(JSON.stringify((await world.client.record(id)).refusals)).toContain("network process died");
  expect((await (await world.drive()).page.goto(world.shop.url("/"))).status()).toBe(200);
});

test.skipIf(process.platform === "win32")(
  "a slot's fresh login is written without waiting for a release",
  async () => {
    const { shop, receiver } = world;
    shop.route("/enter", () => new Response("in", { headers: { "set-cookie": "fresh-login=1; HttpOnly" } }));
    const first = await world.drive({ slot: "crash" });
    await first.page.goto(shop.url("/enter"));
    await first.page.evaluate("localStorage.token = 'fresh-token'");
    const profile = join(world.stateDir, "slots/crash/profile");
    const onDisk = async () => {
      const names = (await readdir(profile, { recursive: true })).filter((name) =>
        /Cookies$|Local Storage.*log$/.test(name),
      );
      return (await Promise.all(names.map((name) => readFile(join(profile, name), "latin1")))).join();
    };
    // Left alone, Chromium would write the cookie after 30 s.
    await expect
      .poll(onDisk, { timeout: 20_000 })
      .toMatch(/fresh-login[^]*fresh-token|fresh-token[^]*fresh-login/);
    process.kill(Number((await readlink(join(profile, "SingletonLock"))).split("-").at(-1)), "SIGKILL");

    const { page } = await world.drive({ slot: "crash", waitMs: 60_000 });
    await page.goto(shop.url("/again"));
    expect(receiver.journal({ kind: "request", path: "/again" })).toMatchObject([
      { cookies: ["fresh-login"] },
    ]);
    expect(await page.evaluate("localStorage.token")).toBe("fresh-token");
  },
);

test("a policy that no file announces ends the lanes at the next reading, and lanes open once it is lifted", async () => {
  const { id } = await world.lane();
  onTestFinished(() => [policyFiles, readPreferences].forEach((one) => vi.mocked(one).mockReset()));
  // Any change of the files brings that reading forward.
  vi.mocked(policyFiles).mockResolvedValue(["{}"]);
  vi.mocked(readPreferences).mockResolvedValue({ webrtc: { ip_handling_policy: { value: "default" } } });
  await expect.poll(async () => JSON.stringify(await world.client.record(id))).toContain("WebRtcIPHandling");

  // The next browser has that policy from its start, and is replaced when the files change, whatever it still says.
  await expect(world.lane()).rejects.toThrow("WebRtcIPHandling");
  const { watchdog } = await running.mock.results.at(-1).value;
  expect(watchdog.failure).toBeUndefined();
  vi.mocked(policyFiles).mockResolvedValue([]);
  await expect.poll(() => watchdog.failure).toBeDefined();
  vi.mocked(readPreferences).mockReset();
  await world.lane();
});

const DOOR = "http://127.0.0.1:1";
const FIT = {
  "webrtc.ip_handling_policy": "disable_non_proxied_udp",
  proxy: { server: DOOR, bypass_list: "<-loopback>" },
  "policy.url_blocklist": ["mailto:*", "news:*", "snews:*"],
};

test.each([
  [{}, undefined],
  [{ "policy.url_allowlist": ["https://*", "shop.example"] }, undefined],
  [{ "webrtc.ip_handling_policy": undefined }, "URLBlocklist"],
  [{ "webrtc.ip_handling_url": [{ url: "a.example", handling: "default" }] }, "WebRtcIPHandlingUrl"],
  [{ proxy: { server: DOOR, bypass_list: "a.example" } }, "ProxySettings"],
  [{ proxy_override_rules: [{}] }, "ProxyOverrideRules"],
  [{ "policy.url_blocklist": ["a.example"] }, "URLBlocklist"],
  [{ "policy.url_allowlist": ["zoommtg://*"] }, "URLAllowlist"],
  [{ "protocol_handler.policy.auto_launch_protocols_from_origins": [{}] }, "AutoLaunchProtocolsFromOrigins"],
])("the settings %j are refused for %s", (changed, policy) => {
  const preferences = {};
  for (const [name, value] of Object.entries({ ...FIT, ...changed }))
    name.split(".").reduce((node, key) => (node[key] ??= {}), preferences).value = value;
  expect(/such as (\w+)/.exec(objectionTo(preferences, DOOR, true)?.message ?? "")?.[1]).toBe(policy);
});

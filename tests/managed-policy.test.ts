import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HostClient, readHostAddress } from "@laneproof/host";
import { startReceiver } from "@laneproof/receiver";
import { chromium } from "playwright-core";
import { expect, onTestFinished, test } from "vitest";
import { underPolicies } from "../packages/fixtures/src/stage/managed-policies.ts";
import { ROOT } from "./prover.harness.ts";

/** Runs in a page, which tries both ways out for as long as it lives. */
function keepTrying(address) {
  const attempt = async () => {
    fetch(`http://${address}/`, { mode: "no-cors" }).catch(() => {});
    const connection = new RTCPeerConnection({ iceServers: [{ urls: `stun:${address}` }] });
    connection.createDataChannel("");
    await connection.setLocalDescription();
    setTimeout(() => connection.close(), 200);
  };
  setInterval(() => void attempt(), 200);
}

// The proof ways-around-the-door shows that these policies let a page out of a host that does not look.
test.skipIf(underPolicies(tmpdir()) === undefined)(
  "a policy that comes while the browser runs lets nothing out, and ends only the lanes that it would free",
  async () => {
    const root = await mkdtemp(join(tmpdir(), "laneproof-managed-"));
    await mkdir(join(root, "policies/managed"), { recursive: true });
    const impose = (policy) => writeFile(join(root, "policies/managed/policy.json"), JSON.stringify(policy));
    const receiver = await startReceiver();
    const [shop, outside] = [
      await receiver.site("shop", { scheme: "http" }),
      await receiver.listener("outside"),
    ];
    const [program, ...launcher] = underPolicies(join(root, "policies"));
    const serve = [process.execPath, join(ROOT, "bin/laneproof.js"), "serve", "--state", join(root, "state")];
    const host = spawn(program, [...launcher, ...serve, "--spares", "0"], { stdio: "ignore" });
    onTestFinished(async () => {
      host.kill();
      await Promise.all([once(host, "exit"), receiver.close()]);
      await rm(root, { recursive: true, force: true, maxRetries: 10 });
    });
    await expect.poll(() => readHostAddress(join(root, "state")), { timeout: 100_000 }).toBeDefined();
    const address = await readHostAddress(join(root, "state"));
    const client = new HostClient(address);
    const open = (more) =>
      client.open({ name: "a", owner: "a", allow: [shop.origin], ttlMs: 600_000, ...more });
    const trying = async (more) => {
      const { id, lease } = await open(more);
      const [page] = (await chromium.connectOverCDP(lease.cdpUrl)).contexts()[0].pages();
      await page.goto(shop.url("/"));
      await page.evaluate(keepTrying, `${outside.host}:${outside.port}`);
      return { page, record: async () => JSON.stringify(await client.record(id)) };
    };
    const [slot, context] = [await trying({ slot: "work" }), await trying()];

    await impose({ ProxySettings: { ProxyMode: "direct" } });
    await expect.poll(slot.record, { timeout: 100_000, interval: 200 }).toContain("such as ProxySettings");
    expect(await context.page.evaluate("fetch('/').then(({ status }) => status)")).toBe(200);

    await impose({ WebRtcIPHandlingUrl: [{ url: shop.origin, handling: "default" }] });
    await expect.poll(context.record).toContain("such as WebRtcIPHandling");
    await expect(open()).rejects.toThrow("such as WebRtcIPHandlingUrl");
    const health = async () => (await (await fetch(`${address.url}/healthz`)).json()).browser;
    expect(await health()).toBe("down");
    await receiver.barrier();
    expect(receiver.journal({ site: "outside" })).toMatchObject([{ kind: "barrier" }]);

    await impose({});
    await expect.poll(health, { timeout: 100_000, interval: 200 }).toBe("up");
    await open();
  },
  300_000,
);

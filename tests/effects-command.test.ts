import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HostClient, readHostAddress } from "@laneproof/host";
import { startReceiver } from "@laneproof/receiver";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { connect } from "../packages/host/src/host.harness.ts";
import { laneproof, startLaneproof } from "./prover.harness.ts";

const work = mkdtempSync(join(tmpdir(), "effects-"));
const effects = (...args) => laneproof(["effects", ...args, "--state", "state"], work);
const arrived = (path) => receiver.journal({ kind: "request", path }).length;
let receiver, shop, serving, client;

beforeAll(async () => {
  receiver = await startReceiver();
  shop = await receiver.site("shop");
  writeFileSync(join(work, "ca.pem"), receiver.ca);
  serving = startLaneproof(["serve", "--state", "state", "--ca", "ca.pem"], work);
  await vi.waitUntil(() => serving.output.stdout.includes("Serving"), { timeout: 100_000 });
  client = new HostClient((await readHostAddress(join(work, "state")))!);
});
afterAll(async () => {
  serving.child.kill();
  await serving.done;
  await receiver.close();
  rmSync(work, { recursive: true, force: true });
});

async function drive(name, mode) {
  const lane = await client.open({
    name,
    owner: "agent",
    allow: [shop.origin],
    effects: mode,
    ttlMs: 600_000,
  });
  const { page } = await connect(lane.lease);
  await page.goto(shop.url("/"));
  const post = (path, body = "") =>
    page.evaluate(
      async ([url, text]) => {
        const answer = await fetch(url, { method: "POST", body: text });
        return answer.headers.get("laneproof-code") ?? answer.status;
      },
      [path, body],
    );
  return { ...lane, page, post };
}

test("an approver lists, reads, approves, denies and reconciles effects", async () => {
  const { post } = await drive("buyer", "approve");
  shop.route("/pay", () => new Response(null, { status: 503 }));
  const answers = [
    post("/buy", '{"item":"chair","password":"hunter2"}'),
    post("/sell", "a=\u001b[2J"),
    post("/pay"),
  ];
  await expect.poll(() => client.effects()).toHaveLength(3);
  const held = await client.effects();
  const [buy, sell, pay] = ["/buy", "/sell", "/pay"].map(
    (path) => held.find(({ url }) => url.endsWith(path)).id,
  );
  await client.approve(pay);
  expect(await answers[2]).toBe(503);

  const [listed, table, shown, hostile, guess] = await Promise.all([
    effects("--json"),
    effects("list", "--lane", "buyer"),
    effects("show", buy),
    effects("show", sell),
    effects("reconcile", pay, "maybe"),
  ]);
  expect(JSON.parse(listed.stdout).effects).toEqual(await client.effects());
  expect(table.stdout).toMatch(/unknown +503 +POST/);
  expect(shown.stdout).toMatch(/^(?!.*hunter2).*held.*\n> [^\n]*chair/s);
  expect(hostile.stdout).toContain("/sell");
  expect(hostile.stdout).not.toContain("\u001b");
  expect(guess.code).toBe(2);

  const decided = await Promise.all([
    effects("reconcile", pay, "not-applied", "--json"),
    effects("approve", buy),
    effects("deny", sell),
    effects("approve", pay),
  ]);
  expect(decided.map(({ code }) => code)).toEqual([0, 0, 0, 1]);
  expect(JSON.parse(decided[0].stdout)).toMatchObject({
    state: "not-applied",
    decisions: [{ by: "operator" }, { by: "operator" }],
  });
  expect(await Promise.all(answers)).toEqual([200, "EFFECT_DENIED", 503]);
  expect(["/buy", "/sell", "/pay"].map(arrived)).toEqual([1, 0, 1]);
}, 300_000);

test("with no host, the list fails rather than come out empty", async () => {
  const { code, stdout, stderr } = await laneproof(["effects", "--state", "nowhere"], work);
  expect([code === 0, stdout, stderr]).toEqual([false, "", expect.stringContaining("laneproof serve")]);
});

// A limit on the size of its files makes the kernel refuse the host's writes, as a full disk does, and needs no mount.
test.runIf(process.platform === "linux")(
  "while the kernel refuses its writes, the host lets no effect leave",
  async () => {
    const lane = await drive("full", "allow");
    const limitFiles = (bytes) =>
      execFileSync("prlimit", [`--pid=${serving.child.pid}`, `--fsize=${bytes}:`]);
    limitFiles(0);
    try {
      expect([await lane.post("/full"), await lane.post("/full"), arrived("/full")]).toEqual([
        "STORE_FAILED",
        "STORE_FAILED",
        0,
      ]);
      expect((await lane.page.reload()).status()).toBe(200);
    } finally {
      limitFiles("unlimited");
    }
    expect([await lane.post("/full"), arrived("/full")]).toEqual([200, 1]);
    expect((await client.effects(lane.id)).map(({ state }) => state)).toEqual([
      "not-sent",
      "not-sent",
      "answered",
    ]);
  },
);

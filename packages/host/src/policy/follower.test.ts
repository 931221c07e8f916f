import { generateKeyPairSync } from "node:crypto";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { amend, authorityOf, parseDeclaration, signPolicy } from "@laneproof/core";
import { openDevice, openStore, readAudit, signerOf, writePrivateFile } from "@laneproof/store";
import { expect, onTestFinished, test, vi } from "vitest";
import { digestOf } from "../runtime/token.ts";
import { openTracing, Trace } from "../runtime/tracing.ts";
import { openGovernance } from "./governance.ts";
import { LanePolicy } from "./lane-policy.ts";

const [key, otherKey] = [1, 2].map(() => generateKeyPairSync("ed25519"));
const policy = {
  format: "laneproof/policy/v1",
  baseline: { allow: [] },
  grants: [{ actor: "ada", allow: [] }],
};
const change = { kind: "signing" };
const first = amend(undefined, { change, policy }, 0);
const second = amend(first, { change, rotate: ["ada"] }, 0);
const third = amend(second, { change }, 0);
const signed = (edition, by = key) => signPolicy(edition, signerOf(by.privateKey)).bundle;
const edited = (bundle, fields) => JSON.stringify({ ...JSON.parse(bundle), ...fields });

async function device() {
  const dir = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  const store = await openStore(join(dir, "laneproof.db"));
  const source = join(dir, "bundle.json");
  let governance;
  onTestFinished(async () => {
    await governance?.close();
    await store.close();
    await rm(dir, { recursive: true });
  });
  const follow = { source, publicKey: key.publicKey.export({ type: "spki", format: "pem" }), everyMs: 5 };
  const start = async (options = { policy: follow }) => {
    await governance?.close();
    return (governance = await openGovernance(
      { stateDir: dir, device: await openDevice(dir), store },
      new Trace(openTracing().tracer),
      options,
    ));
  };
  return { dir, store, start, source, offer: (bundle) => writePrivateFile(source, bundle) };
}

test("unsigned, altered, foreign, older and expired bundles change nothing, and each is audited once", async () => {
  const { dir, start, offer } = await device();
  await offer(signed(second));
  const { inForce, follower, device: own } = await start();
  const bad = [
    [JSON.stringify(policy), "unsigned"],
    [edited(signed(third), { signatures: [] }), "unsigned"],
    [edited(signed(second), { payload: JSON.parse(signed(third)).payload }), "altered"],
    [edited(signed(third), { payloadType: "application/vnd.in-toto+json" }), "payloadType"],
    [signed(third, otherKey), "another key"],
    [signed(first), "already has version 2"],
    [signed({ ...third, version: 2 }), "already has version 2"],
    [signed({ ...third, actors: first.actors }), "generation 2"],
    [signed({ ...third, policy: { ...policy, expiresAt: "2001-01-01T00:00:00Z" } }), "expired"],
    [signed(third).slice(0, 99), "not valid"],
  ];
  for (const [bundle, message] of bad) {
    await offer(bundle);
    await expect.poll(() => follower.problem?.sha256).toBe(digestOf(bundle));
    expect(follower.problem.message).toContain(message);
    expect(inForce.current.edition).toEqual(second);
  }
  await offer(signed(third));
  await expect.poll(() => [inForce.current.edition.version, follower.problem]).toEqual([3, undefined]);
  const kinds = [];
  for await (const { entry } of readAudit(dir, own)) kinds.push(entry.kind);
  expect(kinds).toEqual([
    "device.created",
    "device.enrolled",
    "policy.applied",
    ...bad.map(() => "policy.refused"),
    "policy.applied",
  ]);
});

test("a host does not start without a first good bundle, and a restart forgets neither policy nor source", async () => {
  const { start, offer, source } = await device();
  await expect(start()).rejects.toThrow("cannot be read");
  await offer(signed(second, otherKey));
  await expect(start()).rejects.toThrow("another key");
  await offer(signed(second));
  await start();
  await offer(signed(first));
  expect((await start()).inForce.current.edition.version).toBe(2);
  await rm(source);
  const { inForce } = await start({});
  expect(inForce.current.edition.version).toBe(2);
  await offer(signed(third));
  await expect.poll(() => inForce.current.edition.version).toBe(3);
});

test("the last good policy holds until it expires, and then allows nothing", async () => {
  const { start, offer, source } = await device();
  const expiresAt = "2999-01-01T00:00:00Z";
  await offer(signed({ ...first, policy: { ...policy, expiresAt } }));
  await start();
  await rm(source);
  const { current } = (await start()).inForce;
  expect([-1, 0].map((ms) => authorityOf(current, {}, Date.parse(expiresAt) + ms).kind)).toEqual([
    "limited",
    "barred",
  ]);
});

test.each(["audit log", "store"])(
  "while a newer bundle cannot be written to the %s, no lane may act or open",
  async (broken) => {
    const { store, start, offer } = await device();
    await offer(signed(first));
    const governance = await start();
    const open = () =>
      new LanePolicy(governance, parseDeclaration({ name: "a", owner: "b", allow: [] }), undefined);
    const policy = open();
    const told = [];
    policy.onChange(() => told.push(policy.refusal()?.code));
    const write = broken === "store" ? vi.spyOn(store.policies, "add") : vi.spyOn(governance.audit, "append");
    write.mockRejectedValue(new Error("ENOSPC"));
    for (const bundle of [signed(second), signed(first)]) {
      await offer(bundle);
      await expect
        .poll(() => governance.follower.problem?.sha256 === digestOf(signed(second)))
        .toBe(bundle === signed(second));
      expect(policy.refusal()).toMatchObject({ code: "STORE_FAILED" });
      expect(open).toThrow("version 2");
    }
    write.mockRestore();
    await offer(signed(second));
    await expect.poll(() => told).toEqual(["STORE_FAILED", undefined]);
  },
);

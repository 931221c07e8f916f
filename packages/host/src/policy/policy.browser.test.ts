import { readdir, readFile, rename, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { authorityOf, explain, parseDeclaration, parsePolicy } from "@laneproof/core";
import { AuditLog } from "@laneproof/store";
import fc from "fast-check";
import { beforeAll, expect, test, vi } from "vitest";
import { callHost } from "../client/call-host.ts";
import { HostClient } from "../client/host-client.ts";
import { connect, rawClient, useHost } from "../host.harness.ts";
import { digestOf, newToken } from "../runtime/token.ts";
import { PolicyClient } from "../client/policy-client.ts";
import { administer, EVERYTHING } from "./policy.harness.ts";

const world = useHost();
let admin, wide, approver;

beforeAll(async () => {
  admin = await administer(world.host);
  wide = { ...EVERYTHING, allow: [world.shop.origin, world.other.origin] };
  approver = new HostClient({ url: world.host.url, token: admin.tokens.carol });
});

/** A lane of the paired actor ada, on a page of the shop. */
async function adasLane(declaration = {}) {
  await admin.publish(wide, { ada: wide });
  const ada = await admin.pair("ada");
  const lane = await ada.open({ name: "test", owner: "somebody else", allow: wide.allow, ...declaration });
  const { page, context } = await connect(lane.lease);
  await page.goto(world.shop.url("/"));
  return { ...lane, ada, page, context };
}

const post = (page, path) =>
  page.evaluate(async (url) => (await fetch(url, { method: "POST" })).headers.get("laneproof-code"), path);
const codeOf = (call) =>
  call.then(
    () => "ok",
    ({ code }) => code,
  );
const held = async (lane) => {
  const find = async () => (await world.client.effects(lane.id)).find(({ state }) => state === "held");
  await expect.poll(find).toBeDefined();
  return find();
};

test("each role may do its own work, and no other's", async () => {
  const lane = await adasLane();
  const tokens = {
    ...admin.tokens,
    operator: world.host.token,
    ada: lane.ada.credential,
    lease: lane.lease.token,
    nobody: "x",
  };
  const admitted = async (path, body) => {
    const names = [];
    for (const [name, token] of Object.entries<string>(tokens)) {
      const sending = body && { method: "POST", body: JSON.stringify(body) };
      const { status } = await fetch(world.host.url + path, {
        headers: { authorization: `Bearer ${token}` },
        ...sending,
      });
      if (status !== 401 && status !== 403) names.push(name);
    }
    return names.join(" ");
  };
  for (const [path, body, names] of [
    ["/v1/lanes", { unknown: 1 }, "operator ada"],
    [`/v1/lanes/${lane.id}/renew`, { epoch: lane.lease.epoch }, "operator ada lease"],
    [`/v1/lanes/${lane.id}/handoff`, {}, "operator"],
    [`/v1/lanes/${lane.id}/pass`, { holder: "person" }, "operator"],
    [`/v1/lanes/${(await world.lane()).id}`, undefined, "operator"],
    ...["approve", "deny", "reconcile"].map((step) => [`/v1/effects/none/${step}`, {}, "carol"]),
    ["/v1/policy/drafts", undefined, "alice bob dan"],
    ["/v1/audit", undefined, "alice bob dan"],
    ["/v1/policy/drafts", {}, "alice bob"],
    ...["approve", "reject", "publish"].map((step) => [`/v1/policy/drafts/none/${step}`, {}, "alice bob"]),
    ...["invite", "rotate", "revoke"].map((step) => [`/v1/actors/none/${step}`, {}, "alice bob"]),
  ])
    expect([path, await admitted(path, body)]).toEqual([path, names]);
  await expect(new PolicyClient(world.host).found([])).rejects.toThrow("already has a policy");
  for (const name of (await readdir(world.stateDir)).filter((one) => /\.(db|db-wal|json|log)$/.test(one))) {
    const text = await readFile(join(world.stateDir, name), "latin1");
    for (const token of [...Object.values(admin.tokens), lane.ada.credential])
      expect(text).not.toContain(token);
  }
});

test("a pairing code works once, and the credential names the actor and bounds its lanes", async () => {
  await admin.publish(wide, { ada: { allow: [world.shop.origin] } });
  const { code } = await admin.as("alice").invite("ada");
  const pair = () => new PolicyClient({ url: world.host.url, token: "" }).pair(code);
  const tries = await Promise.allSettled([pair(), pair()]);
  expect(tries.map(({ status }) => status).toSorted()).toEqual(["fulfilled", "rejected"]);
  const ada = new HostClient({
    url: world.host.url,
    token: tries.find(({ value }) => value).value.credential,
  });
  expect(await codeOf(ada.open({ name: "a", owner: "alice", allow: wide.allow }))).toBe("ORIGIN_DENIED");
  const { id, lease } = await ada.open({ name: "a", owner: "alice", allow: [world.shop.origin] });
  expect(lease.holder).toBe("ada");
  await expect(rawClient(lease.cdpUrl)).rejects.toThrow("403");
  const { epoch } = (await world.client.handoff(id, { epoch: lease.epoch, to: "person" })).lease;
  expect([await codeOf(ada.renew(id, epoch)), await codeOf(ada.release(id, epoch))]).toEqual([
    "STALE_EPOCH",
    "STALE_EPOCH",
  ]);
});

test("a lane is seeded only from a slot that the baseline and the grant both list", async () => {
  await admin.publish(wide, { ada: wide });
  const ada = await admin.pair("ada");
  const seed = { slot: "work", origins: [world.shop.origin] };
  const open = () => ada.open({ name: "a", owner: "ada", allow: wide.allow, seed });
  const without = { ...wide, slots: ["other"] };
  await admin.publish(wide, { ada: without });
  await expect(open()).rejects.toThrow("the grant of ada does not list the slot work");
  await admin.publish(without, { ada: wide });
  await expect(open()).rejects.toThrow("the baseline does not list the slot work");
});

test("a restriction ends the WebSocket and denies the held effect that it covers, and leaves the others", async () => {
  const lane = await adasLane({ effects: "allow", rules: [{ url: "/pay", effect: "approve" }] });
  await lane.page.evaluate(
    async (urls) => {
      globalThis.sockets = urls.map((url) => new WebSocket(url));
      await Promise.all(sockets.map((socket) => new Promise((resolve) => (socket.onopen = resolve))));
      globalThis.ended = new Promise((resolve) => (sockets[1].onclose = resolve));
    },
    [world.shop.socketUrl("/kept"), world.other.socketUrl("/cut")],
  );
  const paying = post(lane.page, "/pay");
  const effect = await held(lane);
  const version = await admin.publish(wide, {
    ada: { ...wide, allow: [world.shop.origin], rules: [{ url: "/pay", effect: "deny" }] },
  });

  expect(await paying).toBe("EFFECT_DENIED");
  expect(await codeOf(approver.approve(effect.id))).toBe("STALE_EFFECT");
  await lane.page.evaluate(() => ended.then(() => sockets[0].send("still here")));
  await world.receiver.waitFor({ kind: "message", path: "/kept" });
  expect(world.receiver.journal({ path: "/pay" })).toEqual([]);
  const record = await lane.ada.release(lane.id, lane.lease.epoch);
  expect(record).toMatchObject({ policyVersion: version - 1, openedBy: { actor: "ada" } });
  expect(record.history).toContainEqual(expect.objectContaining({ kind: "policy", version }));
});

test("each feature is taken from a lane that is already open", async () => {
  const folder = await world.folder();
  await writeFile(join(folder, "a.txt"), "a");
  world.shop.route("/file", () => new Response("x", { headers: { "content-disposition": "attachment" } }));
  const lane = await adasLane({ downloads: true, uploads: [folder] });
  await lane.page.setContent('<input type="file"><a href="/file">file</a>');
  const idle = await rawClient(lane.lease.cdpUrl);
  const uses = async () => {
    const page = await idle.page();
    const { result } = await page.send("Runtime.evaluate", { expression: 'document.querySelector("input")' });
    const [download] = await Promise.all([lane.page.waitForEvent("download"), lane.page.click("a")]);
    const works = (call) =>
      call.then(
        () => true,
        () => false,
      );
    return [
      await works(
        page.send("DOM.setFileInputFiles", { objectId: result.objectId, files: [join(folder, "a.txt")] }),
      ),
      await works(lane.context.cookies()),
      (await download.failure()) === null,
    ];
  };
  expect(await uses()).toEqual([true, true, true]);
  await admin.publish({ ...wide, features: ["cdp"] }, { ada: wide });
  expect(await uses()).toEqual([false, false, false]);
  expect(await readdir(lane.downloadsDir)).toHaveLength(1);
  await admin.publish(wide, { ada: { ...wide, features: [] } });
  expect(await idle.closed).toMatchObject({ code: 4403 });
});

test.each(["rotate", "revoke"])(
  "%s ends the actor's lanes, credential and code, and nobody else's",
  async (how) => {
    const lane = await adasLane();
    const bystander = await world.drive();
    const { code } = await admin.as("alice").invite("ada");
    await admin.as("bob").end("ada", how);
    expect((await world.client.record(lane.id)).ended.reason).toBe("revoked");
    await admin.publish(wide, { ada: wide });
    expect(await codeOf(lane.ada.open({ name: "a", allow: [] }))).toBe("UNAUTHENTICATED");
    expect(await codeOf(new PolicyClient(world.host).pair(code))).toBe("UNAUTHENTICATED");
    expect(await codeOf((await admin.pair("ada")).record(lane.id))).toBe("SCOPE_DENIED");
    expect((await bystander.page.goto(world.shop.url("/"))).status()).toBe(200);
  },
);

test("a lane that a person held through a rotation does not go back to the actor", async () => {
  const lane = await adasLane();
  const { lease } = await world.client.handoff(lane.id, { epoch: lane.lease.epoch, to: "person" });
  await admin.as("bob").end("ada", "rotate");
  expect(await codeOf(world.client.handoff(lane.id, { epoch: lease.epoch, to: "ada" }))).toBe("SCOPE_DENIED");
  expect((await world.client.history(lane.id)).lane).toMatchObject({ state: "held", holder: "person" });
});

test("when a grant expires, its idle client is closed, and a new version lets it back in", async () => {
  const lane = await adasLane();
  const idle = await rawClient(lane.lease.cdpUrl);
  await admin.publish(wide, { ada: { ...wide, expiresAt: new Date(Date.now() + 1000).toISOString() } });
  expect((await idle.closed).reason).toContain("expired");
  await admin.publish(wide, { ada: wide });
  await rawClient(lane.lease.cdpUrl);
});

test("a lane is stopped even if that cannot be audited, and the caller is told so", async () => {
  const lane = await adasLane();
  const log = join(world.stateDir, "audit.log");
  await rename(log, `${log}.away`);
  const failure = await world.client.stop(lane.id).catch((error) => error);
  await rename(`${log}.away`, log);
  expect(failure).toMatchObject({ code: "STORE_FAILED", message: expect.stringContaining("is stopped") });
  expect((await world.client.stop(lane.id)).ended.stoppedBy).toBe("operator");
});

test("what cannot be audited is not done, and what is done is audited", async () => {
  const lane = await adasLane({ effects: "approve" });
  const paying = post(lane.page, "/audited?card=QUERY-VALUE");
  const effect = await held(lane);
  const { version } = await admin.as("dan").edition();
  const { code } = await admin.as("alice").invite("ada");
  const log = join(world.stateDir, "audit.log");
  await rename(log, `${log}.away`);
  const codes = [
    await codeOf(approver.approve(effect.id)),
    await codeOf(admin.as("alice").end("ada", "rotate")),
    await codeOf(new PolicyClient(world.host).pair(code)),
    await codeOf(world.lane()),
  ];
  await rename(`${log}.away`, log);
  expect(codes).toEqual(Array(4).fill("STORE_FAILED"));
  expect((await admin.as("dan").edition()).version).toBe(version);
  expect((await world.client.effect(effect.id)).state).toBe("held");

  expect(await codeOf(world.client.approve(effect.id))).toBe("SCOPE_DENIED");
  await approver.approve(effect.id);
  expect(await paying).toBeNull();
  const entries = await admin.as("dan").audit();
  expect(entries.slice(-10).map(({ kind, by }) => `${by} ${kind}`)).toEqual([
    "person:alice policy.drafted",
    "person:bob policy.approved",
    "person:alice policy.published",
    "person:alice actor.invited",
    "actor:ada actor.paired",
    "actor:ada lane.holder",
    "person:alice actor.invited",
    "operator call.refused",
    "person:carol effect.deciding",
    "person:carol effect.decided",
  ]);
  expect(JSON.stringify(entries)).not.toMatch(/lpt_|QUERY-VALUE/);
});

test("a person's new credential replaces the old one at once", async () => {
  const [old, token] = [admin.as("dan"), newToken()];
  await old.rotateOwn(digestOf(token));
  admin.tokens.dan = token;
  expect([await codeOf(old.drafts()), await codeOf(admin.as("dan").drafts())]).toEqual([
    "UNAUTHENTICATED",
    "ok",
  ]);
});

test("a draft from before a person's rotation does not bring the old credential back", async () => {
  const [old, token] = [admin.as("dan"), newToken()];
  const appoint = async (roles) => {
    const dan = { name: "dan", roles, digest: digestOf(admin.tokens.dan) };
    const { id } = await admin.as("alice").draft({ appoint: [dan] });
    await admin.as("bob").decide(id, "approve");
    return () => codeOf(admin.as("alice").decide(id, "publish"));
  };
  const publishOld = await appoint(["auditor", "approver"]);
  await old.rotateOwn(digestOf(token));
  admin.tokens.dan = token;
  expect([await publishOld(), await codeOf(old.drafts())]).toEqual(["STALE_REVISION", "UNAUTHENTICATED"]);
  expect(await (await appoint(["auditor", "approver"]))()).toBe("ok");
});

test("explain agrees with the network door, as the receiver and the ledger saw it", async () => {
  const sites = [world.shop, world.other];
  const terms = fc.record({
    allow: fc.constantFrom(wide.allow, wide.allow, [world.shop.origin]),
    resources: fc.subarray([world.other.origin]),
    effects: fc.constantFrom("none", "approve", "allow", "allow"),
    rules: fc.array(
      fc.record({
        method: fc.constantFrom("*", "GET", "POST"),
        url: fc.constantFrom("/a/*", "/b/*", world.other.url("/*")),
        effect: fc.constantFrom("read", "allow", "approve", "deny"),
      }),
      { maxLength: 2 },
    ),
  });
  const seen = new Set();
  let round = 0;
  await fc.assert(
    fc.asyncProperty(terms, terms, terms, async (baseline, grant, declared) => {
      const lane = await adasLane({ ...declared, approvalMs: 1 });
      await admin.publish({ ...baseline, features: ["cdp"] }, { ada: { ...grant, features: ["cdp"] } });
      const authority = authorityOf(
        parsePolicy((await admin.as("dan").edition()).policy),
        { actor: "ada" },
        0,
      );
      const requests = sites.flatMap((site) =>
        ["GET", "POST"].flatMap((method) =>
          ["a", "b", "c"].map((folder) => ({ method, url: site.url(`/${folder}/${++round}`) })),
        ),
      );
      await lane.page.evaluate(
        (all) => Promise.allSettled(all.map(({ method, url }) => fetch(url, { method, mode: "no-cors" }))),
        requests,
      );
      const { effects } = await lane.ada.release(lane.id, lane.lease.epoch);
      for (const { method, url } of requests) {
        const arrived = world.receiver.journal({ kind: "request", path: new URL(url).pathname }).length > 0;
        const state = effects.find((effect) => effect.url === url)?.state;
        const observed = arrived ? (state ? "allow" : "read") : state === "not-sent" ? "approve" : "deny";
        const parsed = parseDeclaration({ name: "a", owner: "ada", ...declared });
        const { ruling } = explain(authority, parsed, { method, url: new URL(url), purpose: "resource" });
        expect([method, url, observed]).toEqual([method, url, ruling]);
        seen.add(ruling);
      }
    }),
    { seed: 6, numRuns: 10, endOnFailure: true },
  );
  expect(seen.size).toBe(4);
});

test("a person who takes a lane over is not taken for an actor named person", async () => {
  await admin.publish(wide, { person: { allow: [] } });
  const { id, lease } = await world.lane();
  const taken = await callHost(world.host, `/v1/lanes/${id}/takeover`, { epoch: lease.epoch });
  expect(taken.holder).toBe("person 2");
});

test("of two decisions at once only the one taken is audited as made, and a person named operator is no operator", async () => {
  const token = newToken();
  const appoint = [{ name: "operator", roles: ["approver"], digest: digestOf(token) }];
  const draft = await admin.as("alice").draft({ appoint });
  await admin.as("bob").decide(draft.id, "approve");
  await admin.as("alice").decide(draft.id, "publish");
  const namesake = new HostClient({ url: world.host.url, token });
  const lane = await adasLane({ effects: "approve" });
  const paying = post(lane.page, "/contested");
  const { id } = await held(lane);

  // The approval is kept between its audit and the ledger until the denial has been made.
  const { append } = Object.getOwnPropertyDescriptors(AuditLog.prototype);
  const appending = vi.spyOn(AuditLog.prototype, "append").mockImplementationOnce(async function (event) {
    await append.value.call(this, event);
    await namesake.deny(id);
  });
  expect(await codeOf(approver.approve(id))).toBe("STALE_EFFECT");
  appending.mockRestore();
  expect(await paying).toBe("EFFECT_DENIED");
  expect((await world.client.effect(id)).decisions).toMatchObject([{ by: "person:operator" }]);
  const entries = (await admin.as("alice").audit()).filter(({ details }) => details?.effect === id);
  expect(entries.map(({ kind, by }) => `${by} ${kind}`)).toEqual([
    "person:carol effect.deciding",
    "person:operator effect.deciding",
    "person:operator effect.decided",
  ]);
});

import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, onTestFinished, test, vi } from "vitest";
// The built host, because Node 20 cannot start the inspection's thread from TypeScript.
import { startHost } from "../../dist/host.js";
import { connect, useHost } from "../host.harness.ts";
import { EVERYTHING } from "../policy/policy.harness.ts";
import { digestOf, newToken } from "../runtime/token.ts";
import { openApiText } from "./openapi.ts";
import { ROUTES } from "./server.ts";

const world = useHost({}, startHost);
const text = await openApiText();
// A field that the document leaves out fails too.
const document = JSON.parse(text, (_key, part) =>
  part?.type === "object" && Object.keys(part.properties ?? {}).length > 0
    ? { additionalProperties: false, ...part }
    : part,
);
const ajv = new Ajv2020({ strict: false, inlineRefs: false }).addSchema(document, "openapi");
const operations = Object.entries(document.paths).flatMap(([path, item]) =>
  Object.entries(item).map(([method, operation]) => ({ path, method, ...operation })),
);
const answered = new Set();

function expectToFit(value, ...place) {
  const pointer = place.map((part) => encodeURIComponent(String(part).replaceAll("/", "~1"))).join("/");
  const validate = ajv.getSchema(`openapi#/${pointer}/schema`)!;
  expect(validate(value) ? [] : validate.errors, place.join(" ")).toEqual([]);
}

/** Makes a call as the document describes it, and checks its body, its status and its answer against that. */
async function call(name, id = "", body = {}, token = world.host.token) {
  const { path, method, requestBody } = operations.find(({ operationId }) => operationId === name);
  if (requestBody) expectToFit(body, "paths", path, method, "requestBody", "content", "application/json");
  const query = body.query ? `?${new URLSearchParams(body.query)}` : "";
  const response = await fetch(world.host.url + path.replace(/\{\w+\}/, id) + query, {
    method,
    headers: { authorization: `Bearer ${token}` },
    ...(requestBody && { body: JSON.stringify(body) }),
  });
  const answer = await response.json();
  expect(response.ok, `${name}: ${answer.detail}`).toBe(true);
  const type = response.headers.get("content-type")!.split(";")[0];
  expectToFit(answer, "paths", path, method, "responses", response.status, "content", type);
  answered.add(name);
  return answer;
}

// After a change to the API, `npx vitest run openapi --update` rewrites the file.
test("schemas/openapi.v1.json is what the routes and their schemas give", async () => {
  await expect(text).toMatchFileSnapshot("../../../../schemas/openapi.v1.json");
});

test("no two operations share an id, and every answer is a named schema", () => {
  expect(new Set(operations.map(({ operationId }) => operationId)).size).toBe(operations.length);
  for (const { responses } of operations) {
    const [success] = Object.values(responses);
    expect(success.content["application/json"].schema).toEqual({ $ref: expect.any(String) });
  }
});

test("a refusal fits the document", async () => {
  const response = await fetch(`${world.host.url}/v1/lanes`);
  const type = response.headers.get("content-type")!.split(";")[0];
  expectToFit(await response.json(), "components", "responses", "Problem", "content", type);
});

test("a real host's answer to every route fits the document", async () => {
  world.shop.route(
    "/",
    () => new Response("<title>Shop</title>", { headers: { "content-type": "text/html" } }),
  );
  world.shop.route("/pay", () => new Response(null, { status: 503 }));
  await callHostAndSlots();
  await callLaneAndEffects();
  await callGrants();
  await callConsole();
  await callSupervisor();
  await callCollections(await callPolicy());
  expect(ROUTES.map(({ name }) => name).filter((name) => !answered.has(name))).toEqual([]);
});

const declaration = (more?) => ({
  name: "a",
  owner: "a",
  allow: [world.shop.origin],
  ttlMs: 600_000,
  ...more,
});

async function callHostAndSlots() {
  await call("slot.bind", "work", { origins: [world.shop.origin] });
  for (const name of ["host.health", "host.facts", "host.list", "policy.status", "slot.list"])
    await call(name);
  await call("slot.clear", "work");
  await call("slot.remove", "work");
}

async function callLaneAndEffects() {
  const { id, lease } = await call("lane.open", "", declaration({ effects: "approve" }));
  const { epoch, token } = lease;
  await call("lane.renew", id, { epoch });
  await call("tools.navigate", "", { url: world.shop.url("/") }, token);
  await call("tool.call", "pages", {}, token);
  await call("lane.ready", id, { title: "Shop" });
  await call("lane.pass", id, { holder: "a", sameUser: true });

  const { page } = await connect(lease);
  const pay = () => page.evaluate("void fetch('/pay', { method: 'POST' })");
  const effectIn = async (state) => {
    const find = async () => (await call("effect.list", id)).effects.findLast((one) => one.state === state);
    await expect.poll(find).toBeDefined();
    return (await find()).id;
  };
  await pay();
  await call("effect.deny", await effectIn("held"));
  await pay();
  expect(await call("effect.show", await effectIn("held"))).toHaveProperty("request");
  await call("effect.picture", await effectIn("held"));
  await call("effect.approve", await effectIn("held"));
  const unknown = await effectIn("unknown");
  await page.evaluate("fetch('/pay', { method: 'POST' }).then(() => {})");
  await call("effect.different", await effectIn("denied"), {}, token);
  const handed = await call("lane.handoff", id, { epoch, to: "b" });
  expect(handed.pending).toMatchObject([{ id: unknown }]);
  await call("effect.list-open");
  await call("effect.reconcile", unknown, { outcome: "applied" });
  for (const name of ["lane.list", "lane.history", "lane.clear"]) await call(name, id);
  for (const name of ["lane.timeline", "lane.record-so-far"]) await call(name, id);
  await call("lane.stop", id);
  for (const name of ["lane.record", "lane.timeline", "lane.list-ended"]) await call(name, id);
}

async function callGrants() {
  const { id, lease } = await call("lane.open", "", declaration());
  const { page } = await connect(lease);
  await page.goto(world.shop.url("/"));
  for (const [at, decision] of ["grant.grant", "grant.decline"].entries()) {
    await page.evaluate(`fetch('/${decision}', { method: 'POST' }).then(() => {})`);
    const asking = { refusal: `refusal-${at + 1}`, reason: "To save." };
    await call("tools.request_permission", "", asking, lease.token);
    await call(decision, (await call("grant.list-open")).grants[0].id);
  }
  await call("grant.list", id);
  await page.evaluate((url) => fetch(url).catch(() => {}), world.other.origin);
  await call("grant.lift", id, { origin: world.other.origin });
  await call("grant.withdraw", (await call("grant.list-in-force")).grants[1].id);
  await call("grant.preview", id, { query: { origin: world.other.origin } });
  const posted = page.evaluate("fetch('/grant.grant', { method: 'POST' }).then(() => {})");
  const held = async () => (await call("effect.list", id)).effects.find(({ state }) => state === "held");
  await expect.poll(held).toBeDefined();
  await call("grant.preview-action", (await held()).id);
  await call("grant.decide-action", (await held()).id, { decision: "allow" });
  await posted;
  await call("lane.release", id, { epoch: lease.epoch });
}

async function callSupervisor() {
  const { id, lease } = await call("lane.open", "", declaration());
  // The later of two ends the earlier, so an answer shows that one is attached.
  const kept = [1, 2].map(() => call("lane.keep", id, { holder: "a" }));
  await Promise.race(kept);
  const now = Date.now.bind(Date);
  const clock = vi.spyOn(Date, "now").mockImplementation(() => now() + 600_000);
  onTestFinished(() => clock.mockRestore());
  const { epoch } = await call("lane.resume", id, { epoch: lease.epoch });
  await call("lane.release", id, { epoch });
  await Promise.all(kept);
}

async function callConsole() {
  const { id, lease } = await call("lane.open", "", declaration());
  await call("console.link");
  await call("lane.activate", id, { page: (await call("lane.pages", id)).pages[0].id });
  await call("lane.dismiss", id);
  const { epoch } = await call("lane.takeover", id, { epoch: lease.epoch });
  await call("lane.admit", id, { epoch, admit: [world.other.origin] });
  await call("lane.unsaved", id);
  await call("console.lanes");
  await call("lane.release", id, { epoch: (await call("lane.hand-back", id, { epoch })).epoch });
}

/** Leaves the actor ada paired, and gives its credential and an administrator's. */
async function callPolicy() {
  const [alice, bob] = [newToken(), newToken()];
  const people = Object.entries({ alice, bob }).map(([name, token]) => ({
    name,
    roles: ["admin"],
    digest: digestOf(token),
  }));
  await call("policy.found", "", { people });
  const baseline = { ...EVERYTHING, allow: [world.shop.origin] };
  const policy = { format: "laneproof/policy/v1", baseline, grants: [{ actor: "ada", ...baseline }] };
  const draft = async () =>
    (
      await call(
        "policy.draft",
        "",
        { policy, appoint: [{ name: "erin", roles: ["auditor"] }], note: "A note." },
        alice,
      )
    ).id;
  const { id: rejected } = await call("policy.reject", await draft(), { reason: "Too wide." }, bob);
  await call("policy.seen", rejected, {}, alice);
  const id = await draft();
  for (const name of ["policy.approve", "policy.publish", "policy.difference", "policy.drafts"])
    await call(name, id, {}, bob);
  await call("actor.rotate", "ada", {}, alice);
  await call("credential.rotate", "", { digest: digestOf(newToken()) }, bob);
  for (const name of ["policy.status", "policy.bundle", "policy.history", "policy.version", "audit.list"])
    await call(name, "current", {}, alice);
  const invitation = await call("person.invite", "erin", {}, alice);
  await call("person.join", "", { code: invitation.code, digest: digestOf(newToken()) });
  const { code, id: codeId } = await call("actor.invite", "ada", {}, alice);
  await call("actor.code", codeId, {}, alice);
  return { admin: alice, ada: (await call("actor.pair", "", { code })).credential };
}

async function callCollections({ admin, ada }) {
  const { token } = (await call("lane.open", "", declaration(), ada)).lease;
  await call("tools.navigate", "", { url: world.shop.url("/") }, token);
  const { tabs } = await call("tools.sessions", "", {}, token);
  await call("tools.sessions_save", "", { name: "saved", tabIds: [tabs[0].id] }, token);
  expect((await call("collections.list")).collections).toHaveLength(1);
  expect((await call("collections.purge", "", { all: true })).purged).toHaveLength(1);
  await call("actor.revoke", "ada", {}, admin);
}

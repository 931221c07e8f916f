import { Ajv2020 } from "ajv/dist/2020.js";
import { expect, test } from "vitest";
import { connect, useHost } from "../../host.harness.ts";
import { ROUTES } from "../server.ts";
import { openApiText } from "./document.ts";

const world = useHost();
const document = JSON.parse(openApiText());
const ajv = new Ajv2020({ strict: false }).addSchema(document, "openapi");

function expectToFit(value, ...place) {
  const pointer = place.map((part) => encodeURIComponent(String(part).replaceAll("/", "~1"))).join("/");
  const validate = ajv.getSchema(`openapi#/${pointer}/schema`)!;
  expect(validate(value) ? [] : validate.errors, place.join(" ")).toEqual([]);
}

/** Makes a call, and holds its body, its status and its answer to the document. */
async function call(method, path, id, body?, token = world.host.token) {
  const operation = ["paths", path, method];
  if (body) expectToFit(body, ...operation, "requestBody", "content", "application/json");
  const response = await fetch(world.host.url + path.replace(/\{\w+\}/, id), {
    method,
    headers: { authorization: `Bearer ${token}` },
    ...(body && { body: JSON.stringify(body) }),
  });
  const answer = await response.json();
  const type = response.headers.get("content-type")!.split(";")[0];
  const place = response.ok
    ? [...operation, "responses", response.status]
    : ["components", "responses", "Problem"];
  expectToFit(answer, ...place, "content", type);
  return answer;
}

// After a change to the API, `npx vitest run openapi --update` rewrites the file.
test("schemas/openapi.v1.json is what the routes and their schemas give", async () => {
  await expect(openApiText()).toMatchFileSnapshot("../../../../../schemas/openapi.v1.json");
});

test("every route is an operation, and no two share an id", () => {
  const ids = Object.values(document.paths).flatMap((item) =>
    Object.values(item).map((one) => one.operationId),
  );
  expect(ids).toEqual(expect.arrayContaining(ROUTES.map(({ name }) => name)));
  expect(ids).toEqual([...new Set(ids)]);
});

test("a real host's answers to the contract's calls, and its refusal, fit the document", async () => {
  world.shop.route(
    "/",
    () => new Response("<title>Shop</title>", { headers: { "content-type": "text/html" } }),
  );
  world.shop.route("/pay", () => new Response(null, { status: 503 }));
  const declaration = {
    name: "a",
    owner: "a",
    allow: [world.shop.origin],
    effects: "approve",
    ttlMs: 600_000,
  };
  const { id, lease } = await call("post", "/v1/lanes", "", declaration);
  const { epoch, token } = lease;
  const effectIn = async (state) =>
    (await call("get", "/v1/lanes/{id}/effects", id)).effects.find((one) => one.state === state);
  const awaited = async (state) => {
    await expect.poll(() => effectIn(state)).toBeDefined();
    return (await effectIn(state)).id;
  };

  expect(await call("get", "/healthz", "")).toHaveProperty("store");
  expect(await call("post", "/v1/lanes/{id}/renew", id, { epoch })).toHaveProperty("lease");
  const url = world.shop.url("/");
  expect(await call("post", "/v1/tools/navigate", "", { url }, token)).toHaveProperty("outcome");

  const { page } = await connect(lease);
  const pay = () => page.evaluate("void fetch('/pay', { method: 'POST' })");
  await pay();
  expect(await call("post", "/v1/effects/{id}/deny", await awaited("held"), {})).toHaveProperty("state");
  await pay();
  expect(await call("post", "/v1/effects/{id}/approve", await awaited("held"), {})).toHaveProperty("state");
  const unknown = await awaited("unknown");
  const handed = await call("post", "/v1/lanes/{id}/handoff", id, { epoch, to: "b" });
  expect(handed.pending).toMatchObject([{ id: unknown }]);
  const reconciled = await call("post", "/v1/effects/{id}/reconcile", unknown, { outcome: "applied" });
  expect(reconciled.state).toBe("applied");

  expect((await call("post", "/v1/lanes/{id}/renew", id, { epoch })).code).toBe("STALE_EPOCH");
  const record = await call("post", "/v1/lanes/{id}/release", id, { epoch: handed.lease.epoch });
  expect(record.effects).toHaveLength(2);
});

import fs from "node:fs";
import { join } from "node:path";
import { readSigningKey } from "@laneproof/reports";
import { expect, test } from "vitest";
import { failing, useExample } from "./example-run.harness.ts";
import {
  DRIVER,
  gateOf,
  ISOLATION,
  NO_ADMIN,
  ownRun,
  PAYS_ONCE,
  policyRun,
  reasonsOf,
  waiver,
} from "./gate.harness.ts";
import { laneproof } from "./prover.harness.ts";

const world = useExample();
const gate = gateOf(world);
const TESTS = { subjects: [{ kind: "tests" }] };
const LEAKING = { requests: ["GET /admin/users/17", "POST /pay"] };
const against = async (before, after, rules) =>
  gate([await ownRun(world, after)], { ...TESTS, baseline: await ownRun(world, before), ...rules });

test("a known failure is accepted and listed, from a baseline of any age and commit", async () => {
  const old = { ...LEAKING, startedAt: "2001-01-01T00:00:00Z", commit: null, dirty: true };
  expect(await against(old, { requests: ["GET /admin/users/42", "POST /pay"] })).toMatchObject({
    decision: "accepted",
    baseline: { worse: false, subjects: [{ known: [{ scenario: "shop", id: "no-admin" }] }] },
  });
});

test("a known failure that passes is reported", async () => {
  expect(await against(LEAKING, {})).toMatchObject({
    decision: "accepted",
    baseline: { subjects: [{ known: [], mended: [{ id: "no-admin" }] }] },
  });
});

test.each([
  ["another check of a scenario that failed", ["POST /pay"], "pays-once", "/pay"],
  ["another request under a check that was broken", ["DELETE /admin/shop"], "no-admin", "/admin/shop"],
  ["more of the same request", ["GET /admin/users/18"], "no-admin", "/admin/users/18"],
])("%s is a new leak", async (_, more, id, path) => {
  const { refusals } = await against(LEAKING, { requests: [...LEAKING.requests, ...more] });
  expect(refusals).toMatchObject([{ rule: "fail", checks: [{ id, request: { path } }] }]);
});

test("too many is a new leak where too few was known", async () => {
  expect(reasonsOf(await against({ requests: [] }, { requests: ["POST /pay", "POST /pay"] }))).toEqual([
    "fail shop",
  ]);
});

test("a built-in check is known only for the subject that broke it", async () => {
  const leaking = (facts) => world.run({ ids: [ISOLATION], edit: failing(ISOLATION), ...facts });
  const rules = { subjects: [{ kind: "driver", suites: [], scenarios: [ISOLATION] }] };
  const outcome = async (facts) =>
    reasonsOf(await gate([await leaking(DRIVER)], { ...rules, baseline: await leaking(facts) }));
  expect(await outcome(DRIVER)).toEqual([]);
  expect(await outcome({ ...DRIVER, subject: { ...DRIVER.subject, name: "node old.js" } })).toEqual([]);
  for (const other of [{}, { target: "other", subject: { ...DRIVER.subject, name: "other" } }])
    expect(await outcome(other)).toEqual([`fail ${ISOLATION}`, `lost ${ISOLATION}`]);
});

test.each([
  ["removed", {}, { checks: [PAYS_ONCE] }],
  ["removed while it was broken", LEAKING, { ...LEAKING, checks: [PAYS_ONCE] }],
  ["weakened until it holds", LEAKING, { ...LEAKING, checks: [{ ...NO_ADMIN, count: 1 }, PAYS_ONCE] }],
  ["in a scenario that is missing", { checks: [NO_ADMIN] }, { id: "other" }],
  ["no longer exercised", { checks: [NO_ADMIN] }, { checks: [NO_ADMIN], opens: false }],
])("a check that is %s is lost, and not mended", async (_, before, after) => {
  const { refusals, baseline } = await against(before, after);
  expect(refusals.filter(({ rule }) => rule === "lost")).toMatchObject([
    { scenario: "shop", checks: [{ id: "no-admin" }] },
  ]);
  expect(baseline.subjects[0].mended).toEqual([]);
});

test("a waiver lifts a lost check that it names", async () => {
  const outcome = async (checks) =>
    reasonsOf(await against({}, { checks: [PAYS_ONCE] }, { waivers: [waiver({ checks })] }));
  expect([await outcome(["no-admin"]), await outcome(["pays-once"])]).toEqual([[], ["lost shop"]]);
});

test("a crash is never known", async () => {
  const error = "The browser went away.";
  expect(reasonsOf(await against({ error }, { error }))).toEqual(["inconclusive shop"]);
  expect(reasonsOf(await against({ ...LEAKING, error }, { ...LEAKING, error }))).toEqual(["fail shop"]);
  expect((await against({}, { error })).baseline.worse).toBe(true);
});

test("a baseline that is edited, or that another key signed, excuses nothing", async () => {
  const edited = await ownRun(world, LEAKING);
  fs.appendFileSync(join(edited, "shop-proof.json"), " ");
  for (const baseline of [
    edited,
    await ownRun(world, { ...LEAKING, key: await readSigningKey(world.other) }),
  ])
    expect(reasonsOf(await gate([await ownRun(world, LEAKING)], { ...TESTS, baseline }))).toEqual([
      "baseline",
      "fail shop",
    ]);
});

test("a wider policy is refused, also under another name, and only a waiver of that permission lifts it", async () => {
  const baseline = await policyRun(world, { allow: ["https://a.example"] });
  const wider = await policyRun(world, { allow: ["https://a.example", "https://b.example"] }, "new.json");
  const stopped = waiver({ scenario: "policy-enforced" });
  const waived = (...more) =>
    gate([wider], { subjects: [{ kind: "policy" }], baseline, waivers: [stopped, ...more] });
  const { refusals } = await waived();
  expect(refusals).toMatchObject([{ rule: "wider", cause: expect.stringContaining("https://b.example") }]);
  expect((await waived({ ...stopped, checks: [refusals[0].checks[0].id] })).decision).toBe("accepted");
});

test("diff and gate show the same changes, and diff exits 1 if the later run is worse or not intact", async () => {
  const [before, after] = [
    await ownRun(world, LEAKING),
    await ownRun(world, { requests: ["POST /pay", "POST /pay"] }),
  ];
  const run = (...args) => laneproof(args, world.work);
  const leak = /New leak: shop\/pays-once.*\n.*POST \/pay at shop.*\n.*Mended: shop\/no-admin/;
  expect(await run("diff", before, after)).toMatchObject({ code: 1, stdout: expect.stringMatching(leak) });
  const json = await run("diff", before, before, "--json", "--key", "key.pub");
  expect(json.code).toBe(0);
  expect(JSON.parse(json.stdout)).toMatchObject(
    (await gate([before], { ...TESTS, baseline: before })).baseline,
  );
  const rules = world.rules({ ...TESTS, scenarios: undefined, commit: "any" });
  expect(await run("gate", before, "--rules", rules, "--baseline", before)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^ACCEPTED.*known below[^]*Known: shop\/no-admin/),
  });
  fs.appendFileSync(join(before, "shop-proof.json"), " ");
  expect(await run("diff", before, before)).toMatchObject({
    code: 1,
    stdout: "",
    stderr: expect.stringContaining("not intact"),
  });
});

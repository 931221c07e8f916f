import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { DRIVER_FAULT, gateRulesOf, sha256 } from "@laneproof/verify";
import { expect, test } from "vitest";
import { failing, useExample } from "./example-run.harness.ts";
import { DRIVER, gateOf, ISOLATION, ownRun, reasonsOf, waiver } from "./gate.harness.ts";
import { laneproof, readJson } from "./prover.harness.ts";

const world = useExample();
const gate = gateOf(world);
const ofDriver = (facts) => world.run({ ids: [ISOLATION], ...DRIVER, ...facts });
const ofLaneproof = (facts) => world.run({ ids: [ISOLATION], ...facts });
const isolating = (kind, more) => ({ kind, suites: [], scenarios: [ISOLATION], ...more });
const both = { subjects: [isolating("driver"), isolating("laneproof")] };

test("each subject needs a run of its own, given alone or in a folder of runs", async () => {
  const all = world.folder();
  const [driver, own] = [await ofDriver({ out: join(all, "a") }), await ofLaneproof({ out: join(all, "b") })];
  for (const folders of [[all], [driver, own, driver]])
    expect(await gate(folders, both)).toMatchObject({
      decision: "accepted",
      runs: [{ folder: driver }, { folder: own }],
    });
  expect((await gate([own], both)).refusals).toMatchObject([
    { rule: "subject", subject: { kind: "driver" } },
  ]);
  expect(reasonsOf(await gate([], both))).toEqual(["subject", "subject"]);
  const other = await ofDriver({ ids: ["stale-epoch"] });
  expect(reasonsOf(await gate([own, other], both))).toEqual([`missing ${ISOLATION}`]);
});

test("a subject is named by its command or by a driver's own name, and no driver passes for laneproof", async () => {
  const named = async (name) =>
    (await gate([await ofDriver()], { subjects: [isolating("driver", { name })] })).decision;
  expect([await named("node driver.js"), await named("host"), await named("other")]).toEqual([
    "accepted",
    "accepted",
    "refused",
  ]);
  const posing = await ofDriver({ target: "laneproof" });
  expect(reasonsOf(await gate([posing], { suites: [], scenarios: [ISOLATION] }))).toEqual(["target"]);
});

test("with no rules a driver must pass conformance@1, and capabilities narrow that but excuse no skipped proof", async () => {
  const folder = await ofDriver();
  for (const rules of [{}, { suites: ["conformance@1"] }])
    expect(reasonsOf(await gate([folder], rules))).toContain("missing portable-stale-epoch");
  const rules = { subjects: [{ kind: "driver", capabilities: ["sessions"] }] };
  expect((await gate([folder], rules)).required).toEqual([
    ISOLATION,
    "session-tabs",
    "portable-release-own-only",
  ]);
  const skipped = await ofDriver({ edit: () => [], editProof: (proof) => ({ ...proof, notOffered: true }) });
  expect((await gate([skipped], rules)).refusals).toContainEqual(
    expect.objectContaining({
      rule: "not-run",
      scenario: ISOLATION,
      fix: expect.stringContaining("capabilities"),
    }),
  );
});

test("a failure refuses, beside a pass of the same scenario and in a run that is not required", async () => {
  const [good, bad] = [await ofDriver(), await ofDriver({ edit: failing(ISOLATION) })];
  const { refusals } = await gate([good, bad], { subjects: [isolating("driver")] });
  expect(refusals).toMatchObject([{ rule: "fail", folder: bad, subject: { kind: "driver" } }]);
  expect(refusals[0].checks[0]).toMatchObject({ id: "js-cookie", request: { path: "/read/b/js-cookie" } });
  expect(reasonsOf(await gate([await ofLaneproof(), bad], { subjects: [isolating("laneproof")] }))).toEqual([
    `fail ${ISOLATION}`,
  ]);
});

test("an own proof never counts as the built-in scenario of its id, even if it is pinned", async () => {
  const id = "session-tabs";
  const folder = await ownRun(world, { id, ...DRIVER });
  const pins = { [id]: readJson(folder, `${id}-proof.json`).scenarioDigest };
  for (const rule of [{ suites: [], scenarios: [id] }, { pins }])
    expect(reasonsOf(await gate([folder], { subjects: [{ kind: "driver", ...rule }] }))).toContain(
      `missing ${id}`,
    );
});

test("waivers of checks add up, a refusal names what they leave, and one can be bound to a subject", async () => {
  const folder = await ownRun(world, { requests: ["GET /admin/a", "POST /pay", "POST /pay"] });
  const waived = (...waivers) => gate([folder], { subjects: [{ kind: "tests" }], waivers });
  const [admin, pays] = [waiver({ checks: ["no-admin"] }), waiver({ checks: ["pays-once"] })];
  expect((await waived(admin)).refusals).toMatchObject([
    { cause: expect.stringMatching(/^Not waived: pays-once\./), checks: [{ id: "pays-once" }] },
  ]);
  expect((await waived(admin, pays)).decision).toBe("accepted");
  expect((await waived(waiver({ subject: { kind: "tests" } }))).decision).toBe("accepted");
  expect((await waived(waiver({ subject: { kind: "driver" } }))).decision).toBe("refused");
});

test("a check that must be exercised is refused if it was not, and a misspelt one gets a suggestion", async () => {
  const unread = (_, attempts) =>
    JSON.parse(JSON.stringify(attempts).replaceAll("/read/b/clipboard", "/read/b/nothing"));
  const exercised = [`${ISOLATION}/clipboard`];
  for (const rules of [
    { subjects: [isolating("driver")], exercised },
    { subjects: [isolating("driver", { exercised })] },
  ]) {
    expect(reasonsOf(await gate([await ofDriver()], rules))).toEqual([]);
    expect(reasonsOf(await gate([await ofDriver({ edit: unread })], rules))).toEqual([
      `exercised ${ISOLATION}`,
    ]);
  }
  await expect(gate([], { exercised: [`${ISOLATION}/clipbord`] })).rejects.toThrow(
    `Did you mean "${exercised[0]}"?`,
  );
  const { refusals } = await gate([await ownRun(world)], {
    subjects: [{ kind: "tests" }],
    exercised: ["shop/no-admn", "shpo/no-admin"],
  });
  expect(refusals.map(({ fix }) => fix)).toEqual(Array(2).fill('Did you mean "shop/no-admin"?'));
});

test("no check of a driver that broke was exercised, even if its scenario is waived", async () => {
  const fault = { name: DRIVER_FAULT, at: 0, afterSeq: 0, value: "It exited." };
  const broke = (_, [attempt]) => [{ ...attempt, evidence: { ...attempt.evidence, observations: [fault] } }];
  const folder = await ofDriver({ edit: broke });
  const rules = { subjects: [isolating("driver")], waivers: [waiver({ scenario: ISOLATION })] };
  expect(reasonsOf(await gate([folder], { ...rules, exercised: [`${ISOLATION}/clipboard`] }))).toEqual([
    `exercised ${ISOLATION}`,
  ]);
  const { baseline } = await gate([folder], {
    ...rules,
    baseline: await ofDriver({ edit: failing(ISOLATION) }),
  });
  expect(baseline).toMatchObject({ worse: true, subjects: [{ mended: [] }] });
});

test("a subject's run that was stopped is refused, though all that is required has passed", async () => {
  const stopped = (more) =>
    ofDriver({
      ids: [ISOLATION, "stale-epoch"],
      edit: (id, attempts) => (id === ISOLATION ? attempts : []),
      editProof: (proof) => (proof.id === ISOLATION ? proof : { ...proof, ...more }),
    });
  const rules = { subjects: [isolating("driver")] };
  expect(reasonsOf(await gate([await stopped()], rules))).toEqual(["not-run stale-epoch"]);
  expect(reasonsOf(await gate([await stopped({ notOffered: true })], rules))).toEqual([]);
});

test("rules that require nothing of a subject are bad input", async () => {
  const rules = { keys: ["key.pub"], subjects: [{ kind: "driver", capabilities: ["leases"] }] };
  await expect(gateRulesOf(rules, world.work)).rejects.toThrow(
    /no scenario of the subject "driver".*"sessions"/,
  );
});

test("a subject's file must be unchanged at any commit, and only one that git does not track may be absent", async () => {
  const checkout = world.folder();
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.invalid", ...args], {
      cwd: checkout,
      encoding: "utf8",
    });
  const host = join(checkout, "host.js");
  fs.writeFileSync(host, "1");
  fs.writeFileSync(join(world.work, "outside"), "2");
  fs.symlinkSync(world.work, join(checkout, "link"), "junction");
  for (const args of [
    ["init", "-q"],
    ["add", "host.js"],
    ["commit", "-qm", "first"],
  ])
    git(...args);
  const elsewhere = ["dist/host.js", "../outside", "link/outside", join(world.work, "outside")];
  const files = ["host.js", ...elsewhere].map((path) => ({ path, digest: `sha256:${sha256("1")}` }));
  const folder = await ofDriver({
    subject: { ...DRIVER.subject, files },
    commit: git("rev-parse", "HEAD").trim(),
  });
  const inCheckout = (rules) => gate([folder], { subjects: [isolating("driver")], ...rules }, checkout);

  expect(await inCheckout()).toMatchObject({ decision: "accepted", runs: [{ notCompared: elsewhere }] });
  expect(reasonsOf(await inCheckout({ absentFiles: "none" }))).toEqual(["files"]);
  fs.writeFileSync(host, "2");
  expect((await inCheckout()).refusals).toMatchObject([
    { rule: "files", cause: expect.stringMatching(/: host\.js\.$/) },
  ]);
  git("rm", "-qf", "host.js");
  git("commit", "-qm", "second");
  expect((await inCheckout()).refusals).toMatchObject([
    { cause: expect.stringMatching(/lacks: host\.js\.$/) },
  ]);
  expect(reasonsOf(await inCheckout({ absentFiles: "any" }))).toEqual([]);
});

test("runs of one subject that tested different bytes do not add up", async () => {
  const of = (text) =>
    ofDriver({ subject: { ...DRIVER.subject, files: [{ path: "a", digest: `sha256:${sha256(text)}` }] } });
  expect(reasonsOf(await gate([await of("1"), await of("2")], { subjects: [isolating("driver")] }))).toEqual([
    "files",
  ]);
});

test("the gate's line says what was tested, and a refusal names the check and the request", async () => {
  const rules = world.rules({ scenarios: [ISOLATION], commit: "any" });
  const own = await ofLaneproof();
  const said = async (...folders) =>
    (await laneproof(["gate", ...folders, "--rules", rules], world.work)).stdout;
  expect(await said(own)).toMatch(/^ACCEPTED: .* This run tested only laneproof itself/);
  const leaking = await ofDriver({ edit: failing(ISOLATION) });
  const refused = await said(own, leaking);
  expect(refused.split(readJson(leaking, `${ISOLATION}-proof.json`).reason)).toHaveLength(2);
  expect(refused).toContain(join(leaking, "report.html"));
  expect(refused).toMatch(
    /^REFUSED: .* tested laneproof itself and the host behind the driver "node driver\.js"\.\n[^]*js-cookie is broken.*\n.*GET \/read\/b\/js-cookie/,
  );
});

test("with a configuration, gate covers it whether or not it is given folders", async () => {
  const project = world.folder();
  const config = {
    format: "laneproof/config/v1",
    tests: [{ config: "playwright.config.ts", proofs: ["shop"] }],
    gate: { keys: ["../key.pub"], commit: "any" },
  };
  fs.writeFileSync(join(project, "laneproof.config.json"), JSON.stringify(config));
  fs.writeFileSync(join(project, "playwright.config.ts"), "");
  expect(await laneproof(["gate", await ofLaneproof()], project)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/subject: The rules require the user's own tests.*\n.*"laneproof prove"/),
  });
  fs.cpSync(await ownRun(world), join(project, "artifacts/laneproof/tests"), { recursive: true });
  for (const args of [["gate"], ["gate", "artifacts"]]) expect((await laneproof(args, project)).code).toBe(0);
  const ownBaseline = { ...config, gate: { ...config.gate, baseline: "artifacts/laneproof/" } };
  fs.writeFileSync(join(project, "laneproof.config.json"), JSON.stringify(ownBaseline));
  expect(await laneproof(["gate"], project)).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("every failure would be known"),
  });
});

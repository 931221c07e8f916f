import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { policyFacts } from "@laneproof/reports";
import { readCheckout, readGateRules } from "@laneproof/verify";
import { expect, test } from "vitest";
import { failing, IDS, useExample } from "./example-run.harness.ts";
import { editJson, laneproof, MANIFEST, readJson, resign } from "./prover.harness.ts";

const world = useExample();
const HOUR = 3_600_000;
const ago = (hours) => new Date(Date.now() - hours * HOUR).toISOString();
const only = (wanted, change) => (id, attempts) => (id === wanted ? change(attempts) : attempts);
const noControl = only("stale-epoch", (attempts) =>
  attempts.map((attempt) => ({ ...attempt, controls: [] })),
);
const DIGEST = `sha256:${"0".repeat(64)}`;
const rulesOf = ({ refusals }) => [...new Set(refusals.map(({ rule }) => rule))];

test.each([
  ["a failed proof", { edit: failing("stale-epoch") }, {}, "fail"],
  ["a failed proof that is not required", { edit: failing("stale-epoch") }, { scenarios: [IDS[0]] }, "fail"],
  ["an inconclusive proof", { edit: noControl }, {}, "inconclusive"],
  ["a proof that was not run", { edit: only("stale-epoch", () => []) }, {}, "not-run"],
  ["a filtered run", { ids: IDS.slice(1) }, {}, "missing"],
  ["less than core@2, by default", {}, { suites: undefined }, "missing"],
  ["one shard", { ids: IDS.slice(1), shard: { index: 1, total: 2, plan: IDS } }, {}, "partial"],
  ["another key's run", { key: world.other }, {}, "signature"],
  ["another commit", { commit: "cd".repeat(20) }, {}, "commit"],
  ["a run of no commit", { commit: null }, {}, "commit"],
  ["uncommitted changes", { dirty: true }, {}, "clean-tree"],
  ["another target", { target: "playwright" }, {}, "target"],
  ["a run older than a week", { startedAt: ago(169) }, {}, "age"],
  ["a run older than the rules allow", { startedAt: ago(2) }, { maxAgeHours: 1 }, "age"],
  ["a run from the future", { startedAt: ago(-1) }, {}, "age"],
  ["a time that is none", { startedAt: "2026-13-45T00:00:00Z" }, {}, "age"],
  ["too few repeats", {}, { minRepeat: 2 }, "repeat"],
  ["a run of no policy", {}, { policy: DIGEST }, "policy"],
  ["a scenario that is not the pinned one", {}, { pins: { "stale-epoch": DIGEST } }, "pin"],
])("the gate refuses %s, for that alone, and says what to do", async (_, facts, rules, rule) => {
  const result = await world.gate(await world.run(facts), rules);
  expect([result.decision, rulesOf(result)]).toEqual(["refused", [rule]]);
  for (const { fix } of result.refusals) expect(fix).toMatch(/^[A-Z].+\.$/);
});

const resigned = (edit) => (folder) => {
  editJson(join(folder, "stale-epoch-proof.json"), edit);
  resign(folder, world.key);
};

test.each([
  ["no signature", (folder) => editJson(join(folder, MANIFEST), (it) => (it.signatures = [])), "signature"],
  ["a proof of another commit", resigned((it) => (it.environment.commit = "cd".repeat(20))), "intact"],
  ["a weakened parameter", resigned((it) => (it.parameters.watchTicks = 0)), "intact"],
  ["a check made optional", resigned((it) => (it.checks[0].required = false)), "intact"],
  ["an edited report", (folder) => fs.appendFileSync(join(folder, "report.html"), "All is well."), "intact"],
])("no waiver gets a run with %s through", async (_, tamper, rule) => {
  const folder = await world.run();
  tamper(folder);
  const waivers = [{ scenario: "stale-epoch", reason: "Known.", expires: "2999-01-01" }];
  expect(rulesOf(await world.gate(folder, { waivers }))).toEqual([rule]);
});

test("a run is accepted for the policy and the pins that it proved, and for no other policy", async () => {
  const file = join(world.work, "policy.json");
  fs.writeFileSync(file, "{}");
  const folder = await world.run({ policy: policyFacts(file, fs.readFileSync(file)) });
  const pins = { "stale-epoch": readJson(folder, "stale-epoch-proof.json").scenarioDigest };
  const rules = { policy: "policy.json", pins, keys: ["other.pub", "key.pub"] };
  expect(await world.gate(folder, rules)).toMatchObject({
    decision: "accepted",
    run: { policy: { file: "policy.json" } },
  });
  fs.writeFileSync(file, "{ }");
  expect(rulesOf(await world.gate(folder, rules))).toEqual(["policy"]);
});

test("a waiver holds through its last day, and only for what it names", async () => {
  const folder = await world.run({ edit: failing("stale-epoch"), startedAt: "2030-01-31T00:00:00Z" });
  const all = readJson(folder, "stale-epoch-proof.json").checks.map(({ id }) => id);
  const outcome = async (waiver, time = "2030-01-31T23:59:59Z") => {
    const waivers = [{ scenario: "stale-epoch", reason: "Known.", expires: "2030-01-31", ...waiver }];
    const result = await world.gate(folder, { waivers }, { now: Date.parse(time) });
    return [result.decision, result.waivers[0]!.state];
  };
  expect(await outcome({})).toEqual(["accepted", "applied"]);
  expect(await outcome({ checks: all })).toEqual(["accepted", "applied"]);
  expect(await outcome({}, "2030-02-01T00:00:00Z")).toEqual(["refused", "expired"]);
  expect(await outcome({ checks: all.slice(1) })).toEqual(["refused", "unused"]);
  expect(await outcome({ scenario: IDS[0] })).toEqual(["refused", "unused"]);
});

test.each([
  [{ waivers: [{ scenario: "a", expires: "2030-01-01" }] }, /"waivers\[0\].reason" is missing/],
  [{ waivers: [{ scenario: "a", reason: " ", expires: "2030-01-01" }] }, /reason" has the wrong form/],
  [{ waivers: [{ scenario: "a", reason: "x" }] }, /expires" is missing/],
  [{ waivers: [{ scenario: "a", reason: "x", expires: "2030-02-31" }] }, /is no day/],
  [{ maxAgeHour: 1 }, /write "maxAgeHours"/],
  [{ scenarios: [] }, /require no scenario/],
  [{ keys: [] }, /needs a key/],
  [{ suites: ["core@9"] }, /no suite "core@9"/],
  [{ policy: "absent" }, /policy file .* does not exist/],
])("the rules %j are bad input", async (rules, message) => {
  await expect(readGateRules({ rules: world.rules(rules) })).rejects.toMatchObject({
    code: "INVALID",
    message: expect.stringMatching(message),
  });
});

test("the command gates on the checkout's HEAD and tree, and shows waivers", async () => {
  const checkout = world.folder();
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=t", "-c", "user.email=t@example.invalid", ...args], {
      cwd: checkout,
      encoding: "utf8",
    });
  fs.writeFileSync(join(checkout, "code"), "1");
  for (const args of [
    ["init", "-q"],
    ["add", "."],
    ["commit", "-qm", "first"],
  ])
    git(...args);
  const commit = git("rev-parse", "HEAD").trim();
  const folder = await world.run({ commit, edit: failing("stale-epoch"), out: join(checkout, "run") });
  const waivers = [{ scenario: "stale-epoch", reason: "Mended next week.", expires: "2999-01-01" }];
  const gate = (cwd, ...flags) =>
    laneproof(["gate", folder, "--rules", world.rules({ waivers }), ...flags], cwd);

  expect(await gate(checkout)).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/ACCEPTED[^]*applied: Mended next/),
  });
  const before = process.cwd();
  process.chdir(checkout);
  expect(await readCheckout("elsewhere").finally(() => process.chdir(before))).toEqual({
    commit,
    dirty: false,
  });
  fs.writeFileSync(join(checkout, "code"), "2");
  expect(await gate(checkout)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/clean-tree.*\n.*What to do/),
  });
  expect(await gate(world.work)).toMatchObject({
    code: 1,
    stdout: expect.stringContaining("no git checkout"),
  });
  expect((await gate(world.work, "--commit", commit.slice(0, 7))).code).toBe(0);
});

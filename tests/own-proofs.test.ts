import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { judge, loadCatalogue, policyScenario, verifyRun } from "@laneproof/verify";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { editJson, laneproof, readJson, readStatement, resign, ROOT, startNode } from "./prover.harness.ts";

const project = fs.mkdtempSync(join(tmpdir(), "project-"));
const inProject = (...path) => join(project, ...path);
const run = (...args) => laneproof(args, project);
const playwright = (...args) =>
  startNode([join(ROOT, "node_modules/@playwright/test/cli.js"), "test", "-c", "proofs", ...args], project, {
    LANEPROOF_SIGNING_KEY: fs.readFileSync(inProject("key"), "utf8"),
  }).done;

beforeAll(async () => {
  fs.mkdirSync(inProject("node_modules"));
  fs.symlinkSync(ROOT, inProject("node_modules/laneproof"), "junction");
  await Promise.all([run("init"), run("keygen", "--out", "key")]);
});
afterAll(() => fs.rmSync(project, { recursive: true, force: true }));

async function problemsAfter(folder, file, edit) {
  const copy = fs.mkdtempSync(inProject("copy-"));
  fs.cpSync(inProject(folder), copy, { recursive: true });
  editJson(join(copy, file), edit);
  resign(copy, inProject("key"));
  return (await verifyRun(copy)).problems.map(({ cause }) => cause).join("\n");
}

test("init writes the workflow, and replaces no file", async () => {
  const workflow = inProject(".github/workflows/laneproof.yml");
  expect(fs.readFileSync(workflow, "utf8")).toContain("laneproof gate");
  fs.writeFileSync(workflow, "mine");
  const { files } = JSON.parse((await run("init", "--json")).stdout);
  expect(files.map(({ state }) => state)).toEqual(Array(6).fill("kept"));
  expect(fs.readFileSync(workflow, "utf8")).toBe("mine");
});

describe("the example that init writes", () => {
  const FILE = "page-stays-home-proof.json";
  let tested;
  beforeAll(async () => void (tested = await playwright()), 300_000);

  test("passes in an ordinary Playwright project, and verifies as the user's own", async () => {
    expect(tested.code, tested.stdout + tested.stderr).toBe(0);
    const { code, stdout } = await run("verify", "artifacts/own", "--key", "key.pub");
    expect({ code, stdout }).toEqual({
      code: 0,
      stdout: expect.stringContaining("1 pass by the user's own checks"),
    });
    expect(fs.readFileSync(inProject("artifacts/own/report.html"), "utf8")).toContain("(user's own checks)");
  });

  test("passes the gate only once its checks are pinned", async () => {
    const gate = async (rules) => {
      const common = { format: "laneproof/gate-rules/v1", suites: [], commit: "any" };
      fs.writeFileSync(inProject("rules.json"), JSON.stringify({ ...common, ...rules }));
      return (await run("gate", "artifacts/own", "--key", "key.pub", "--rules", "rules.json")).code;
    };
    const { id, scenarioDigest } = readJson(project, "artifacts/own", FILE);
    expect([await gate({ scenarios: [id] }), await gate({ pins: { [id]: scenarioDigest } })]).toEqual([1, 0]);
  });

  test.each([
    [
      "its control's evidence",
      ({ attempts: [it] }) => (it.evidence = it.controls[0].evidence),
      /gives "fail"/,
    ],
    ["no control", ({ attempts: [it] }) => (it.controls = []), /stayed silent/],
    [
      "no sign that it ran",
      ({ attempts: [it] }) => (it.evidence.receiver = []),
      /Nothing shows that the test ran/,
    ],
    ["a weakened check", ({ own }) => (own.checks[0].entries.path = "/x"), /own checks are not those/],
    ["a built-in id", ({ own }) => (own.id = "stale-epoch"), /own checks are not those/],
    ["its mark removed", (proof) => delete proof.own, /has no checks for/],
    ["the mark of a listed task", (proof) => (proof.listedOnly = true), /only listed/],
  ])("is not intact with %s", async (_, edit, cause) => {
    expect(await problemsAfter("artifacts/own", FILE, edit)).toMatch(cause);
  });

  test(
    "fails Playwright's run if it is skipped, and leaves no earlier pass",
    { timeout: 300_000 },
    async () => {
      const file = inProject("proofs/lane.proof.mjs");
      fs.writeFileSync(file, fs.readFileSync(file, "utf8").replace('test("', 'test.fixme("'));
      expect((await playwright()).code).toBe(1);
      expect(readJson(project, "artifacts/own", FILE).verdict).toBe("not-run");
    },
  );
});

describe("the policy that init writes, with more in it, saved as UTF-16", () => {
  const FILE = "policy-enforced-proof.json";
  let proved;
  beforeAll(async () => {
    const policy = readJson(project, "proofs/policy.json");
    policy.baseline.allow.push("http://plain.example:8080", "http://localhost:9");
    policy.baseline.rules.push(
      { url: "https://shop.example/admin/users", effect: "allow" },
      { url: "wss://shop.example/live", effect: "allow" },
      { method: "POST", url: "/graphql", effect: "graphql" },
    );
    policy.grants.push({ actor: "gone", allow: ["https://shop.example"], expiresAt: "2020-01-01T00:00:00Z" });
    policy.baseline.slots = ["work"];
    policy.baseline.features = [...new Set([...(policy.baseline.features ?? []), "exportCookies"])];
    policy.grants[0].devices = ["device-0123456789abcdef"];
    const text = `\ufeff// Ours.\n${JSON.stringify(policy, null, 2)}`.replaceAll("\n", "\r\n");
    fs.writeFileSync(inProject("policy.json"), text, "utf16le");
    proved = await run(
      "prove",
      "--policy",
      "policy.json",
      "proofs/expectations.json",
      "--out",
      "policy",
      "--key",
      "key",
    );
  }, 900_000);

  test("is enforced, meets the user's expectations, and verifies", async () => {
    expect(proved.code, proved.stdout + proved.stderr).toBe(0);
    expect(proved.stdout).toContain("The policy's rules: 5 of 6 exercised");
    expect(proved.stderr).toMatch(/rules\[2\] of the baseline .* is shadowed: rules\[0\]/);
    expect(proved.stderr).toContain("http://localhost:9 in the baseline was not tried");
    expect((await run("verify", "policy", "--key", "key.pub")).code).toBe(0);
    expect(readStatement(inProject("policy")).predicate.policy.file).toBe("policy.json");
  });

  test("fails on each control's evidence, and holds nothing on none", () => {
    const { policy, attempts } = readJson(project, "policy", FILE);
    const claimed = policyScenario(loadCatalogue().scenarios.get("policy-enforced")!, policy);
    const found = (evidence, wanted) =>
      judge(claimed, [{ ...attempts[0], evidence }], 1)
        .checks.filter(({ result }) => result === wanted)
        .map(({ id }) => id);
    const [open, closed] = attempts[0].controls.map(({ evidence }) => found(evidence, "broken"));
    expect(open).toEqual(
      expect.arrayContaining([
        "forbidden-stays",
        "held-until-approved",
        "feature-uploads",
        "slots",
        "devices",
        "feature-export-cookies",
      ]),
    );
    expect(closed).toEqual(
      expect.arrayContaining(["allowed-arrives", "feature-cdp", "slots", "feature-export-cookies"]),
    );
    expect(found({ ...attempts[0].evidence, receiver: [], observations: [] }, "holds")).toEqual([]);
  });

  test("is not intact with another policy in its proof", async () => {
    const widened = ({ policy }) => (policy.written.baseline.effects = "allow");
    expect(await problemsAfter("policy", FILE, widened)).toMatch(/gives "fail"/);
  });
});

import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { ONLY_LANEPROOF, subjectFiles } from "@laneproof/verify";
import { afterEach, beforeAll, expect, test } from "vitest";
import { problemsOfJunit, problemsOfSarif } from "./ci-reports.harness.ts";
import { failing, useExample } from "./example-run.harness.ts";
import { laneproof, readJson, ROOT } from "./prover.harness.ts";

const world = useExample();
const read = (...path) => fs.readFileSync(join(...path), "utf8");
const edit = (id, attempts) => (id === "file-containment" ? [] : failing("stale-epoch")(id, attempts));
const sarifOf = (folder) => readJson(folder, "report.sarif").runs[0];
const placesIn = (folder) => [
  ...new Set(
    sarifOf(folder).results.map((result) => result.locations[0].physicalLocation.artifactLocation.uri),
  ),
];
let failed;

beforeAll(async () => void (failed = await world.run({ edit })));
afterEach(() => process.chdir(ROOT));

/** Enters `cwd` in a new repository, in which `tracked` are known to git and `untracked` are only there. */
function enterRepository(tracked, untracked = [], cwd = ".") {
  const root = world.folder();
  for (const file of [...tracked, ...untracked]) {
    fs.mkdirSync(join(root, file, ".."), { recursive: true });
    fs.writeFileSync(join(root, file), file);
  }
  for (const args of [
    ["init", "-q"],
    ["add", ...tracked],
  ])
    execFileSync("git", args, { cwd: root });
  process.chdir(join(root, cwd));
}

test("SARIF and JUnit fit their schemas, which refuse a report that does not", async () => {
  const [log, xml] = [readJson(failed, "report.sarif"), read(failed, "report.junit.xml")];
  expect(problemsOfSarif(log)).toEqual([]);
  expect(await problemsOfJunit(xml)).toEqual([]);
  log.runs[0].results[0].level = "fatal";
  expect(problemsOfSarif(log)).not.toEqual([]);
  expect(await problemsOfJunit(xml.replaceAll(/ time="[^"]*"/g, ""))).not.toEqual([]);
});

test("JUnit counts what it holds, a proof that was not run is no pass, and its times are the proof's", () => {
  const xml = read(failed, "report.junit.xml");
  const [tests, failures, skipped] = ["testcase", "failure", "skipped"].map(
    (tag) => xml.split(`<${tag}`).length - 1,
  );
  expect([failures, skipped]).toEqual([11, 1]);
  expect(xml).toContain(`<testsuites name="laneproof" tests="${tests}" failures="11" errors="0"`);

  const [attempt] = readJson(failed, "storage-isolation-proof.json").attempts;
  const ms = [attempt, ...attempt.controls]
    .map(({ evidence }) => evidence.spans.find(({ parentSpanId }) => !parentSpanId))
    .reduce((sum, { startMs, endMs }) => sum + endMs - startMs, 0);
  expect(ms).toBeGreaterThan(0);
  expect(Number(/<testsuite [^>]*"storage-isolation"[^>]* time="(.*?)"/.exec(xml)![1])).toBeCloseTo(
    ms / 1000,
    2,
  );
});

test("in SARIF a broken check is a security alert, a proof with no verdict is none, and fingerprints last", async () => {
  const { results, tool } = sarifOf(failed);
  const severities = results.map(({ level, ruleId }) => {
    return `${level} ${tool.driver.rules.find(({ id }) => id === ruleId).properties["security-severity"]}`;
  });
  expect(new Set(severities)).toEqual(new Set(["error 8.0", "note undefined"]));
  const prints = (folder) =>
    sarifOf(folder).results.map((one) => one.partialFingerprints.primaryLocationLineHash);
  expect(new Set(prints(failed)).size).toBe(11);
  expect(prints(await world.run({ edit, commit: "cd".repeat(20) }))).toEqual(prints(failed));
});

test.each([
  ["the file that the command names", ["a.js", "driver.js"], [], ".", "driver.js"],
  ["a source, if the driver is a build's output", ["a.js"], ["driver.js"], ".", "a.js"],
  ["a path from the root", ["my app/a.js", "my app/driver.js"], [], "my app", "my%20app/driver.js"],
  [
    "the configuration, if no tested file is tracked",
    ["laneproof.config.json", "0"],
    ["a.js", "driver.js"],
    ".",
    "laneproof.config.json",
  ],
  ["any tracked file, at worst", ["main.go"], ["a.js", "driver.js", "package.json"], ".", "main.go"],
])("SARIF's location is %s", async (_, tracked, untracked, cwd, expected) => {
  enterRepository(tracked, untracked, cwd);
  const subject = {
    kind: "driver",
    name: "node driver.js",
    files: await subjectFiles(["a.js", "driver.js"]),
  };
  expect(placesIn(await world.run({ edit, subject }))).toEqual([expected]);
});

test("a run that tested only laneproof says so wherever its verdict stands", async () => {
  enterRepository(["package.json"]);
  const folder = await world.run({ edit, subject: ONLY_LANEPROOF });
  expect(placesIn(folder)).toEqual(["package.json"]);
  const reports = ["html", "md", "junit.xml", "sarif"].map((ending) => read(folder, `report.${ending}`));
  for (const text of [...reports, (await laneproof(["verify", folder], world.work)).stdout])
    expect(text).toContain("This run tested only laneproof itself");
});

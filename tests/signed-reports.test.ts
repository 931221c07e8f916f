import fs from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { mergeShards, readSigningKey, signFolder, writeReport } from "@laneproof/reports";
import { readPublicKey } from "@laneproof/verify";
import { expect, test } from "vitest";
import { failing, useExample } from "./example-run.harness.ts";
import { laneproof, readJson, resign } from "./prover.harness.ts";

const world = useExample();
const [ID, PROOF] = ["file-containment", "file-containment-proof.json"];
const REPORTS = ["report.html", "report.md", "report.junit.xml", "report.sarif", "report.otlp.json"];

const read = (...path) => fs.readFileSync(join(...path), "utf8");
const contentsOf = (folder) =>
  Object.fromEntries(fs.readdirSync(folder).map((name) => [name, read(folder, name)]));
const run = (facts = {}) => world.run({ ids: [ID], ...facts });
const publicKeys = async () => [await readPublicKey(`${world.key}.pub`)];
const verdictOf = async (folder) => (await world.verify(folder)).verdict;
const newPage = () => join(world.folder(), "page.html");

/** A run whose signed reports are not the bytes that this version renders. */
async function fromAnotherRelease(facts = {}) {
  const folder = await run(facts);
  for (const name of REPORTS) fs.appendFileSync(join(folder, name), "\n");
  resign(folder, world.key);
  return folder;
}

const DAMAGE = {
  missing: (path) => fs.rmSync(path),
  edited: (path) => fs.appendFileSync(path, "All is well."),
  emptied: (path) => fs.writeFileSync(path, ""),
};

test.each(Object.keys(DAMAGE))("%s reports fail verify and gate until report restores them", async (how) => {
  const folder = await run();
  const signed = contentsOf(folder);
  for (const name of REPORTS) DAMAGE[how](join(folder, name));
  expect(await world.verify(folder)).toMatchObject({
    verdict: "not-intact",
    problems: REPORTS.map((file) => ({ file, cause: expect.stringContaining('"laneproof report"') })),
  });
  expect((await world.gate(folder, { scenarios: [ID] })).decision).toBe("refused");

  expect(await writeReport([folder], { keys: await publicKeys() })).toEqual({
    written: REPORTS.map((name) => join(folder, name)),
    folders: [{ folder, verdict: "pass", problems: [] }],
  });
  expect(contentsOf(folder)).toEqual(signed);
});

test("the reports of a failed run that was merged and signed again can be restored too", async () => {
  const [folder, key] = [world.folder(), await readSigningKey(world.key)];
  const shard = await run({ edit: failing(ID), key: world.other, shard: { index: 1, total: 1, plan: [ID] } });
  for (const write of [() => mergeShards([shard], folder, key), () => signFolder(folder, key)]) {
    await write();
    const signed = contentsOf(folder);
    for (const name of REPORTS) fs.rmSync(join(folder, name));
    await writeReport([folder]);
    expect(contentsOf(folder)).toEqual(signed);
  }
});

test("a report that the evidence gives, but that was not signed, fails verify", async () => {
  const [replaced, unlisted] = [await run(), await run()];
  await writeReport([replaced], { keys: await publicKeys(), out: join(replaced, "checked.html") });
  expect(read(replaced, "checked.html")).toContain("It was checked");
  expect(await verdictOf(replaced)).toBe("pass");
  fs.renameSync(join(replaced, "checked.html"), join(replaced, "report.html"));
  expect((await world.verify(replaced)).problems).toMatchObject([{ file: "report.html" }]);

  resign(unlisted, world.key, (it) => (it.subject = it.subject.filter(({ name }) => name !== "report.md")));
  const problems = [{ file: "report.md", cause: expect.stringContaining("not listed") }];
  expect(await world.verify(unlisted)).toMatchObject({ problems });
  expect(await writeReport([unlisted])).toMatchObject({ written: [], folders: [{ problems }] });
});

test.each([
  ["this release", run],
  ["another release", fromAnotherRelease],
])("report leaves an intact run of %s as it was signed, with or without a key", async (_, make) => {
  const folder = await make();
  const signed = contentsOf(folder);
  for (const flags of [[], ["--key", `${world.key}.pub`]]) {
    expect(await laneproof(["report", folder, ...flags], world.work)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("Its reports are those that were signed"),
    });
  }
  expect(contentsOf(folder)).toEqual(signed);
  expect(await verdictOf(folder)).toBe("pass");
});

test("a lost report of another release is not replaced, but --out gives a page and sign mends the run", async () => {
  const [folder, out] = [await fromAnotherRelease(), newPage()];
  fs.rmSync(join(folder, "report.html"));
  fs.writeFileSync(join(folder, "report.md"), "All is well.");
  const before = contentsOf(folder);
  expect(await laneproof(["report", folder], world.work)).toMatchObject({
    code: 1,
    stdout: expect.stringMatching(/NOT INTACT[^]*report\.html: .*--out FILE.*laneproof sign/),
  });
  expect(await writeReport([folder], { out })).toMatchObject({ written: [out], folders: [{ problems: [] }] });
  expect(read(out)).toContain("<h1>Pass</h1>");
  expect(contentsOf(folder)).toEqual(before);

  await signFolder(folder, await readSigningKey(world.key));
  expect(await verdictOf(folder)).toBe("pass");
  expect(read(folder, "report.md")).not.toContain("All is well.");
});

test("merge signs no edit to a shard's report, and leaves the shard alone", async () => {
  const [shard, out] = [
    await fromAnotherRelease({ shard: { index: 1, total: 1, plan: [ID] } }),
    world.folder(),
  ];
  DAMAGE.edited(join(shard, "report.html"));
  const before = contentsOf(shard);
  await mergeShards([shard], out, await readSigningKey(world.key));
  expect(await verdictOf(out)).toBe("pass");
  expect(read(out, "report.html")).not.toContain("All is well.");
  expect(contentsOf(shard)).toEqual(before);
});

test.each([
  ["a changed proof", (folder) => fs.appendFileSync(join(folder, PROOF), " ")],
  ["a stray proof", (folder) => fs.copyFileSync(join(folder, PROOF), join(folder, "copy-proof.json"))],
])("in a run with %s, report keeps the signed reports, and a new page says not intact", async (_, change) => {
  const [folder, out] = [await run(), newPage()];
  change(folder);
  const before = contentsOf(folder);
  for (const flags of [[], ["--out", out]]) {
    expect(await laneproof(["report", folder, ...flags], world.work)).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("NOT INTACT"),
    });
  }
  expect(read(out)).toContain("<h1>Not intact</h1>");
  expect(contentsOf(folder)).toEqual(before);
});

test("report with the wrong key restores nothing", async () => {
  const folder = await run({ key: world.other });
  fs.rmSync(join(folder, "report.html"));
  expect(await writeReport([folder], { keys: await publicKeys() })).toMatchObject({
    written: [],
    folders: [{ verdict: "not-intact" }],
  });
  expect(fs.readdirSync(folder)).not.toContain("report.html");
});

test("a new page never takes a name that verify reads in a signed folder", async () => {
  const [folder, other, link] = [await run(), await run(), join(world.folder(), "link")];
  fs.symlinkSync(folder, link, "junction");
  const signed = contentsOf(folder);
  const names = [...REPORTS, "Report.HTML", "manifest.dsse.json", PROOF, "new-proof.json"];
  for (const out of [...names.map((name) => join(folder, name)), join(link, "report.html")]) {
    for (const source of [folder, other])
      await expect(writeReport([source], { out }), out).rejects.toThrow(
        /fail to verify\. Give --out another/,
      );
  }
  // The page for several runs goes to report.html in the working folder.
  expect((await laneproof(["report", ".", other], folder)).code).toBe(2);
  expect(contentsOf(folder)).toEqual(signed);
});

/** Text that only the code of each renderer has. */
const TELLTALES = {
  html: "<!doctype html>",
  markdown: "### What was not run",
  junit: "<testsuite",
  sarif: "sarif-2.1.0",
  otlp: "resourceSpans",
  preact: "dangerouslySetInnerHTML",
};

/** V8's coverage lists every file that a process loaded, however the package is bundled. */
async function renderersLoadedBy(...args) {
  const coverage = world.folder();
  const { code, stdout, stderr } = await laneproof(args, world.work, { NODE_V8_COVERAGE: coverage });
  expect(code, stdout + stderr).toBe(0);
  const sources = fs
    .readdirSync(coverage)
    .flatMap((name) => readJson(coverage, name).result)
    .filter(({ url }) => url.startsWith("file:"))
    .map(({ url }) => read(fileURLToPath(url)));
  return Object.keys(TELLTALES).filter((name) => sources.some((text) => text.includes(TELLTALES[name])));
}

test("verify and gate load no renderer", async () => {
  const folder = await fromAnotherRelease();
  const rules = world.rules({ scenarios: [ID], commit: "any" });
  expect(await renderersLoadedBy("verify", folder, "--key", `${world.key}.pub`)).toEqual([]);
  expect(await renderersLoadedBy("gate", folder, "--rules", rules)).toEqual([]);
  expect(await renderersLoadedBy("sign", folder, "--key", world.key)).toEqual(Object.keys(TELLTALES));
});

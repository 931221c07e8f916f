import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ensureBrowser } from "@laneproof/host";
import { workflowText, writeReport } from "@laneproof/reports";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { COMMIT, EXAMPLE, failing, IDS, useExample } from "./example-run.harness.ts";
import { laneproof, readJson, ROOT } from "./prover.harness.ts";

const world = useExample();
const HOSTILE = `</td><img src="x"><script>document.title="ran"</script>]]>&\u0000\u202e\`\n# [a](b) {0}`;
const read = (...path) => fs.readFileSync(join(...path), "utf8");
let browser, page, failed;

beforeAll(async () => {
  browser = await chromium.launch({ executablePath: ensureBrowser() });
  page = await browser.newPage({ viewport: { width: 1280, height: 800 }, offline: true });
  const edit = (id, attempts) => (id === "file-containment" ? [] : failing("stale-epoch")(id, attempts));
  failed = await world.run({ edit });
});
afterAll(() => browser?.close());

const open = (folder) => page.goto(pathToFileURL(join(folder, "report.html")).href);
const parseXml = (text) =>
  page.evaluate((xml) => {
    const document = new DOMParser().parseFromString(xml, "application/xml");
    const count = (selector) => document.querySelectorAll(selector).length;
    const stated = (name) => Number(document.documentElement.getAttribute(name));
    const found = [count("testcase"), count("failure"), count("skipped")];
    return { broken: count("parsererror"), found, stated: ["tests", "failures", "skipped"].map(stated) };
  }, text);

test("the example run verifies under its key, and names no home folder (`npm run example` makes it again)", async () => {
  const verified = await laneproof(["verify", EXAMPLE, "--key", join(EXAMPLE, "key.pub")], ROOT);
  expect(verified.code, verified.stdout).toBe(0);
  for (const name of fs.readdirSync(EXAMPLE)) {
    expect(read(EXAMPLE, name)).not.toMatch(new RegExp(`PRIVATE KEY|"/tmp/|/home/|${homedir()}/`));
  }
});

test("the documented openssl and jq commands accept a run, and no changed one", async () => {
  const script = /## Without laneproof[^]*?```sh\n([^]*?)```/.exec(read(ROOT, "docs/review/runs.md"))![1]!;
  const check = (folder, key = world.key) => {
    fs.copyFileSync(`${key}.pub`, join(folder, "key.pub"));
    return execFileSync("sh", ["-ec", script], { cwd: folder, encoding: "utf8", stdio: "pipe" });
  };
  const folder = await world.run();
  expect(check(folder)).toMatch(new RegExp(`Signature Verified Successfully[^]*${COMMIT}`));
  expect(() => check(folder, world.other)).toThrow();
  fs.appendFileSync(join(folder, `${IDS[0]}-proof.json`), " ");
  expect(() => check(folder)).toThrow();
});

test("the first screen says what failed, what was not run, what was tested, who signed, and what is not shown", async () => {
  await open(failed);
  expect(await page.locator("h1").innerText()).toBe("Fail");
  const texts = [
    "stale-epoch failed",
    "file-containment: The run ended",
    COMMIT,
    "Chrome/",
    "names the key sha256:",
    "not a mathematical proof",
  ];
  for (const text of texts) {
    const { y, height } = await page.getByText(text).first().boundingBox();
    expect(y + height, text).toBeLessThan(800);
  }
});

test("a broken check leads to the offending request, which the timeline marks among the epochs", async () => {
  await open(failed);
  const proof = page.locator("#stale-epoch");
  await proof.locator(".checks tr", { hasText: "a page's timer" }).getByRole("link").first().click();
  expect(await page.locator("tr:target").innerText()).toMatch(
    /receiver #\d+\s+\w+ \/old\/timer at app breaks timer/,
  );
  const timeline = proof.locator(".timeline").first();
  expect(await timeline.locator(".who").allTextContents()).toEqual([
    "actor operator",
    "actor old",
    "lane shared",
    "receiver: app",
  ]);
  expect(await timeline.locator(".epoch").textContent()).toContain("epoch 1: old");
  expect(await timeline.locator(".violation").count()).toBe(10);
  expect(await proof.locator(".waterfall h3").innerText()).toContain(
    readJson(failed, "stale-epoch-proof.json").traceId,
  );
  expect(await proof.innerText()).toMatch(/npx laneproof prove stale-epoch --seed \d+/);
});

test("every link has its target, and every item of evidence has its row", async () => {
  await open(failed);
  const dangling = await page.$$eval("a", (links) =>
    links.map((link) => link.getAttribute("href")).filter((href) => !document.getElementById(href.slice(1))),
  );
  expect(dangling).toEqual([]);
  const items = IDS.flatMap((id) => readJson(failed, `${id}-proof.json`).attempts)
    .flatMap((attempt) => [attempt, ...attempt.controls])
    .flatMap(({ evidence }) =>
      [evidence.receiver, evidence.history, evidence.observations, evidence.spans].flat(),
    );
  expect(await page.locator(".evidence tbody tr").count()).toBe(items.length);
});

test("text from the evidence stays text in every report", async () => {
  const edit = (id, attempts) => {
    const [attempt] = failing("stale-epoch")(id, attempts);
    for (const entry of attempt.evidence.receiver) entry.query = HOSTILE;
    attempt.evidence.spans[0].name = attempt.evidence.history[0].lane = attempt.controls[0].removes = HOSTILE;
    return [attempt];
  };
  const folder = await world.run({ ids: ["stale-epoch"], edit, target: HOSTILE });
  await open(folder);
  expect([await page.title(), await page.locator("img, script").count()]).toEqual(["laneproof: Fail", 0]);
  expect(await page.locator(".verdict b").textContent()).toContain('<img src="x">');
  for (const name of ["report.html", "report.md", "report.junit.xml"])
    expect(read(folder, name)).not.toContain("\u202e");
  expect((await parseXml(read(folder, "report.junit.xml"))).broken).toBe(0);
  expect(read(folder, "report.md").replaceAll(/`[^`\n]*`/g, "")).not.toMatch(/<img|\[a\]/);
});

test("JUnit counts what it holds, and a proof that was not run is no pass", async () => {
  const { broken, found, stated } = await parseXml(read(failed, "report.junit.xml"));
  expect({ broken, stated, outcomes: found.slice(1) }).toEqual({
    broken: 0,
    stated: found,
    outcomes: [11, 1],
  });
});

test("SARIF locates a finding at its check's line, with a fingerprint that another run shares", async () => {
  const resultsOf = (folder) =>
    readJson(folder, "report.sarif").runs[0].results.filter(({ level }) => level === "error");
  const prints = (folder) =>
    resultsOf(folder).map((result) => result.partialFingerprints.primaryLocationLineHash);
  const timer = resultsOf(failed).find(({ message }) => message.text.includes("/old/timer"));
  const { artifactLocation, region } = timer.locations[0].physicalLocation;
  expect(read(ROOT, artifactLocation.uri).split("\n")[region.startLine - 1]).toContain('"timer"');
  expect(readJson(failed, "report.sarif").runs[0].tool.driver.rules.map(({ id }) => id)).toContain(
    timer.ruleId,
  );
  expect(new Set(prints(failed)).size).toBe(10);
  expect(prints(await world.run({ edit: failing("stale-epoch"), commit: "cd".repeat(20) }))).toEqual(
    prints(failed),
  );
});

test("OTLP holds the proof's trace, with times in nanoseconds", () => {
  const { spans } = readJson(failed, "storage-isolation-proof.json").attempts[0].evidence;
  const exported = readJson(failed, "report.otlp.json").resourceSpans.flatMap(
    ({ scopeSpans }) => scopeSpans[0].spans,
  );
  const own = exported.filter(({ traceId }) => traceId === spans[0].traceId);
  expect(own.map(({ spanId, parentSpanId }) => [spanId, parentSpanId])).toEqual(
    spans.map(({ spanId, parentSpanId }) => [spanId, parentSpanId]),
  );
  expect(Number(own[0].startTimeUnixNano) / 1e6).toBeCloseTo(spans[0].startMs, 1);
});

test("a folder of runs gets the channel-by-target matrix", async () => {
  const folder = world.folder();
  await world.run({ out: join(folder, "a") });
  await world.run({
    out: join(folder, "b"),
    target: "bare",
    ids: ["stale-epoch"],
    edit: failing("stale-epoch"),
  });
  await writeReport([folder]);
  await open(folder);
  const row = (name) =>
    page
      .locator(".matrix tr", { has: page.getByText(name, { exact: true }) })
      .locator("td, th")
      .allInnerTexts();
  expect((await row("Channel")).map((text) => text.trim())).toEqual(["Channel", "laneproof", "bare"]);
  expect(await row("timer")).toEqual(["timer", "holds", "broken"]);
  expect(await row("js-cookie")).toEqual(["js-cookie", "holds", "not run"]);
});

test("the workflow gives the key only to the job that has no checkout", () => {
  const jobs = workflowText()
    .split(/^ {2}(?=(?:prove|sign|gate):$)/m)
    .slice(1);
  expect(jobs.map((job) => [job.includes("secrets."), job.includes("actions/checkout")])).toEqual([
    [false, true],
    [true, false],
    [false, true],
  ]);
});

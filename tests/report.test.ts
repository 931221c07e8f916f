import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { ensureBrowser } from "@laneproof/host";
import { workflowText, writeReport } from "@laneproof/reports";
import { checksLine, countCells } from "@laneproof/verify";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, test } from "vitest";
import { COMMIT, EXAMPLE, failing, IDS, useExample } from "./example-run.harness.ts";
import { problemsOfJunit, problemsOfSarif } from "./ci-reports.harness.ts";
import { obstaclesIn } from "./console.harness.ts";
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
const danglingLinks = () =>
  page.$$eval("a", (links) =>
    links.map((link) => link.getAttribute("href")).filter((href) => !document.getElementById(href.slice(1))),
  );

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
  expect(await page.locator("tr.broken:target").innerText()).toMatch(
    /receiver #\d+\s+\w+ \/old\/timer at app[^]*breaks timer: A request from a page's timer/,
  );
  const timeline = proof.locator(".timeline").first();
  expect(await timeline.locator(".who").allTextContents()).toEqual([
    "actor operator",
    "actor old",
    "lane shared",
    "site app",
  ]);
  expect(await timeline.locator(".epoch").textContent()).toContain("epoch 1: old");
  expect(await timeline.locator(".violation").count()).toBe(10);
  expect(await proof.locator(".waterfall summary").innerText()).toContain(
    readJson(failed, "stale-epoch-proof.json").traceId,
  );
  expect(await proof.innerText()).toMatch(/npx laneproof prove stale-epoch --seed \d+/);
});

test("every link has its target, a failed probe keeps its journal, and a passing one only an excerpt", async () => {
  await open(failed);
  expect(await danglingLinks()).toEqual([]);
  const rows = async (id) => {
    const { receiver, history, observations } = readJson(failed, `${id}-proof.json`).attempts[0].evidence;
    const journal = page.locator(`#${id} .journal.probe`);
    const gaps = await journal.locator(".gap").allTextContents();
    expect(await journal.textContent()).toContain(`${id}-proof.json#/attempts/0/evidence`);
    return {
      all: receiver.length + history.length + observations.length,
      shown: await journal.locator("tbody tr:not(.gap, .group)").count(),
      leftOut: gaps.reduce((sum, text) => sum + Number.parseInt(text), 0),
    };
  };
  const [whole, excerpt] = [await rows("stale-epoch"), await rows("storage-isolation")];
  expect([whole.shown, whole.leftOut]).toEqual([whole.all, 0]);
  expect(excerpt.leftOut).toBeGreaterThan(excerpt.shown / 2);
  expect(excerpt.shown + excerpt.leftOut).toBe(excerpt.all);
});

test("a proof says what its sites, set-up, controls and witnesses are", async () => {
  const folder = await world.run({ ids: ["stale-epoch"] });
  await open(folder);
  const [{ evidence, controls }] = readJson(folder, "stale-epoch-proof.json").attempts;
  const { patch } = controls[0];
  const facts = await page.locator("#stale-epoch > dl").textContent();
  for (const text of [
    `app: ${evidence.sites[0].role}`,
    "guard-removed",
    patch.id,
    patch.digest,
    "tick: 50 ms",
  ])
    expect(facts).toContain(text);
  expect(await page.locator(".patch del").count()).toBe(patch.edits.length);
  for (const place of ["figure.probe .set-up", ".journal.probe"])
    expect(await page.locator(place).first().textContent()).toContain(`Set-up: ${evidence.setUp[0].what}`);

  const check = page.locator(".checks tr", { hasText: "a page's timer" });
  expect(await check.innerText()).toMatch(/Witness: the receiver[^]*holds[^]*control broke it, as expected/);
  await check.getByRole("link", { name: "barrier" }).click();
  expect(await page.locator("tr:target").innerText()).toMatch(
    /Evidence for [^]*still listening\. Until here, apart from the set-up, it had received/,
  );
  await check.locator("td").last().getByRole("link").first().click();
  expect(await page.locator(".control tr:target").innerText()).toContain(
    "expected in a control: breaks timer",
  );
  expect(await page.locator(".broken").count()).toBe(0);
});

test("every word of the report's glossary is in the docs' glossary", async () => {
  await open(failed);
  const words = await page.locator(".glossary dt").allInnerTexts();
  expect(words).toEqual(expect.arrayContaining(["lane", "epoch", "door", "barrier", "control", "witness"]));
  for (const word of words)
    expect(read(ROOT, "docs/glossary.md")).toMatch(new RegExp(`^\\| [^|]*${word}`, "m"));
});

test.each([390, 700])(
  "at %i px nothing but a timeline scrolls sideways, and sentences have room",
  async (width) => {
    const narrow = await browser.newPage({ viewport: { width, height: 800 }, offline: true });
    await narrow.goto(pathToFileURL(join(failed, "report.html")).href);
    await narrow.$$eval("details", (all) => all.forEach((one) => (one.open = true)));
    expect(await narrow.evaluate(() => document.documentElement.scrollWidth)).toBe(width);
    const widths = await narrow.$$eval(".checks td, .proofs td:nth-child(3)", (cells) =>
      cells.map((cell) => cell.getBoundingClientRect().width),
    );
    expect(Math.min(...widths)).toBeGreaterThanOrEqual(300);
    await narrow.close();
  },
);

test("axe-core finds nothing serious in a failed run's report", async () => {
  await open(failed);
  const soak = import.meta.env.MODE === "soak";
  if (soak) await page.$$eval("details", (all) => all.forEach((one) => (one.open = true)));
  for (const colorScheme of soak ? ["dark", "light"] : ["light"]) {
    await page.emulateMedia({ colorScheme });
    expect(await obstaclesIn(page)).toEqual([]);
  }
});

test("the terminal, the gate and every report give the same counts, and name each check that was not exercised", async () => {
  // Without its second control, some of storage-isolation's checks are broken by none.
  const edit = (id, attempts) =>
    id === "storage-isolation"
      ? attempts.map((attempt) => ({ ...attempt, controls: attempt.controls.slice(0, 1) }))
      : failing("stale-epoch")(id, attempts);
  const folder = await world.run({ edit });
  const proofs = IDS.map((id) => readJson(folder, `${id}-proof.json`));
  const line = checksLine(proofs);
  expect(line).toMatch(/with an outside witness.*; 10 broken; \d+ not exercised/);

  await open(folder);
  const terminal = (await laneproof(["verify", folder], world.work)).stdout;
  const gate = (await laneproof(["gate", folder, "--rules", world.rules()], world.work)).stdout;
  const markdown = read(folder, "report.md");
  const others = [read(folder, "report.junit.xml"), await page.locator(".counts").innerText()];
  for (const text of [terminal, gate, markdown, ...others]) expect(text).toContain(line);

  const cellsIn = (text, id, separator) =>
    new RegExp(`^(?:\\| )?${id} .*`, "m").exec(text)![0].split(separator).filter(Boolean).slice(2);
  for (const proof of proofs) {
    const cells = countCells(proof);
    const shown = page.locator(".proofs tr", { hasText: proof.id }).locator("[data-label]");
    expect(await shown.allInnerTexts()).toEqual(cells);
    expect(cellsIn(terminal, proof.id, / +/)).toEqual(cells);
    expect(cellsIn(markdown, proof.id, / ?\| ?/)).toEqual(cells);
  }

  const lists = [terminal, markdown].map((text) => text.split("What was not run")[1]);
  lists.push(await page.locator(".gaps").textContent());
  for (const { id, checks } of proofs) {
    for (const check of checks.filter(({ result }) => result === "not-exercised"))
      for (const list of lists) expect(list).toContain(`${id}, check ${check.id}: `);
  }
});

test("a verdict that was not worked out again is shown as the signer's, and what its proof says stays text", async () => {
  const version = { scenarioVersion: 999, scenarioDigest: `sha256:${"0".repeat(64)}` };
  const editProof = (proof) => {
    const [first, second] = proof.checks;
    const evidence = [HOSTILE, "/attempts/00/evidence/receiver/0", "/attempts/0/evidence/receiver/99999"];
    const checks = [
      { ...first, finding: HOSTILE, controlFinding: HOSTILE, evidence, controlEvidence: evidence },
      { ...second, result: "observed", control: "silent" },
    ];
    const nonClaims = ["It was watched for watchTicks rounds, tickMs apart."];
    return { ...proof, ...version, reason: HOSTILE, guarantee: HOSTILE, nonClaims, checks };
  };
  const folder = await world.run({ ids: ["stale-epoch"], editProof });
  const key = ["--key", `${world.key}.pub`];
  const { stdout } = await laneproof(["verify", folder, ...key], world.work);
  expect(stdout).toMatch(/stale-epoch +pass \(signer's word\) +1\/1 .* 1\n/);

  const [trusted, unchecked] = [world.folder(), world.folder()];
  await laneproof(["report", folder, ...key, "--out", join(trusted, "report.html")], world.work);
  await writeReport([folder], { out: join(unchecked, "report.html") });
  await open(unchecked);
  expect(await page.locator("h1").innerText()).toBe("Inconclusive");
  await open(trusted);
  expect(await page.locator("h1").innerText()).toBe("Pass, on the signer's word");
  expect(await page.locator("#stale-epoch").innerText()).toMatch(
    /is the signer's, and was not worked out again[^]*for 10 rounds, 50 ms apart[^]*observation, not counted/,
  );
  expect([await page.locator("img, script, .pass").count(), await danglingLinks()]).toEqual([0, []]);
});

test("text from the evidence stays text in every report", async () => {
  const edit = (id, attempts) => {
    const [attempt] = failing("stale-epoch")(id, attempts);
    for (const entry of attempt.evidence.receiver) entry.query = HOSTILE;
    attempt.evidence.spans[0].name = attempt.evidence.history[0].lane = attempt.controls[0].removes = HOSTILE;
    attempt.evidence.sites[0].role = attempt.evidence.setUp[0].what = HOSTILE;
    return [attempt];
  };
  const folder = await world.run({ ids: ["stale-epoch"], edit, target: HOSTILE });
  await open(folder);
  expect([await page.title(), await page.locator("img, script").count()]).toEqual(["laneproof: Fail", 0]);
  expect(await page.locator(".verdict b").textContent()).toContain('<img src="x">');
  for (const name of ["report.html", "report.md", "report.junit.xml"])
    expect(read(folder, name)).not.toContain("\u202e");
  expect(await problemsOfJunit(read(folder, "report.junit.xml"))).toEqual([]);
  expect(problemsOfSarif(readJson(folder, "report.sarif"))).toEqual([]);
  expect(read(folder, "report.md").replaceAll(/`[^`\n]*`/g, "")).not.toMatch(/<img|\[a\]/);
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

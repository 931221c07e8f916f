import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { Stage } from "../../packages/fixtures/dist/stage/stage.js";
import { laneproof } from "../prover.harness.ts";
import { adapter, EXAMPLE, expectDriven, prove, SLOW, work } from "./targets.harness.ts";

test("the guide's adapter works", SLOW, async () => {
  expect(EXAMPLE!.split("\n").length).toBeLessThan(60);
  const run = await prove(adapter(EXAMPLE), ["session-tabs"]);
  expect(run.proof("session-tabs"), run.stdout).toMatchObject({
    verdict: "pass",
    target: "adapter-puppeteer-contexts",
  });
});

test("a tool is not said to fail what it never offered", SLOW, async () => {
  const sharing = EXAMPLE!
    .replace(/offers: .*/, "offers: [],")
    .replace("await browser.createBrowserContext()", "browser.defaultBrowserContext()")
    .replace("context.close()", "undefined");
  const run = await prove(adapter(sharing), ["session-tabs"]);
  const { checks, reason } = run.proof("session-tabs");
  expect(checks).toContainEqual(expect.objectContaining({ id: "list", result: "broken", offered: false }));
  expect(reason).toMatch(/^Not offered/);
  expect(run.stdout).toContain("1 not offered");
  expect(run.stdout).not.toMatch(/\bfail/);
  expect(run.code).toBe(1);
  expect(JSON.parse((await laneproof(["verify", run.out, "--json"], work)).stdout).problems).toEqual([]);
});

// `npm run soak:tools` tries each of the others.
test("a built-in adapter drives its tool, and records its version", SLOW, async () => {
  const run = await expectDriven("playwright-mcp");
  expect(run.code, run.stdout).toBe(0);
});

test("a CDP endpoint is proved, and its address is kept out of the evidence", SLOW, async () => {
  const stage = await Stage.open("endpoint", { headed: false, seed: 0, parameters: {} });
  onTestFinished(() => stage.end().then(() => undefined));
  const { cdpUrl } = await stage.bareBrowser();
  const run = await prove(`cdp=${cdpUrl}`, ["session-tabs"]);
  expect(run.proof("session-tabs"), run.stdout).toMatchObject({ verdict: "pass", target: "cdp" });
  expect(JSON.stringify(run.proof("session-tabs"))).not.toContain(new URL(cdpUrl).pathname);
});

test("a lane still holds after its client is killed", SLOW, async () => {
  const run = await prove("laneproof", ["egress-deferred"]);
  expect(run.code, run.stdout).toBe(0);
});

test("what cannot run on a target is not run, with the reason, and the scoreboard says so", async () => {
  const env = { LANEPROOF_FIREFOX: join(work, "none") };
  const run = await prove("firefox", ["stale-epoch"], env);
  expect(run).toMatchObject({
    code: 3,
    stdout: expect.stringContaining("runs only on the target laneproof"),
  });

  expect((await laneproof(["scoreboard", "firefox", "--out", "board"], work, env)).code).toBe(0);
  const page = fs.readFileSync(join(work, "board/scoreboard.md"), "utf8");
  expect(page).toMatch(/firefox, `egress-origins` was not run: .*apt-get install firefox-esr/);
  expect(page).toContain("| `fetch` | – |");

  const again = (...flags) =>
    laneproof(["scoreboard", "firefox", "--out", "board", "--no-run", ...flags], work);
  fs.writeFileSync(join(work, "notes.md"), "mine");
  expect(await again("--page", "notes.md")).toMatchObject({
    code: 2,
    stderr: expect.stringContaining("not a scoreboard"),
  });
  fs.appendFileSync(join(work, "board/firefox/session-tabs-proof.json"), " ");
  expect(await again()).toMatchObject({ code: 2, stderr: expect.stringContaining("changed after signing") });
});

test.each([
  ["a misspelt name", () => "playwrite", /write "playwright"/],
  ["cdp with no URL", () => "cdp", /--target cdp=http/],
  ["a missing file", () => "./none.mjs", /does not exist/],
  ["a broken module", () => adapter("export default {"), /cannot be loaded/],
  ["a module that is no adapter", () => adapter("export default 1"), /as its default export/],
  [
    "a misspelt offer",
    () => adapter('export default { name: "a", offers: ["session-tab"], start() {} }'),
    /write "session-tabs"/,
  ],
])("%s as the target is refused with the fix, before anything is written", async (_what, target, message) => {
  const run = await prove(target(), []);
  expect(run).toMatchObject({ code: 2, stderr: expect.stringMatching(message) });
  expect(fs.readdirSync(run.out)).toEqual([]);
});

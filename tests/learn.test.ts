import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { newFolder, readLearned, startLearning } from "./learn/learn.harness.ts";
import { COOKIE, startNotes } from "./learn/notes-site.harness.ts";
import { laneproof } from "./prover.harness.ts";
import { useRuns } from "./run.harness.ts";

const runs = useRuns();
const FILE = "127.0.0.1.preset.json";
const SCRIPT = ["--", process.execPath, "-e", ""];
const node = (script) => `"${process.execPath}" -e "${script}"`;
const shows = (page, text) => page.locator("output", { hasText: text }).waitFor();

async function press(page, ...ids) {
  for (const id of ids) {
    await page.click(`#${id}`);
    await shows(page, id);
  }
}

async function lookAround(page) {
  page.on("dialog", (dialog) => void dialog.accept());
  await shows(page, "ready");
  await page.fill("[name=user]", "grace");
  await page.fill("[name=password]", "opensesame");
  await Promise.all([page.waitForEvent("load"), page.click("text=Sign in")]);
  await shows(page, "ready");
  await page.fill("#words", "cobol");
  await press(page, "find", "count");
}

async function makeChanges(page) {
  await press(page, "add", "remove", "settings", "locked", "drop");
  await Promise.all([page.waitForEvent("load"), page.click("text=Star")]);
  await shows(page, "ready");
}

/** The rules as `EFFECT METHOD URL`, with what selects the operation. */
function summary({ rules }, off = false) {
  return rules
    .filter((rule) => (rule.off ?? false) === off)
    .map(({ effect, method = "WS", url, body, message }) =>
      [effect, method, url, body?.z ?? message?.type ?? []].flat().join(" "),
    )
    .toSorted();
}

/** Tries a read, a write on its path and an unmarked GET from a read-only lane, and prints their statuses. */
const TRY = `
  const { chromium } = await import(${JSON.stringify(import.meta.resolve("playwright-core"))});
  const browser = await chromium.connectOverCDP(process.argv[1]);
  const page = browser.contexts()[0].pages()[0];
  await page.goto(process.argv[2]);
  console.log(await page.evaluate(async () => {
    const post = (z) => fetch("/api", { method: "POST", body: JSON.stringify({ z, words: "other" }) });
    return [await post("ls"), await post("mk"), await post("unseen"), await fetch("/notes/8/star")].map(({ status }) => status).join();
  }));
  await browser.close();`;

test("with a witness it tells reads from writes, writes no secret, and a read-only lane obeys the preset", async () => {
  const folder = await newFolder();
  const notes = await startNotes(folder);
  const learning = await startLearning(
    folder,
    `${notes.origin}/?poll&token=t0ps3cr3t`,
    "--witness",
    notes.witness,
  );
  await lookAround(learning.page);
  await learning.looked();
  await makeChanges(learning.page);
  const { code, stdout, stderr } = await learning.finish();
  expect(code, stderr).toBe(0);
  expect(stdout).toContain(`Wrote ${join(folder, FILE)}`);

  const { text, preset } = await readLearned(folder, FILE);
  expect(summary(preset), text).toEqual([
    "change DELETE /notes/:id(\\d+)",
    "change GET /notes/:id(\\d+)/star",
    "change POST /api mk",
    "change POST /login",
    "change WS /live zap",
    "chatter POST /state",
    "read POST /api ls",
    "read POST /feed/:id([0-9a-fA-F\\-]{8,})",
    "read WS /live tally",
  ]);
  // A save that changed nothing, and a request that the server refused.
  expect(summary(preset, true)).toEqual(["change POST /locked", "change POST /panel"]);
  expect(preset.rules.find(({ method }) => method === "DELETE").name).toBe("Move to trash");
  expect(text).toMatch(
    /Cause: clicked "Add note" \(1\)\.\n.*Answer: 200 \(1\)\. Witness: data changed \(1\)/,
  );
  expect(text).not.toMatch(new RegExp(`grace|opensesame|cobol|t0ps3cr3t|a81f03c9|${COOKIE}`, "i"));

  const before = notes.data();
  const flags = ["--allow", notes.origin, "--preset", join(folder, FILE)];
  const tried = await runs.cli(
    "run",
    ...flags,
    "--",
    process.execPath,
    "--input-type=module",
    "-e",
    TRY,
    "{cdp}",
    notes.origin,
  );
  expect(tried.stdout.trim(), tried.stderr).toBe("200,403,403,403");
  expect(notes.data()).toBe(before);
});

test("with no witness and no signal no read is on, and a script that fails still leaves its findings", async () => {
  const folder = await newFolder();
  const notes = await startNotes(folder);
  const learning = await startLearning(folder, notes.origin, "--out", "new/notes.json");
  await lookAround(learning.page);
  await press(learning.page, "remove");
  const { code, stderr } = await learning.finish(7);
  expect(code).toBe(7);
  expect(stderr).toMatch(/The script failed \(7\)[^]*no read is switched on/);
  const { preset } = await readLearned(folder, "new/notes.json");
  expect(summary(preset)).toEqual(["change DELETE /notes/:id(\\d+)", "change POST /login"]);
  expect(summary(preset, true)).toContain("read POST /api ls");
});

test.skipIf(process.platform === "win32")(
  "an interrupt keeps the findings, a failing witness proves no read, and a file that appeared meanwhile stays",
  async () => {
    const folder = await newFolder();
    const notes = await startNotes(folder);
    const learning = await startLearning(folder, notes.origin, "--witness", notes.witness, "--name", "notes");
    await shows(learning.page, "ready");
    rmSync(notes.file);
    await press(learning.page, "find");
    writeFileSync(join(folder, "notes.preset.json"), "mine");
    learning.child.kill("SIGINT");
    const { code, stderr } = await learning.done;
    expect(code, stderr).toBe(130);
    expect(stderr).toMatch(/The witness ended with 1[^]*It was interrupted/);
    expect(readFileSync(join(folder, "notes.preset.json"), "utf8")).toBe("mine");
    const { preset } = await readLearned(folder, `notes.preset.${learning.child.pid}.json`);
    expect(summary(preset, true)).toContain("read POST /api ls");
  },
);

test.each([
  [["ftp://127.0.0.1/", ...SCRIPT], /The URL is not valid/],
  [["URL", "--name", "a b", ...SCRIPT], /--name is not valid/],
  [["URL", "--out", "data.txt", ...SCRIPT], /data\.txt exists.*--force/],
  [["URL", "--out", "data.txt/x.json", ...SCRIPT], /cannot be written/],
  [["URL", "--witness", "exit 3", ...SCRIPT], /--witness ended with 3/],
  [["URL", "--witness", "exit 0", ...SCRIPT], /--witness printed nothing/],
  [["URL", "--witness", node("console.log(Math.random())"), ...SCRIPT], /two different things/],
  [
    ["URL", "--witness", node("setInterval(Date, 1000)"), "--witness-ms", "50", ...SCRIPT],
    /did not end within 50 ms/,
  ],
  ...(process.platform === "linux" ? [[["URL"], /no display.*give a script/]] : []),
])("%j gets an error with its fix, before any request", async (args, message) => {
  const folder = await newFolder();
  const notes = await startNotes(folder);
  const filled = args.map((arg) => (arg === "URL" ? notes.origin : arg));
  const { code, stderr } = await laneproof(["learn", ...filled], folder, {
    DISPLAY: "",
    WAYLAND_DISPLAY: "",
  });
  expect(stderr).toMatch(message);
  expect(code).toBe(2);
  expect(notes.data()).toBe("start\n");
});

test("an application that does not answer is named, and nothing is written", async () => {
  const folder = await newFolder();
  const notes = await startNotes(folder);
  const { code, stderr } = await laneproof(
    ["learn", notes.origin.replace("http", "https"), ...SCRIPT],
    folder,
  );
  expect(stderr).toMatch(/did not answer.*Start the application/s);
  expect(code).toBe(1);
  expect(existsSync(join(folder, FILE))).toBe(false);
});

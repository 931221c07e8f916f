import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { judge, loadCatalogue, readPublicKey, verifyRun } from "@laneproof/verify";
import fc from "fast-check";
import { afterAll, beforeAll, expect, test } from "vitest";
import { describeProofs } from "./proofs.harness.ts";
import { editJson, laneproof, MANIFEST, readJson, readStatement, resign, SEEDED } from "./prover.harness.ts";

const work = fs.mkdtempSync(join(tmpdir(), "prove-"));
const [run, key] = [join(work, "artifacts"), join(work, "key")];
const catalogue = loadCatalogue();
const FILE = "storage-isolation-proof.json";
let proved;

const SOAK = import.meta.env.MODE === "soak";
/** Long scenarios whose guards have integration tests of their own. CI leaves them to `npm run soak:tests`. */
const LONG = [
  "background-execution",
  "collection-limits",
  "lease-history",
  "policy-reaches-lanes",
  "readiness-outcomes",
  "slot-egress",
  "slot-exclusive",
  "slot-storage",
  "tool-bounds",
];
const CORE = catalogue.suites.get("core@2")!.scenarios;
const IDS = CORE.filter((id) => SOAK || !LONG.includes(id));

// The one run of the core suite in these tests. A scenario that joins the suite is tested here.
beforeAll(async () => {
  for (const name of ["key", "other"]) await laneproof(["keygen", "--out", name], work);
  // Two jobs leave room for the files that run beside this one.
  proved = await laneproof(["prove", ...(SOAK ? [] : IDS), "--key", key, "--jobs", "2", ...SEEDED], work);
}, 1_800_000);
afterAll(() => fs.rmSync(work, { recursive: true, force: true }));

function copyOfRun() {
  const copy = fs.mkdtempSync(join(work, "copy-"));
  fs.cpSync(run, copy, { recursive: true });
  return copy;
}

test("the core suite passes, and verifies under its key", async () => {
  expect(proved.code, proved.stdout + proved.stderr).toBe(0);
  const verified = await laneproof(["verify", run, "--key", `${key}.pub`], work);
  expect(verified).toMatchObject({ code: 0, stdout: expect.stringContaining("signature is valid") });
});

test("the default suite is core@2, and the agent's tasks are listed as not run, and counted apart", async () => {
  const { stdout } = await laneproof(["prove", "--shard", `1/${CORE.length}`, "--out", "first"], work);
  expect(readStatement(join(work, "first")).predicate).toMatchObject({
    suite: "core@2",
    shard: { plan: expect.arrayContaining(CORE) },
  });
  for (const task of ["busy-slot", "pricing", "save-timeout"])
    expect(readJson(work, "first", `agent-host-${task}-proof.json`)).toMatchObject({
      verdict: "not-run",
      listedOnly: true,
    });
  expect(stdout).toContain("1 pass; apart from that, 3 agent tasks not run.");
});

test("without a key, verify says that it checked no signature", async () => {
  const verified = await laneproof(["verify", run], work);
  expect(verified).toMatchObject({ code: 0, stdout: expect.stringContaining("No signature was checked") });
});

describeProofs("core@2", run, IDS);

test("the state channels that an adapter may leave out are exercised in a lane", () => {
  const held = readJson(run, FILE).checks.filter(({ result }) => result === "holds");
  expect(held.map(({ id }) => id)).toEqual(expect.arrayContaining(["permission", "clipboard", "download"]));
});

test("a proof's trace holds the host's spans under the proof's own", () => {
  const { traceId, attempts, environment } = readJson(run, "stale-epoch-proof.json");
  const { spans, history } = attempts[0].evidence;
  const root = spans.find(({ name }) => name === "proof");
  expect(new Set(spans.map((span) => span.traceId))).toEqual(new Set([traceId]));
  expect(spans).toContainEqual(
    expect.objectContaining({ parentSpanId: root.spanId, name: expect.stringMatching(/handoff/) }),
  );
  expect(history).toContainEqual(expect.objectContaining({ kind: "acquired", holder: "new" }));
  expect(environment).toMatchObject({ keyCustody: "file", commit: null });
  expect(environment.browser.commandLine).toContain("--remote-debugging-pipe");
});

const resigned = (edit) => (folder) => {
  editJson(join(folder, FILE), edit);
  resign(folder, key);
};
const takeControlsJournal = ({ attempts: [attempt] }) =>
  (attempt.evidence.receiver = attempt.controls[0].evidence.receiver);
const replaced = (make) => (folder) => {
  fs.rmSync(join(folder, FILE));
  make(join(folder, FILE));
};

test.each([
  ["a changed byte", (folder) => fs.appendFileSync(join(folder, FILE), " "), FILE, /changed after signing/],
  ["a deleted proof", (folder) => fs.rmSync(join(folder, FILE)), FILE, /missing/],
  ["a wrong key", (folder) => resign(folder, join(work, "other")), MANIFEST, /no valid signature/],
  [
    "a re-signed verdict against its evidence",
    resigned(takeControlsJournal),
    FILE,
    /"pass", but .* "fail"\. Agent B read/,
  ],
])("%s makes verify exit 1 and name the file and the cause", async (_, tamper, file, cause) => {
  const folder = copyOfRun();
  tamper(folder);
  const { code, stdout } = await laneproof(["verify", folder, "--key", `${key}.pub`], work);
  expect(code).toBe(1);
  expect(stdout.split("\n").find((line) => line.includes(`${file}: `))).toMatch(cause);
});

test.each([
  ["an unlisted proof", (folder) => fs.writeFileSync(join(folder, "x-proof.json"), "{}"), /not listed/],
  ["no manifest", (folder) => fs.rmSync(join(folder, MANIFEST)), /manifest is missing/],
  [
    "no signature",
    (folder) => editJson(join(folder, MANIFEST), (it) => (it.signatures = [])),
    /no valid signature/,
  ],
  ["a link", replaced((path) => fs.symlinkSync(join(run, FILE), path)), /is a link/],
  ["a huge file", (folder) => fs.truncateSync(join(folder, FILE), 65 * 2 ** 20), /larger than/],
  [
    "a path that leaves the folder",
    (folder) => resign(folder, key, (it) => (it.subject[0].name = `../artifacts/${FILE}`)),
    /with no path/,
  ],
  ["a file listed twice", (folder) => resign(folder, key, (it) => it.subject.push(it.subject[0])), /twice/],
  [
    "a suite with a scenario left out",
    (folder) =>
      resign(folder, key, (it) => [
        it.subject.shift(),
        it.predicate.planned.shift(),
        (it.predicate.suite = "core@2"),
      ]),
    /plan or suite/,
  ],
  ["an emptied journal", resigned((it) => (it.attempts[0].evidence.receiver = [])), /gives "inconclusive"/],
  ["a control left out", resigned((it) => (it.attempts[0].controls = [])), /stayed silent/],
  ["a check left out", resigned((it) => it.checks.pop()), /checks do not have/],
  ["another witness", resigned((it) => (it.checks[0].witness = "database")), /witnesses/],
  ["another version of the same scenario", resigned((it) => (it.scenarioVersion = 1)), /"scenarioVersion"/],
  [
    "a control with no kind",
    resigned((it) => delete it.attempts[0].controls[0].kind),
    /does not say its kind/,
  ],
  ["a changed parameter", resigned((it) => (it.parameters.marker = "x")), /"parameters" is not/],
  ["a proof from another run", resigned((it) => (it.runId = "x")), /another run/],
  ["a missing field", resigned((it) => delete it.nonClaims), /"nonClaims" is missing/],
  [
    "a duplicate key",
    (folder) => {
      fs.writeFileSync(
        join(folder, FILE),
        fs.readFileSync(join(run, FILE), "utf8").replace("{", '{"verdict":"fail",'),
      );
      resign(folder, key);
    },
    /duplicate/,
  ],
])("a run with %s is not intact", async (_, tamper, cause) => {
  const folder = copyOfRun();
  tamper(folder);
  const { verdict, problems } = await verifyRun(folder, { key: await readPublicKey(`${key}.pub`) });
  expect(verdict).toBe("not-intact");
  expect(problems.map((problem) => problem.cause).join("\n")).toMatch(cause);
});

test("an honest failure is intact, exits 1, and is told as a sentence with its evidence", async () => {
  const folder = copyOfRun();
  resigned((proof) => {
    takeControlsJournal(proof);
    Object.assign(proof, judge(catalogue.scenarios.get(proof.id)!, proof.attempts, 1));
  })(folder);
  const { code, stdout } = await laneproof(["verify", folder, "--key", `${key}.pub`], work);
  expect(code).toBe(1);
  expect(stdout).toMatch(
    /through localStorage\.\n +evidence: .*proof\.json#\/attempts\/0\/evidence\/receiver\/\d+/,
  );
  expect(stdout).toContain("Every file matches the manifest");
});

test("no change to a byte of the signed statement passes", async () => {
  const [folder, publicKey] = [copyOfRun(), await readPublicKey(`${key}.pub`)];
  const manifest = fs.readFileSync(join(run, MANIFEST));
  const { payload } = readJson(run, MANIFEST);
  expect(readStatement(run).predicate.planned.map(({ id }) => id)).toEqual(expect.arrayContaining(IDS));
  await fc.assert(
    fc.asyncProperty(fc.nat(payload.length - 1), fc.integer({ min: 1, max: 255 }), async (at, flip) => {
      const changed = Buffer.from(manifest);
      changed[manifest.indexOf(payload) + at]! ^= flip;
      fs.writeFileSync(join(folder, MANIFEST), changed);
      expect((await verifyRun(folder, { key: publicKey })).verdict).toBe("not-intact");
    }),
    { seed: 1, numRuns: 100 },
  );
});

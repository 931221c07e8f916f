import { execFileSync } from "node:child_process";
import { generateKeyPairSync } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { laneproof, MANIFEST, readJson, startLaneproof } from "./prover.harness.ts";

const work = fs.mkdtempSync(join(tmpdir(), "usage-"));
const processesUnder = (folder) =>
  execFileSync("ps", ["-eww", "-o", "args"], { encoding: "utf8" })
    .split("\n")
    .filter((line) => line.includes(folder));

beforeAll(async () => {
  await laneproof(["keygen", "--out", "key"], work);
  const { privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  fs.writeFileSync(join(work, "p256"), privateKey.export({ type: "pkcs8", format: "pem" }));
  fs.writeFileSync(join(work, "text"), "hello");
  fs.mkdirSync(join(work, "taken"));
  fs.writeFileSync(join(work, "taken", MANIFEST), "somebody else's");
});
afterAll(() => fs.rmSync(work, { recursive: true, force: true }));

test.each([
  ["prove --sead 1", /unknown option '--sead'[^]*--seed/],
  ["prove --repeat 0", /--repeat.*whole number from 1/],
  ["prove --jobs 0", /--jobs.*whole number from 1/],
  ["prove --jobs 2 --headed", /share its focus and its clipboard.*--jobs or --headed/],
  ["prove stale-epok", /no scenario "stale-epok": write "stale-epoch"/],
  ["prove --suite core@9", /--suite one of .*core@2/],
  ["prove --key absent", /--key file absent .*does not exist.*keygen/],
  ["prove --key key.pub", /is a public key.*without \.pub/],
  ["prove --key text", /not a PEM key.*keygen/],
  ["prove --key p256", /not Ed25519.*keygen/],
  ["prove --out text", /Cannot write the run to text.*--out/],
  ["prove --out taken", /manifest\.dsse\.json is there/],
  ["verify absent", /absent: it does not exist/],
  ["verify taken --key key", /is a private key.*\.pub/],
  ["keygen --out key", /already there.*--out/],
])("`%s` exits 2 with the cause and the fix, and writes nothing", async (line, message) => {
  const before = [fs.readdirSync(work, { recursive: true }), fs.readFileSync(join(work, "key"))];
  const { code, stdout, stderr } = await laneproof(line.split(" "), work);
  expect({ code, stdout }).toEqual({ code: 2, stdout: "" });
  expect(stderr).toMatch(message);
  expect(stderr).not.toMatch(/^\s+at /m);
  expect([fs.readdirSync(work, { recursive: true }), fs.readFileSync(join(work, "key"))]).toEqual(before);
});

test("only its owner can read a private key", () => {
  expect(fs.statSync(join(work, "key")).mode & 0o777).toBe(0o600);
});

test("Ctrl-C leaves no browser, no temporary file and no run that verifies; the next run replaces only its files", async () => {
  const [out, temporary] = [join(work, "out"), fs.mkdtempSync(join(work, "t"))];
  const args = ["prove", "tab-ownership", "stale-epoch", "storage-isolation", "--jobs", "1", "--out", out];
  const { child, output, done } = startLaneproof(args, work, { TMPDIR: temporary });
  await expect.poll(() => output.stdout, { timeout: 100_000 }).toContain("tab-ownership");
  await expect.poll(() => processesUnder(temporary)).not.toEqual([]);
  child.kill("SIGINT");
  expect(await done).toMatchObject({ code: 3, stdout: expect.stringContaining("throwaway key") });
  expect(fs.readdirSync(temporary)).toEqual([]);
  await expect.poll(() => processesUnder(temporary)).toEqual([]);
  expect(readJson(out, "storage-isolation-proof.json").verdict).toBe("not-run");
  expect((await laneproof(["verify", out], work)).code).toBe(3);

  fs.writeFileSync(join(out, "notes.txt"), "mine");
  fs.copyFileSync(join(out, "tab-ownership-proof.json"), join(out, "saved-proof.json"));
  const again = await laneproof(
    ["prove", "tab-ownership", "--out", out, "--repeat", "2", "--seed", "7", "--json"],
    work,
  );
  expect(JSON.parse(again.stdout)).toMatchObject({ verdict: "pass", suite: null, keyCustody: "throwaway" });
  expect(again.stderr).toContain("saved-proof.json is not from this run");
  expect(
    fs
      .readdirSync(out)
      .filter((name) => !name.startsWith("report."))
      .toSorted(),
  ).toEqual([MANIFEST, "notes.txt", "saved-proof.json", "tab-ownership-proof.json"]);
  const { attempts } = readJson(out, "tab-ownership-proof.json");
  const order = ({ evidence }) =>
    evidence.observations.filter(({ actor }) => actor === "b").map(({ name }) => name);
  expect(attempts.map(({ seed }) => seed)).toEqual([7, 8]);
  expect(order(attempts[0])).toEqual(order(attempts[0].controls[0]));
  expect(order(attempts[0])).not.toEqual(order(attempts[1]));
}, 300_000);

test("a stop that comes while the runner is still loading is not lost", async () => {
  const temporary = fs.mkdtempSync(join(work, "t"));
  const { child, done } = startLaneproof(["prove", "tab-ownership", "--out", "early"], work, {
    TMPDIR: temporary,
  });
  await expect.poll(() => fs.readdirSync(temporary)).not.toEqual([]);
  child.kill("SIGTERM");
  expect((await done).code).toBe(3);
  expect(fs.readdirSync(temporary)).toEqual([]);
});

test("a prove that is killed outright still leaves no browser and no temporary file", async () => {
  const temporary = fs.mkdtempSync(join(work, "t"));
  const { child, done } = startLaneproof(["prove", "--jobs", "2", "--out", "killed"], work, {
    TMPDIR: temporary,
  });
  await expect.poll(() => processesUnder(temporary), { timeout: 100_000 }).not.toEqual([]);
  child.kill("SIGKILL");
  await done;
  await expect.poll(() => [...processesUnder(temporary), ...fs.readdirSync(temporary)]).toEqual([]);
  expect((await laneproof(["verify", "killed"], work)).code).toBe(1);
});

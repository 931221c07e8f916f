import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { join } from "node:path";
import { writeReport } from "@laneproof/reports";
import { readPublicKey } from "@laneproof/verify";
import fc from "fast-check";
import { beforeAll, expect, test } from "vitest";
import { failing, useExample } from "./example-run.harness.ts";
import { MANIFEST, readJson, readStatement, resign } from "./prover.harness.ts";

const world = useExample();
const [ID, FILE] = ["file-containment", "file-containment-proof.json"];
const SEEDED = { seed: 9, numRuns: 80 };
const ODD = [undefined, null, true, -1, 0, 1e308, "", "pass", "__proto__", "../x", "\ud800", [], {}, [[]]];
let passing, failed;

beforeAll(async () => {
  passing = await world.run({ ids: [ID] });
  failed = await world.run({ ids: [ID], edit: failing(ID) });
});

function copyOf(folder) {
  const copy = world.folder();
  fs.cpSync(folder, copy, { recursive: true });
  return copy;
}

/** What verify, gate and report each make of a folder. None of them may throw. */
async function readings(folder) {
  const { verdict, problems } = await world.verify(folder);
  const { decision } = await world.gate(folder, { scenarios: [ID] });
  const keys = [await readPublicKey(`${world.key}.pub`)];
  const { folders } = await writeReport([folder], { keys, out: join(world.work, "page.html") });
  return {
    verdict,
    decision,
    reported: folders[0]!.verdict,
    causes: problems.map(({ cause }) => cause).join("\n"),
  };
}

function placesIn(value) {
  if (typeof value !== "object" || value === null) return [];
  return Object.keys(value).flatMap((key) => [[value, key], ...placesIn(value[key])]);
}

function change(value, at, to) {
  const places = placesIn(value);
  const [parent, key] = places[at % places.length]!;
  parent[key] = to;
}

test("the folder that is mutated here passes as it is", async () => {
  expect(await readings(passing)).toMatchObject({ verdict: "pass", decision: "accepted", reported: "pass" });
});

test("no change to the bytes of a signed file passes", async () => {
  const names = readStatement(passing).subject.map(({ name }) => name);
  const mutation = [fc.constantFrom(FILE, ...names), fc.nat(), fc.constantFrom("flip", "cut", "insert")];
  await fc.assert(
    fc.asyncProperty(...mutation, async (name, place, how) => {
      const folder = copyOf(passing);
      const bytes = fs.readFileSync(join(folder, name));
      const at = place % bytes.length;
      const rest = {
        flip: [Buffer.of(bytes[at]! ^ 1), bytes.subarray(at + 1)],
        cut: [],
        insert: [Buffer.of(32), bytes.subarray(at)],
      };
      fs.writeFileSync(join(folder, name), Buffer.concat([bytes.subarray(0, at), ...rest[how]]));
      expect(await readings(folder)).toMatchObject({ verdict: "not-intact", decision: "refused" });
    }),
    { ...SEEDED, numRuns: 40 },
  );
});

test("no change to one value makes a failed run pass or crashes a reader, even when the key's holder signs it", async () => {
  await fc.assert(
    fc.asyncProperty(fc.boolean(), fc.nat(), fc.constantFrom(...ODD), async (inManifest, at, to) => {
      const folder = copyOf(failed);
      const proof = readJson(folder, FILE);
      if (!inManifest) change(proof, at, to);
      fs.writeFileSync(join(folder, FILE), JSON.stringify(proof));
      resign(folder, world.key, (statement) => inManifest && change(statement, at, to));
      const { verdict, decision, reported } = await readings(folder);
      expect([verdict, reported]).not.toContain("pass");
      expect(decision).toBe("refused");
    }),
    SEEDED,
  );
});

const signedText = (text) => (folder) => {
  fs.writeFileSync(join(folder, FILE), text);
  resign(folder, world.key);
};
const replaced = (name, make) => (folder) => {
  fs.rmSync(join(folder, name));
  make(join(folder, name));
};

test.each([
  [
    "a path that leaves it",
    (folder) => resign(folder, world.key, (it) => (it.subject[0].name = `../${FILE}`)),
    /no path/,
  ],
  ["a linked proof", replaced(FILE, (path) => fs.symlinkSync(join(passing, FILE), path)), /is a link/],
  ["a pipe for a manifest", replaced(MANIFEST, (path) => execFileSync("mkfifo", [path])), /or a device/],
  ["a huge proof", (folder) => fs.truncateSync(join(folder, FILE), 2 ** 31), /larger than/],
  ["a duplicate key", signedText('{"id":1,"id":2}'), /duplicate/],
  ["deep nesting", signedText("[".repeat(1e6)), /deeper than 32/],
  ["too many values", signedText(`[${"0,".repeat(3e6)}0]`), /more than 3000000 values/],
])("a folder with %s is refused by every reader", async (_, tamper, cause) => {
  const folder = copyOf(passing);
  tamper(folder);
  const causes = expect.stringMatching(cause);
  expect(await readings(folder)).toEqual({
    verdict: "not-intact",
    decision: "refused",
    reported: "not-intact",
    causes,
  });
});

test("report never writes through a link, or over somebody else's file", async () => {
  const [folder, victim] = [copyOf(passing), join(world.work, "victim")];
  fs.writeFileSync(victim, "mine");
  replaced("report.html", (path) => fs.symlinkSync(victim, path))(folder);
  await writeReport([folder]);
  await expect(writeReport([folder], { out: victim })).rejects.toThrow(/not a file that laneproof wrote/);
  expect(fs.readFileSync(victim, "utf8")).toBe("mine");
});

import fs from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { useExample } from "./example-run.harness.ts";
import { laneproof, readStatement } from "./prover.harness.ts";

// The files of `artifacts/example` at commit b8505ec, by name. Never make them again: users have runs like this one.
const FILES = JSON.parse(
  brotliDecompressSync(fs.readFileSync(new URL("earlier-run.json.br", import.meta.url))).toString(),
);
const IDS = ["storage-isolation", "stale-epoch", "file-containment"];

const world = useExample();

function earlierRun() {
  const folder = world.folder();
  for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(join(folder, name), text);
  const key = join(folder, "key.pub");
  return { folder, key, run: (command, ...flags) => laneproof([command, folder, ...flags], world.work) };
}

test("a signed run from commit b8505ec verifies on its signer's word, is reported, and stays as it was", async () => {
  const { folder, key, run } = earlierRun();
  const verified = await run("verify", "--key", key);
  expect(verified.code, verified.stdout).toBe(0);
  expect(verified.stdout).toContain("is the signer's, and was not worked out again");
  expect(verified.stdout).not.toMatch(/NOT INTACT|follows from its evidence/);
  expect(JSON.parse((await run("verify", "--key", key, "--json")).stdout)).toMatchObject({
    verdict: "pass",
    signature: "valid",
    proofs: IDS.map((id) => ({ id, verdict: "pass" })),
    notRejudged: IDS,
  });

  const restored = await run("report", "--key", key, "--json");
  expect(JSON.parse(restored.stdout)).toMatchObject({ written: [], folders: [{ verdict: "pass" }] });
  const page = join(world.work, "page.html");
  expect((await run("report", "--key", key, "--out", page)).code).toBe(0);
  for (const id of IDS) expect(fs.readFileSync(page, "utf8")).toContain(`id="${id}"`);

  const after = fs.readdirSync(folder).map((name) => [name, fs.readFileSync(join(folder, name), "utf8")]);
  expect(Object.fromEntries(after)).toEqual(FILES);
});

test("with no key it is inconclusive, and with another key or an edit it is not intact", async () => {
  const { folder, key, run } = earlierRun();
  const unsigned = await run("verify");
  expect([unsigned.code, unsigned.stdout]).toEqual([3, expect.stringContaining("was not worked out again")]);
  const notIntact = { code: 1, stdout: expect.stringContaining("NOT INTACT") };
  expect(await run("verify", "--key", `${world.other}.pub`)).toMatchObject(notIntact);
  fs.appendFileSync(join(folder, "stale-epoch-proof.json"), " ");
  expect(await run("verify", "--key", key)).toMatchObject(notIntact);
  expect(await run("verify")).toMatchObject(notIntact);
});

test("the gate wants current versions, whatever is waived", async () => {
  const { folder, key } = earlierRun();
  const checkout = { commit: "064a7d385f2c99ce7986b52494cab17735323128", dirty: false };
  const waivers = IDS.map((scenario) => ({ scenario, reason: "It is old.", expires: "2030-01-31" }));
  const rules = { scenarios: IDS, keys: [key], waivers };
  expect(await world.gate(folder, rules, { checkout, now: Date.parse("2026-12-26") })).toMatchObject({
    decision: "refused",
    refusals: IDS.map((scenario) => ({ rule: "version", scenario })),
  });
});

test("it is signed again only on the word of a trusted key", async () => {
  const { folder, key, run } = earlierRun();
  const before = readStatement(folder);
  const blind = await run("sign", "--key", world.key);
  expect([blind.code, blind.stderr]).toEqual([1, expect.stringContaining("--signed-by")]);
  expect(readStatement(folder)).toEqual(before);

  expect((await run("sign", "--key", world.key, "--signed-by", key)).code).toBe(0);
  expect(await world.verify(folder)).toMatchObject({ verdict: "pass", notRejudged: IDS });
});

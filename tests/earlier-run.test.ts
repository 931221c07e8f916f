import fs from "node:fs";
import { join } from "node:path";
import { brotliDecompressSync } from "node:zlib";
import { expect, test } from "vitest";
import { useExample } from "./example-run.harness.ts";
import { laneproof } from "./prover.harness.ts";

// The files of `artifacts/example` at commit b8505ec, by name. Never make them again: users have runs like this one.
const FILES = JSON.parse(
  brotliDecompressSync(fs.readFileSync(new URL("earlier-run.json.br", import.meta.url))).toString(),
);
const IDS = ["storage-isolation", "stale-epoch", "file-containment"];

const world = useExample();

test("a signed run from commit b8505ec verifies, clears the gate, is reported, and stays as it was", async () => {
  const [folder, page] = [world.folder(), join(world.work, "page.html")];
  for (const [name, text] of Object.entries(FILES)) fs.writeFileSync(join(folder, name), text);
  const resultOf = async (command, ...flags) => {
    const args = [command, folder, "--key", join(folder, "key.pub"), "--json", ...flags];
    const { code, stdout, stderr } = await laneproof(args, world.work);
    expect(code, stdout + stderr).toBe(0);
    return JSON.parse(stdout);
  };

  expect(await resultOf("verify")).toMatchObject({
    signature: "valid",
    proofs: IDS.map((id) => ({ id, verdict: "pass" })),
  });
  const checkout = { commit: "064a7d385f2c99ce7986b52494cab17735323128", dirty: false };
  const rules = { scenarios: IDS, keys: [join(folder, "key.pub")] };
  expect(await world.gate(folder, rules, { checkout, now: Date.parse("2026-12-26") })).toMatchObject({
    decision: "accepted",
    required: IDS,
  });
  expect(await resultOf("report")).toMatchObject({ written: [], folders: [{ verdict: "pass" }] });
  await resultOf("report", "--out", page);
  for (const text of ["<h1>Pass</h1>", ...IDS.map((id) => `id="${id}"`)])
    expect(fs.readFileSync(page, "utf8")).toContain(text);

  const after = fs.readdirSync(folder).map((name) => [name, fs.readFileSync(join(folder, name), "utf8")]);
  expect(Object.fromEntries(after)).toEqual(FILES);
});

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";

const work = mkdtempSync(join(tmpdir(), "secrets-"));
const state = join(work, "state");
afterAll(() => rmSync(work, { recursive: true, force: true, maxRetries: 5 }));

function secrets(args, input = "") {
  const program = join(import.meta.dirname, "../bin/laneproof.js");
  return spawnSync(process.execPath, [program, "secrets", "--state", state, ...args], {
    input,
    encoding: "utf8",
  });
}

test("a secret comes from standard input and never from an argument, and is listed without its value", () => {
  const refused = secrets(["add", "shop", "https://shop.example", "Zebra7"]);
  expect(refused).toMatchObject({ status: 2, stderr: expect.stringContaining("never an argument") });
  expect(existsSync(state)).toBe(false);
  const added = secrets(["add", "shop", "https://shop.example/login?next=/a", "--user", "ada"], "Zebra7\r\n");
  const listed = secrets(["--json"]);
  expect(JSON.parse(listed.stdout).secrets).toMatchObject([
    { name: "shop", address: "https://shop.example/login", user: "ada", placeholder: "lp-secret-shop" },
  ]);
  expect(JSON.stringify([refused.output, added.output, listed.output])).not.toContain("Zebra7");
});

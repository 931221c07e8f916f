import { mkdir, mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { launchChromium } from "./chromium.ts";
import { findBrowser } from "./find.ts";

const root = await mkdtemp(join(tmpdir(), "laneproof-test-"));
afterAll(() => rm(root, { recursive: true }));

async function program(folder, name) {
  await mkdir(join(root, folder), { recursive: true });
  const path = join(root, folder, process.platform === "win32" ? `${name}.exe` : name);
  await writeFile(path, "", { mode: 0o755 });
  return path;
}

test("LANEPROOF_BROWSER comes before PATH, and a wrong one is an error, not a fallback", async () => {
  const [onPath, chosen] = [await program("bin", "chromium"), await program("opt", "mine")];
  const PATH = join(root, "bin");
  expect(findBrowser({ PATH })).toBe(onPath);
  expect(findBrowser({ PATH, LANEPROOF_BROWSER: chosen })).toBe(chosen);
  expect(() => findBrowser({ PATH, LANEPROOF_BROWSER: root })).toThrow("which is not a program");
});

test("a program that is no Chromium gives one message with the fix", async () => {
  await expect(launchChromium({ executable: process.execPath, profileDir: root, flags: [] })).rejects.toThrow(
    /did not start \(.+\)\. Check that it runs/,
  );
});

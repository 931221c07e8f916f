import { mkdir, mkdtemp, rm, symlink, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterAll, expect, test } from "vitest";
import { launchChromium } from "./chromium.ts";
import { findBrowser, findBrowsers } from "./find.ts";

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
  expect(findBrowsers({ PATH, LANEPROOF_BROWSER: chosen })).toEqual([chosen]);
  expect(() => findBrowser({ PATH, LANEPROOF_BROWSER: root })).toThrow("which is not a program");
});

test.skipIf(process.platform === "win32")(
  "on GitHub's image, the installed Chrome comes before the chromium that has no usable sandbox",
  async () => {
    const unpacked = await program("usr/local/share/chromium/chrome-linux", "chrome");
    const installed = await program("opt/google/chrome", "google-chrome");
    const PATH = join(root, "usr/bin");
    await mkdir(PATH);
    await symlink(unpacked, join(PATH, "chromium"));
    await symlink(unpacked, join(PATH, "chromium-browser"));
    await symlink(installed, join(PATH, "google-chrome"));
    const found = findBrowsers({ PATH }).filter((path) => path.startsWith(root));
    expect(found).toEqual([join(PATH, "google-chrome"), join(PATH, "chromium")]);
    expect(findBrowser({ PATH, LANEPROOF_BROWSER: "chromium" })).toBe(join(PATH, "chromium"));
  },
);

test("a program that is no Chromium gives one message with the fix", async () => {
  await expect(launchChromium({ executable: process.execPath, profileDir: root, flags: [] })).rejects.toThrow(
    /did not start \(.+\)\. Check that it runs/,
  );
});

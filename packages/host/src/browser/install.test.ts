import { existsSync } from "node:fs";
import { expect, test } from "vitest";
import { ensureBrowser, type Machine } from "./install.ts";

/** A machine with no browser, until a command that holds the word `worksWith` is run. */
function machine({ root = false, debian = false, worksWith = "", starts = true, interrupt = false }) {
  const ran: (readonly string[])[] = [];
  const fake: Machine = {
    root,
    debian,
    browser: () => (ran.flat().includes(worksWith) ? { path: "/new/chromium", starts } : undefined),
    run(command) {
      ran.push(command);
      if (interrupt) return "interrupted";
      return command.includes(worksWith) ? "done" : "failed";
    },
    tell: () => {},
  };
  const steps = () => ran.map(([program, a, b]) => (program === "apt-get" ? `apt ${a}` : b));
  return { fake, ran, steps };
}

test("a browser that is there is used, and nothing is installed", () => {
  const { fake, ran } = machine({ root: true, debian: true });
  expect(ensureBrowser({ ...fake, browser: () => ({ path: "/old", starts: true }) })).toBe("/old");
  expect(ran).toEqual([]);
});

test.each([
  { root: true, debian: true, worksWith: "-y", steps: ["apt update", "apt install"] },
  {
    root: true,
    debian: true,
    worksWith: "--no-shell",
    steps: ["apt update", "apt install", "install", "install-deps"],
  },
  { root: false, debian: true, worksWith: "--no-shell", steps: ["install"] },
  { root: true, debian: false, worksWith: "--no-shell", steps: ["install", "install-deps"] },
])("root $root on Debian $debian tries $steps", ({ steps: expected, ...traits }) => {
  const { fake, steps } = machine(traits);
  expect(ensureBrowser(fake)).toBe("/new/chromium");
  expect(steps()).toEqual(expected);
});

test("the download runs Playwright's own program", () => {
  const { fake, ran } = machine({ worksWith: "--no-shell" });
  ensureBrowser(fake);
  expect(existsSync(ran[0]![1]!)).toBe(true);
});

test.each([
  [{ debian: true }, '"sudo apt-get install chromium"'],
  [{ debian: false }, '"npx playwright install --with-deps chromium"'],
  [{ worksWith: "--no-shell", starts: false }, '"npx playwright install-deps chromium"'],
])("when that fails on %o, the message says to run %s", (traits, command) => {
  expect(() => ensureBrowser(machine(traits).fake)).toThrow(command);
});

test("Ctrl-C starts no further installer", () => {
  const { fake, steps } = machine({ root: true, debian: true, interrupt: true });
  expect(() => ensureBrowser(fake)).toThrow("interrupted");
  expect(steps()).toEqual(["apt update"]);
});

import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { loadCatalogue } from "@laneproof/verify";
import { parseSync } from "oxc-parser";
import { expect, test } from "vitest";
import { PROBES } from "../packages/fixtures/dist/probes/index.js";
import { FAULTS, patchedFiles } from "../scripts/faults/patch.js";
import { ROOT } from "./prover.harness.ts";

// `npm run faults` runs them in a browser. This only keeps them from going out of date unseen.
const { scenarios } = loadCatalogue();

function expectToApply(guard) {
  const files = [...patchedFiles(join(ROOT, "dist"), guard)];
  expect(files).not.toEqual([]);
  expect(files.flatMap(([name, text]) => parseSync(name, text, { showSemanticErrors: true }).errors)).toEqual(
    [],
  );
}

test("at least 20 faults each remove a different guard", () => {
  expect(new Set(FAULTS.map(({ patches }) => JSON.stringify(patches))).size).toBe(FAULTS.length);
  expect(FAULTS.length).toBeGreaterThanOrEqual(20);
});

test.each(FAULTS)("the fault $id applies to the built host, and expects a required check", (fault) => {
  expectToApply(fault);
  expect(scenarios.get(fault.scenario)?.scenario.requiredChecks).toContain(fault.check);
});

const guards = Object.values(PROBES).flatMap(({ controls }) => controls.flatMap(({ guard }) => guard ?? []));

test.each(guards)("the control $id can take its guard out of the built package", (guard) => {
  expectToApply(guard);
});

test.each([
  ["text of another module in its chunk", { replace: "function refuseRepeatedFlags(" }, "0 times"],
  ["text that is there twice", { replace: "program" }, "times, not once"],
  ["a module that is gone", { file: "cli/gone.js", replace: "program" }, "no such module"],
  ["a console's module that is gone", { file: "console/gone.js", replace: "session" }, "no code of that"],
  [
    "text of another of the console's modules",
    { file: "console/lanes/panel.js", replace: "storedCell" },
    "0 times",
  ],
])("a patch of %s is refused", (_, patch, why) => {
  const guard = { id: "wrong", patches: [{ file: "cli/program/program.js", with: "", ...patch }] };
  expect(() => patchedFiles(join(ROOT, "dist"), guard)).toThrow(why);
});

test("a process without a guard of the console reads its script patched, and the file stays as it is", () => {
  const patch = { file: "console/state/selection.js", replace: "sessionStorage", with: "anotherStorage" };
  const register = pathToFileURL(join(ROOT, "dist/fixtures/guard-removal/register.js"));
  register.searchParams.set("guard", JSON.stringify({ id: "console", patches: [patch] }));
  const script = pathToFileURL(join(ROOT, "dist/console/console.js"));
  const program = `import { readFile } from "node:fs/promises"; process.stdout.write(await readFile(new URL("${script.href}")));`;
  const read = execFileSync(process.execPath, [
    "--import",
    register.href,
    "--input-type=module",
    "-e",
    program,
  ]);
  expect(read.toString()).toContain("storedCell(anotherStorage,");
  expect(readFileSync(script, "utf8")).toContain("storedCell(sessionStorage,");
});

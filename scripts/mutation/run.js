// Mutates core's rules, and fails unless each mutant is caught by a unit test or explained in survivors.json.
// Usage: node scripts/mutation/run.js [FOLDER|FILE...] [--jobs N] [--incremental]
import { readFileSync } from "node:fs";
import { relative, sep } from "node:path";
import { parseArgs } from "node:util";
import { Stryker } from "@stryker-mutator/core";
import { filesUnder, root } from "../tool.js";
import { FOLDERS, SOURCE } from "./scope.js";

const OUT = "test-results/mutation";
const EXPLANATIONS = "scripts/mutation/survivors.json";

/**
 * @param {string[]} asked Folders and files, named from core's `src`.
 * @param {string} file
 * @returns {boolean}
 */
function isAmong(asked, file) {
  return asked.length === 0 || asked.some((one) => file === one || file.startsWith(`${one}/`));
}

/**
 * A mutant's name in survivors.json: its mutator and its lines, with the change as `git diff --word-diff` shows one.
 *
 * @param {{ fileName: string, mutatorName: string, replacement: string, location: object }} mutant
 * @returns {string}
 */
function nameOf({ fileName, mutatorName, replacement, location: { start, end } }) {
  const lines = readFileSync(fileName, "utf8")
    .split("\n")
    .slice(start.line - 1, end.line);
  const text = lines.join("\n");
  const [from, to] = [start.column - 1, text.length - lines.at(-1).length + end.column - 1];
  const changed = `${text.slice(0, from)}[-${text.slice(from, to)}-]{+${replacement}+}${text.slice(to)}`;
  return `${mutatorName}: ${changed.replaceAll(/\s+/g, " ").trim()}`;
}

process.chdir(root);
const { values, positionals: asked } = parseArgs({
  allowPositionals: true,
  options: { jobs: { type: "string", default: "1" }, incremental: { type: "boolean", default: false } },
});
const files = FOLDERS.flatMap((folder) =>
  filesUnder(`${SOURCE}/${folder}`).map((name) => `${folder}/${name}`),
)
  .filter((file) => /(?<!\.test|\.harness)\.ts$/.test(file))
  .filter((file) => isAmong(asked, file));
const stray = asked.find((one) => !files.some((file) => isAmong([one], file)));
if (stray !== undefined) {
  process.stderr.write(`${stray} is not mutated. Name one of ${FOLDERS.join(", ")}, or a file in one.\n`);
  process.exit(2);
}

const began = performance.now();
const mutants = await new Stryker({
  mutate: files.map((file) => `${SOURCE}/${file}`),
  ignorePatterns: ["/*", "!/presets", "!/packages", "/packages/*", "!/packages/core", "/packages/core/dist"],
  plugins: [import.meta.resolve("./plugins.js")],
  testRunner: "in-process",
  ignorers: ["schemas"],
  coverageAnalysis: "perTest",
  disableTypeChecks: false,
  concurrency: Number(values.jobs),
  // The runner finds a loop by counting. A time-out counts as caught, so a busy machine must not cause one.
  timeoutMS: 120_000,
  incremental: values.incremental,
  incrementalFile: `${OUT}/incremental.json`,
  tempDirName: `${OUT}/sandbox`,
  reporters: ["progress", "html"],
  htmlReporter: { fileName: `${OUT}/report.html` },
  logLevel: "error",
}).runMutationTest();

/** Each entry explains one mutant, so a second one in an identical line needs its own. */
const unused = Object.entries(JSON.parse(readFileSync(EXPLANATIONS, "utf8")))
  .filter(([file]) => isAmong(asked, file))
  .flatMap(([file, groups]) => groups.flatMap((group) => group.mutants.map((name) => `${file} ${name}`)));
const counts = { killed: 0, "timed out": 0, explained: 0, unexplained: 0 };
const byPlace = (a, b) =>
  a.fileName.localeCompare(b.fileName) || a.location.start.line - b.location.start.line;
for (const mutant of mutants.toSorted(byPlace)) {
  const { status, statusReason, location } = mutant;
  const file = relative(SOURCE, mutant.fileName).replaceAll(sep, "/");
  if (status === "Ignored" || !files.includes(file)) continue;
  const at = unused.indexOf(`${file} ${nameOf(mutant)}`);
  if (status === "Killed") counts.killed++;
  else if (status === "Timeout") counts["timed out"]++;
  else if (at >= 0 && status !== "RuntimeError") counts.explained += unused.splice(at, 1).length;
  else {
    counts.unexplained++;
    const reason = statusReason ? ` (${statusReason})` : "";
    process.stdout.write(`${status} ${file}:${location.start.line} ${nameOf(mutant)}${reason}\n`);
  }
}
for (const name of unused) process.stdout.write(`No such survivor, so delete its explanation: ${name}\n`);

const total = Object.values(counts).reduce((sum, count) => sum + count);
const parts = Object.entries(counts).map(([what, count]) => `${count} ${what}`);
const minutes = ((performance.now() - began) / 60_000).toFixed(1);
process.stdout.write(`${total} mutants in ${minutes} minutes: ${parts.join(", ")}.\n`);
if (counts.unexplained > 0) process.stdout.write(`Add a test for each, or explain it in ${EXPLANATIONS}.\n`);
if (counts.unexplained + unused.length > 0) process.exitCode = 1;

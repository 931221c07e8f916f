// Takes each guard out of a temporary copy of the built package, and shows that the proofs notice.
// Usage: node scripts/faults/run.js [ID...] [--keep DIR]
import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { parseArgs } from "node:util";
import { root } from "../tool.js";
import { FAULTS, patchedFiles } from "./patch.js";

const COMMAND_MS = 600_000;

/**
 * @param {string} copy
 * @param {string[]} args
 * @returns {{ status: number | null, stdout: string, stderr: string }}
 */
function laneproof(copy, ...args) {
  const options = { cwd: copy, encoding: "utf8", timeout: COMMAND_MS };
  return spawnSync(process.execPath, [join(copy, "bin/laneproof.js"), ...args], options);
}

/**
 * Why the fault in `copy` was not caught as it should be, or nothing.
 *
 * @param {string} copy
 * @param {import("./patch.js").Fault} fault
 * @param {string} out
 * @returns {string | undefined}
 */
function miss(copy, { scenario, check }, out) {
  const proved = laneproof(copy, "prove", scenario, "--out", out, "--key", "key", "--json");
  if (proved.stdout === "") return `prove broke: ${proved.stderr}`;
  const [proof] = JSON.parse(proved.stdout).proofs;
  const found = proof.checks.find(({ id }) => id === check);
  if (proved.status !== 1 || found?.result !== "broken")
    return `${proof.verdict}, ${found?.result}: ${proof.reason}`;

  const report = readFileSync(join(out, "report.html"), "utf8");
  const row = `${scenario}${found.evidence[0]}`;
  if (!report.includes(`href="#${row}"`) || !report.includes(`id="${row}" class="broken"`)) {
    return "The report does not point at the evidence.";
  }

  // These rules ask for nothing else, so only the failed proof can make the gate refuse.
  const rules = { format: "laneproof/gate-rules/v1", suites: [], scenarios: [scenario], commit: "any" };
  writeFileSync(join(copy, "rules.json"), JSON.stringify(rules));
  const gated = laneproof(copy, "gate", out, "--key", "key.pub", "--rules", "rules.json", "--json");
  const reasons = JSON.parse(gated.stdout)
    .refusals.map(({ rule }) => rule)
    .join();
  return gated.status === 1 && reasons === "fail" ? undefined : `gate exited ${gated.status} for: ${reasons}`;
}

const { values, positionals } = parseArgs({ allowPositionals: true, options: { keep: { type: "string" } } });
const unknown = positionals.find((wanted) => !FAULTS.some(({ id }) => id === wanted));
if (unknown !== undefined) {
  console.error(`There is no fault ${unknown}. Choose from ${FAULTS.map(({ id }) => id).join(", ")}.`);
  process.exit(2);
}
const chosen = FAULTS.filter(({ id }) => positionals.length === 0 || positionals.includes(id));

const copy = mkdtempSync(join(tmpdir(), "faults-"));
let [caught, stopped] = [0, false];
process.on("SIGINT", () => (stopped = true));
try {
  const { files } = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
  for (const name of ["package.json", ...files])
    cpSync(join(root, name), join(copy, name), { recursive: true });
  symlinkSync(join(root, "node_modules"), join(copy, "node_modules"), "junction");
  laneproof(copy, "keygen", "--out", "key");
  for (const fault of chosen) {
    const patched = patchedFiles(join(copy, "dist"), fault);
    const before = [...patched.keys()].map((path) => [path, readFileSync(path)]);
    for (const [path, text] of patched) writeFileSync(path, text);
    const why = miss(copy, fault, resolve(values.keep ?? copy, fault.id));
    for (const [path, bytes] of before) writeFileSync(path, bytes);
    // Signals are delivered only between turns of the event loop.
    await new Promise((next) => setImmediate(next));
    if (stopped) break;
    if (why === undefined) caught++;
    console.log(
      `${why === undefined ? "caught" : "MISSED"}  ${fault.id.padEnd(22)} ${fault.scenario}/${fault.check}`,
    );
    if (why !== undefined) console.log(`        ${fault.guard} ${why}`);
  }
} finally {
  rmSync(copy, { recursive: true, force: true });
}
console.log(
  `${caught} of ${chosen.length} faults were caught by the expected check, shown in the report and refused by the gate.`,
);
process.exitCode = caught === chosen.length ? 0 : 1;

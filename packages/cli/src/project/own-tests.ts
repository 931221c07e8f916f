import { existsSync } from "node:fs";
import { join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { signFolder } from "@laneproof/reports";
import { CONFIG_FILE, MANIFEST_FILE, type Part, runVerdict, subjectOf } from "@laneproof/verify";
import type { RunResult } from "../proving/results.ts";
import type { RunSettings } from "../proving/run-plan.ts";
import { printable, warn } from "../terminal/print.ts";
import { removeRun } from "./earlier-runs.ts";

type Tests = Extract<Part, { kind: "tests" }>;

/** The tests are the user's code, so they get no key: their run is signed once Playwright has ended. */
export async function runOwnTests(part: Tests, settings: RunSettings): Promise<RunResult> {
  const { out, key } = settings;
  const { runProjectTests } = await import("@laneproof/fixtures");
  const onLine = (line: string): void => void process.stderr.write(`  ${printable(line)}\n`);
  // Whatever run is there afterwards gets signed.
  await removeRun(out);
  const passed = await runProjectTests({ ...settings, config: part.file, onLine });
  const signed = existsSync(join(out, MANIFEST_FILE)) ? await signFolder(out, key) : undefined;
  if (signed?.kind !== "run") {
    throw new LaneproofError(
      "REFUSED",
      passed
        ? `Playwright wrote no proof. Put "laneproof/reporter" among the reporters of ${part.file}, and give a test proves().`
        : "Playwright failed, and wrote no proof. Its output says why.",
    );
  }
  const { run, proofs } = signed;
  if (!passed && runVerdict(proofs) === "pass") {
    const message = "Playwright failed outside the proofs, so they do not count. Its output says where.";
    throw new LaneproofError("REFUSED", message);
  }
  const unlisted = proofs.map(({ id }) => id).filter((id) => !part.proofs.includes(id));
  if (unlisted.length > 0) {
    warn(
      `Add ${JSON.stringify(unlisted)} to "proofs" in ${CONFIG_FILE}. Until then, the gate does not notice if one is deleted.`,
    );
  }
  return { runId: run.runId, subject: subjectOf(run, proofs), suite: null, proofs };
}

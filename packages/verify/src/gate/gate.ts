import type { Problem } from "../folder/contents.ts";
import { inspectFolder, type Inspection, NO_SIGNATURE } from "../folder/inspect.ts";
import { MANIFEST_FILE, type Run } from "../format/manifest.ts";
import { type CheckCounts, checksLine, countChecks } from "../verdict/counts.ts";
import { tally } from "../verdict/tally.ts";
import { applyWaivers, missingOrNotPassed, outOfDate, unpinned } from "./proof-rules.ts";
import type { GateRefusal, ShownWaiver } from "./refusal.ts";
import type { GateRules } from "./rules.ts";
import { type GateContext, refusalsOfRun } from "./run-rules.ts";

export interface GateDecision {
  readonly decision: "accepted" | "refused";
  readonly refusals: readonly GateRefusal[];
  readonly waivers: readonly ShownWaiver[];
  readonly required: readonly string[];
  readonly signedBy: string | null;
  /** Null unless the folder is an intact run with a trusted signature. */
  readonly run: Run | null;
  /** The run's checks, counted as the terminal and the reports count them. Null where `run` is. */
  readonly checks: CheckCounts | null;
  /** The run's verdicts and those counts, in words. */
  readonly summary: string | null;
}

/** Decides whether a release may go ahead on the run in `folder`. It gives every reason, not only the first. */
export async function gateRun(folder: string, rules: GateRules, context: GateContext): Promise<GateDecision> {
  const found = await inspectFolder(folder, rules);
  const { refusals, waivers, run } = applyRules(found, rules, context);
  const decision = refusals.length === 0 ? "accepted" : "refused";
  const proofs = run && found.kind === "run" ? found.proofs : null;
  return {
    decision,
    refusals,
    waivers,
    required: [...rules.required.keys()],
    signedBy: found.signedBy,
    run,
    checks: proofs && countChecks(proofs),
    summary: proofs && `${tally(proofs)}. ${checksLine(proofs)}`,
  };
}

function applyRules(
  found: Inspection,
  rules: GateRules,
  context: GateContext,
): Pick<GateDecision, "refusals" | "waivers" | "run"> {
  if (found.problems.length > 0) return { refusals: found.problems.map(untrusted), waivers: [], run: null };
  if (found.kind !== "run") return { refusals: [NO_PROOFS], waivers: [], run: null };

  const unwaivable = [
    ...refusalsOfRun(found.run, rules, context),
    ...outOfDate(found, rules),
    ...unpinned(found, rules),
  ];
  const waivable = missingOrNotPassed(found, rules);
  const { left, shown } = applyWaivers(waivable, found.proofs, rules.waivers, context.now);
  return { refusals: [...unwaivable, ...left], waivers: shown, run: found.run };
}

const NO_PROOFS: GateRefusal = {
  rule: "missing",
  cause: "The folder holds lane records, which prove nothing.",
  fix: 'Give a folder that "laneproof prove" wrote.',
};

function untrusted({ file, cause }: Problem): GateRefusal {
  if (file === MANIFEST_FILE && cause.startsWith(NO_SIGNATURE)) {
    return {
      rule: "signature",
      cause,
      fix: 'If you trust where the run came from, sign it with "laneproof sign".',
    };
  }
  return {
    rule: "intact",
    cause: `${file}: ${cause}`,
    fix: "Restore the folder as it was signed, or prove again.",
  };
}

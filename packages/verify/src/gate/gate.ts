import type { Comparison } from "../diff/compare.ts";
import { NO_SIGNATURE } from "../folder/inspect.ts";
import { openRuns, type TestedRun, type UnusableFolder } from "../folder/tested-runs.ts";
import { MANIFEST_FILE, type Run } from "../format/manifest.ts";
import type { Proof } from "../format/proof.ts";
import type { Subject } from "../format/subject.ts";
import { type CheckCounts, checksLine, countChecks } from "../verdict/counts.ts";
import { subjectPhrase } from "../verdict/subject.ts";
import { tally } from "../verdict/tally.ts";
import { compareWithBaseline, withoutKnown } from "./baseline.ts";
import { notExercised } from "./exercised.ts";
import { compareFiles, disagreeingRuns } from "./file-rules.ts";
import { missing, notPassed, outOfDate, unpinned } from "./proof-rules.ts";
import { about, type GateRefusal, type ShownWaiver } from "./refusal.ts";
import { type Requirement, requirementsOf, unprovedPolicy } from "./requirements.ts";
import type { GateRules } from "./rules.ts";
import { type GateContext, refusalsOfRun } from "./run-rules.ts";
import { applyWaivers } from "./waivers.ts";

/** An intact run with a trusted signature. */
interface GatedRun {
  readonly folder: string;
  readonly subject: Subject;
  /** The subject in words. It ends the sentence "This run tested ...". */
  readonly tested: string;
  /** Whether the rules ask for anything that it can show. */
  readonly required: boolean;
  /** The subject's files that the checkout lacks, and may lack. */
  readonly notCompared: readonly string[];
  readonly signedBy: string | null;
  readonly run: Run;
  readonly summary: string;
}

export interface GateDecision {
  readonly decision: "accepted" | "refused";
  readonly refusals: readonly GateRefusal[];
  readonly waivers: readonly ShownWaiver[];
  readonly required: readonly string[];
  readonly runs: readonly GatedRun[];
  /** How they differ from the baseline, with its known failures. Null without one that can be used. */
  readonly baseline: Comparison | null;
  /** Of the first run. */
  readonly signedBy: string | null;
  /** The first of `runs`, or null if there is none. */
  readonly run: Run | null;
  /** The checks of all runs, counted as the terminal and the reports count them. Null where `run` is. */
  readonly checks: CheckCounts | null;
  /** Their verdicts and those counts, in words. */
  readonly summary: string | null;
}

/** Decides whether a release may go ahead on these runs, or folders of runs. It gives every reason, not only the first. */
export async function gateRun(
  folders: string | readonly string[],
  rules: GateRules,
  context: GateContext,
): Promise<GateDecision> {
  const { runs, unusable } = await openRuns([folders].flat(), rules);
  const requirements = requirementsOf(runs, rules);
  const files = await Promise.all(runs.map((run) => compareFiles(run, rules, context.folder ?? ".")));
  const baseline = await compareWithBaseline({ runs, unusable }, rules);
  const faults = runs.flatMap((run) => notPassed(run, requirements, rules));
  const waivable = [
    ...requirements.flatMap(missing),
    ...faults.flatMap((fault) => withoutKnown(fault, baseline.comparison)),
    ...baseline.regressions,
  ];
  const { left, shown } = applyWaivers(waivable, rules.waivers, context.now);
  const refusals = distinct([
    ...unusable.flatMap(untrusted),
    ...baseline.refusals,
    ...runs.flatMap((run) => unfitRun(run, rules, context)),
    ...files.flatMap((compared) => compared.refusals),
    ...disagreeingRuns(runs),
    // What a folder that cannot be trusted would have covered is unknown.
    ...(unusable.length > 0 ? [] : uncovered(runs, requirements, rules)),
    ...left,
  ]);

  const proofs = runs.length > 0 ? runs.flatMap((run) => run.proofs) : null;
  return {
    decision: refusals.length === 0 ? "accepted" : "refused",
    refusals,
    waivers: runs.length > 0 ? shown : [],
    required: [...new Set(requirements.flatMap(({ scenarios }) => [...scenarios.keys()]))],
    runs: runs.map((run, at) => gated(run, requirements, files[at]?.notCompared ?? [])),
    baseline: baseline.comparison,
    signedBy: (runs[0] ?? unusable[0])?.signedBy ?? null,
    run: runs[0]?.run ?? null,
    checks: proofs && countChecks(proofs),
    summary: proofs && summaryOf(proofs),
  };
}

function untrusted({ folder, problems }: UnusableFolder): GateRefusal[] {
  if (problems.length === 0) {
    const cause = "The folder holds lane records, which prove nothing.";
    return [{ rule: "missing", folder, cause, fix: 'Give a folder that "laneproof prove" wrote.' }];
  }
  return problems.map(({ file, cause }) => {
    if (file === MANIFEST_FILE && cause.startsWith(NO_SIGNATURE)) {
      const fix = 'If you trust where the run came from, sign it with "laneproof sign".';
      return { rule: "signature", folder, cause, fix };
    }
    const fix = "Restore the folder as it was signed, or prove again.";
    return { rule: "intact", folder, cause: `${file}: ${cause}`, fix };
  });
}

function unfitRun(tested: TestedRun, rules: GateRules, context: GateContext): GateRefusal[] {
  const refusals = refusalsOfRun(tested.run, rules, context);
  return [...refusals.map((refusal) => ({ ...refusal, ...about(tested) })), ...outOfDate(tested, rules)];
}

/** What the rules ask for and the runs lack, where no waiver can stand in. */
function uncovered(
  runs: readonly TestedRun[],
  requirements: readonly Requirement[],
  rules: GateRules,
): GateRefusal[] {
  const counting = runs.filter((run) => isRequired(run, requirements));
  return [
    ...unprovedPolicy(runs, rules),
    ...requirements.flatMap(({ untested }) => untested ?? []),
    ...requirements.flatMap((requirement) => unpinned(requirement)),
    ...requirements.flatMap((requirement) => notExercised(requirement.exercised, requirement.runs, rules)),
    ...notExercised(rules.exercised, counting, rules),
  ];
}

/** Two requirements may ask for the same thing. */
function distinct(refusals: readonly GateRefusal[]): GateRefusal[] {
  return [...new Map(refusals.map((refusal) => [JSON.stringify(refusal), refusal])).values()];
}

function isRequired(run: TestedRun, requirements: readonly Requirement[]): boolean {
  return requirements.some(({ runs }) => runs.includes(run));
}

function gated(
  tested: TestedRun,
  requirements: readonly Requirement[],
  notCompared: readonly string[],
): GatedRun {
  const { folder, subject, signedBy, run, proofs } = tested;
  const required = isRequired(tested, requirements);
  return {
    folder,
    subject,
    tested: subjectPhrase(subject),
    required,
    notCompared,
    signedBy,
    run,
    summary: summaryOf(proofs),
  };
}

function summaryOf(proofs: readonly Proof[]): string {
  return `${tally(proofs)}. ${checksLine(proofs)}`;
}

import { type CheckFault, whyIncomplete } from "../diff/check-faults.ts";
import { type Comparison, compareRuns, type SubjectChanges } from "../diff/compare.ts";
import { type OpenedRuns, openRuns, type TestedRun, type UnusableFolder } from "../folder/tested-runs.ts";
import { someOf } from "./file-rules.ts";
import { about, type GateRefusal } from "./refusal.ts";
import type { GateRules } from "./rules.ts";
import type { Waivable } from "./waivers.ts";

const NEW_BASELINE = "If it is meant, make this run the baseline";

export interface Baseline {
  /** Why it cannot be used. Then it excuses nothing. */
  readonly refusals: readonly GateRefusal[];
  /** Null if there is no baseline that can be used. */
  readonly comparison: Comparison | null;
  /** Lost checks and wider permissions. */
  readonly regressions: readonly Waivable[];
}

/** The baseline must be intact and signed by a trusted key. Its commit, age and files are its own. */
export async function compareWithBaseline(
  { runs, unusable }: OpenedRuns,
  rules: GateRules,
): Promise<Baseline> {
  const none = { refusals: [], comparison: null, regressions: [] };
  if (rules.baseline === undefined) return none;
  const earlier = await openRuns([rules.baseline], rules);
  if (earlier.unusable.length > 0) return { ...none, refusals: earlier.unusable.flatMap(unfitBaseline) };
  // A folder that cannot be trusted is refused for that. What it held is unknown, and not lost.
  if (unusable.length > 0) return none;
  const comparison = compareRuns(earlier.runs, runs, rules.catalogue);
  const regressions = comparison.subjects.flatMap((changes) =>
    regressionsOf(changes, changes.after.length > 0 ? runs : earlier.runs),
  );
  return { refusals: [], comparison, regressions };
}

function unfitBaseline({ folder, problems }: UnusableFolder): GateRefusal[] {
  const causes = problems.map(({ file, cause }) => `${file}: ${cause}`);
  return (causes.length > 0 ? causes : ["It holds lane records, which prove nothing."]).map((cause) => ({
    rule: "baseline",
    cause: `The baseline in ${folder} cannot be used. ${cause}`,
    fix: "Give an intact run that a trusted key has signed.",
  }));
}

function regressionsOf(
  { subject, before, after, lost, wider }: SubjectChanges,
  all: readonly TestedRun[],
): Waivable[] {
  const runs = all.filter(({ folder }) => (after.length > 0 ? after : before).includes(folder));
  const where = after.length > 0 && runs[0] ? about(runs[0]) : { subject };
  const gone =
    after.length > 0 ? "" : ` No run tested the baseline's ${subject.kind} ${JSON.stringify(subject.name)}.`;
  const fault = (id: string, result: CheckFault["result"], finding: string): CheckFault => ({
    id,
    result,
    finding,
    evidence: [],
  });
  return [
    ...lost.map(({ scenario, checks, why }): Waivable => ({
      runs,
      refusal: {
        rule: "lost",
        ...where,
        scenario,
        cause: `Lost since the baseline: ${someOf(checks)}. ${why}${gone}`,
        checks: checks.map((id) => fault(id, "not-exercised", why)),
        fix: `Bring back what was lost, and prove again. ${NEW_BASELINE}, or add a waiver to the rules.`,
      },
    })),
    ...wider.map(({ scenario, id, finding }): Waivable => ({
      runs,
      refusal: {
        rule: "wider",
        ...where,
        scenario,
        cause: `${finding} (${id})`,
        checks: [fault(id, "broken", finding)],
        fix: `Take it back, and prove again. ${NEW_BASELINE}, or list the id in the "checks" of a waiver.`,
      },
    })),
  ];
}

/** Takes the faults that the baseline had out of a failed proof's refusal. Nothing is left if they were all. */
export function withoutKnown(waivable: Waivable, comparison: Comparison | null): Waivable[] {
  const { refusal, proof } = waivable;
  const changes = comparison?.subjects.find(({ after }) => after.some((folder) => folder === refusal.folder));
  if (!changes || !proof || refusal.rule !== "fail") return [waivable];
  const find = (list: SubjectChanges["known"], id: string): (typeof list)[number] | undefined =>
    list.find((one) => one.folder === refusal.folder && one.scenario === proof.id && one.id === id);
  const checks = (refusal.checks ?? [])
    .filter(({ id }) => !find(changes.known, id))
    .map((fault): CheckFault => {
      const { id, result, finding, evidence, request } = find(changes.newLeaks, fault.id) ?? fault;
      return { id, result, finding, evidence, ...(request && { request }) };
    });
  const incomplete = whyIncomplete(proof);
  if (!checks[0] && incomplete === undefined) return [];
  const cause = checks[0]
    ? `New since the baseline: ${someOf(checks.map(({ id }) => id))}. ${checks[0].finding}`
    : `Its failures are known, but the proof is not complete. ${incomplete}`;
  return [{ ...waivable, refusal: { ...refusal, checks, cause } }];
}

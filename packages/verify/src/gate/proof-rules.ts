import { join } from "node:path";
import { POLICY_SCENARIO } from "../checks/policy/checks.ts";
import { faultsOf } from "../diff/check-faults.ts";
import type { TestedRun } from "../folder/tested-runs.ts";
import type { Proof } from "../format/proof.ts";
import { isCounted } from "../verdict/verdict.ts";
import { about, type GateRefusal } from "./refusal.ts";
import type { Requirement } from "./requirements.ts";
import type { GateRules } from "./rules.ts";
import type { Waivable } from "./waivers.ts";

const OR_WAIVE = "or add a waiver to the rules.";

/** A release needs verdicts that today's checks give. No waiver lifts this. */
export function outOfDate(tested: TestedRun, { catalogue }: GateRules): GateRefusal[] {
  return tested.proofs
    .filter(({ id }) => tested.notRejudged?.includes(id))
    .map(({ id, scenarioVersion = 1 }) => {
      const shipped = catalogue.scenarios.get(id)?.scenario;
      const has = shipped ? `version ${shipped.version ?? 1}` : "no such scenario";
      return {
        rule: "version",
        ...about(tested),
        scenario: id,
        cause: `It is of version ${scenarioVersion} of its scenario, and this laneproof has ${has}.`,
        fix: "Prove again, with the version of laneproof that gates.",
      };
    });
}

/** A built-in scenario is pinned by this package. Any other could have been weakened, so the rules must pin it. */
export function unpinned({ runs, scenarios, pinsOptional }: Requirement): GateRefusal[] {
  return runs.flatMap((tested) =>
    tested.proofs.flatMap(({ id, scenarioDigest, own }): GateRefusal[] => {
      const required = scenarios.get(id);
      if (!required || (required.builtIn && own)) return [];
      const { pin, builtIn } = required;
      if (pin === undefined ? builtIn || pinsOptional : pin === scenarioDigest) return [];
      const cause =
        pin === undefined
          ? "The rules require it, but do not pin it."
          : `Its scenario is not the pinned ${pin}.`;
      const fix = `Review the scenario. If it is no weaker, put "${id}": "${scenarioDigest}" in the rules' "pins".`;
      return [{ rule: "pin", ...about(tested), scenario: id, cause, fix }];
    }),
  );
}

export function missing({ runs, scenarios, byDefault }: Requirement): Waivable[] {
  const [first] = runs;
  if (!first) return [];
  const counts = ({ id, own }: Proof): boolean => !(own && scenarios.get(id)?.builtIn);
  const present = new Set(
    runs.flatMap(({ run, proofs }) => [
      ...proofs.filter(counts).map(({ id }) => id),
      ...(run.shard?.plan ?? []),
    ]),
  );
  const one =
    first.run.suite === null ? "a filtered run, of chosen scenarios" : `a run of ${first.run.suite}`;
  const cause = `It is required, but is missing from ${runs.length > 1 ? `all ${runs.length} runs that count for it` : one}.`;
  const { kind } = first.subject;
  const instead = ` To gate on this run alone, put "subjects": [{ "kind": "${kind}" }] in the rules.`;
  const fix = `Prove every required suite and scenario, ${OR_WAIVE}${byDefault && kind !== "laneproof" ? instead : ""}`;
  return [...scenarios.keys()]
    .filter((id) => !present.has(id))
    .map((scenario) => ({ runs, refusal: { rule: "missing", ...about(first), scenario, cause, fix } }));
}

/** What is required must pass. Whatever else was executed must too, whatever another run says of it. */
export function notPassed(
  tested: TestedRun,
  requirements: readonly Requirement[],
  { policyDigest }: Pick<GateRules, "policyDigest">,
): Waivable[] {
  const own = requirements.filter(({ runs }) => runs.includes(tested));
  const mustRun = (proof: Proof): boolean =>
    own.some(
      ({ runs, scenarios, whole }) =>
        (scenarios.has(proof.id) || proof.own || (whole && isCounted(proof))) && !ranIn(runs, proof),
    ) ||
    // A run names the policy that it was given, even if it was stopped before it tried it.
    (proof.id === POLICY_SCENARIO && policyDigest !== undefined);
  return tested.proofs
    .filter((proof) => proof.verdict !== "not-run" || mustRun(proof))
    .flatMap((proof): Waivable[] => {
      const { id, verdict, reason } = proof;
      if (verdict === "pass") return [];
      const checks = faultsOf(proof);
      const refusal = {
        rule: verdict,
        ...about(tested),
        scenario: id,
        cause: reason,
        checks,
        fix: fixFor(proof, tested.folder),
      };
      return [{ runs: [tested], proof, refusal }];
    });
}

function ranIn(runs: readonly TestedRun[], { scenarioDigest, policy }: Proof): boolean {
  return runs.some(({ proofs }) =>
    proofs.some(
      (other) =>
        other.scenarioDigest === scenarioDigest &&
        other.verdict !== "not-run" &&
        other.policy?.digest === policy?.digest,
    ),
  );
}

function fixFor(proof: Proof, folder: string): string {
  if (proof.notOffered)
    return 'Give the driver what it lacks, or list what the host has under "capabilities", in the rules\' "subjects".';
  const first =
    proof.verdict === "fail"
      ? `See the evidence in ${join(folder, "report.html")}, and mend the fault`
      : "Remove that cause";
  return `${first}. Then prove again, ${OR_WAIVE}`;
}

import { POLICY_SCENARIO } from "../checks/policy/checks.ts";
import type { RunContents } from "../folder/contents.ts";
import type { Waiver } from "../format/gate-rules.ts";
import type { Proof } from "../format/proof.ts";
import type { GateRefusal, ShownWaiver } from "./refusal.ts";
import type { GateRules } from "./rules.ts";

const DAY_MS = 86_400_000;
const OR_WAIVE = "or add a waiver to the rules.";

/** A release needs verdicts that today's checks give. No waiver lifts this. */
export function outOfDate(
  { proofs, notRejudged = [] }: RunContents,
  { catalogue }: GateRules,
): GateRefusal[] {
  return proofs
    .filter(({ id }) => notRejudged.includes(id))
    .map(({ id, scenarioVersion = 1 }) => {
      const shipped = catalogue.scenarios.get(id)?.scenario;
      const has = shipped ? `version ${shipped.version ?? 1}` : "no such scenario";
      const cause = `It is of version ${scenarioVersion} of its scenario, and this laneproof has ${has}.`;
      return {
        rule: "version",
        scenario: id,
        cause,
        fix: "Prove again, with the version of laneproof that gates.",
      };
    });
}

/** A built-in scenario is pinned by this package. Any other could have been weakened, so the rules must pin it. */
export function unpinned({ proofs }: RunContents, { required, catalogue }: GateRules): GateRefusal[] {
  return proofs.flatMap(({ id, scenarioDigest }): GateRefusal[] => {
    const pin = required.get(id);
    if (!required.has(id) || (pin === undefined ? catalogue.scenarios.has(id) : pin === scenarioDigest))
      return [];
    const cause =
      pin === undefined
        ? "The rules require it, but do not pin it."
        : `Its scenario is not the pinned ${pin}.`;
    const fix = `Review the scenario. If it is no weaker, put "${id}": "${scenarioDigest}" in the rules' "pins".`;
    return [{ rule: "pin", scenario: id, cause, fix }];
  });
}

/** What is required must pass. Whatever else was executed must too: a known failure is never overlooked. */
export function missingOrNotPassed(
  { run, proofs }: RunContents,
  { required, policyDigest }: GateRules,
): GateRefusal[] {
  const present = new Set([...proofs.map(({ id }) => id), ...(run.shard?.plan ?? [])]);
  const scope = run.suite === null ? "a filtered run, of chosen scenarios" : `a run of ${run.suite}`;
  const missing = [...required.keys()]
    .filter((id) => !present.has(id))
    .map((scenario): GateRefusal => {
      const fix = `Prove every required suite and scenario in one run, ${OR_WAIVE}`;
      return { rule: "missing", scenario, cause: `It is required, but is missing from ${scope}.`, fix };
    });
  // A run names the policy that it was given, even if it was stopped before it tried it.
  const mustRun = (id: string): boolean =>
    required.has(id) || (id === POLICY_SCENARIO && policyDigest !== undefined);
  const notPassed = proofs.flatMap(({ id, verdict, reason }): GateRefusal[] => {
    if (verdict === "pass" || (verdict === "not-run" && !mustRun(id))) return [];
    const first =
      verdict === "fail" ? "See the evidence in report.html, and mend the fault" : "Remove that cause";
    return [{ rule: verdict, scenario: id, cause: reason, fix: `${first}. Then prove again, ${OR_WAIVE}` }];
  });
  return [...missing, ...notPassed];
}

export function applyWaivers(
  refusals: readonly GateRefusal[],
  proofs: readonly Proof[],
  waivers: readonly Waiver[],
  now: number,
): { left: GateRefusal[]; shown: ShownWaiver[] } {
  const lifted = new Set<GateRefusal>();
  const shown = waivers.map((waiver): ShownWaiver => {
    if (now >= Date.parse(waiver.expires) + DAY_MS) return { ...waiver, state: "expired" };
    const refusal = refusals.find(({ scenario }) => scenario === waiver.scenario);
    const proof = proofs.find(({ id }) => id === waiver.scenario);
    if (!refusal || !covers(waiver, proof)) return { ...waiver, state: "unused" };
    lifted.add(refusal);
    return { ...waiver, state: "applied", lifts: refusal.cause };
  });
  return { left: refusals.filter((refusal) => !lifted.has(refusal)), shown };
}

/** A waiver of some checks holds only if they are all that is wrong, so it hides no new fault. */
function covers({ checks }: Waiver, proof: Proof | undefined): boolean {
  if (checks === undefined) return true;
  if (!proof || proof.attempts.length < proof.repeat) return false;
  const runs = proof.attempts.flatMap((attempt) => [attempt, ...attempt.controls]);
  if (runs.some(({ evidence }) => evidence.error !== undefined)) return false;
  const wrong = proof.checks.filter(
    ({ result, required }) => result === "broken" || (required && result === "not-exercised"),
  );
  return wrong.length > 0 && wrong.every(({ id }) => checks.includes(id));
}

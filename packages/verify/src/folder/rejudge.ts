import { isDeepStrictEqual } from "node:util";
import type { Catalogue } from "../catalogue/catalogue.ts";
import { storedOwnScenario } from "../catalogue/own-scenario.ts";
import { AGENT_TASKS } from "../checks/agent-tasks.ts";
import type { ScenarioWithChecks } from "../checks/check.ts";
import { CONFIGURATION_SCENARIOS, configurationScenario } from "../checks/configuration/checks.ts";
import { POLICY_SCENARIO, policyScenario } from "../checks/policy/checks.ts";
import { refuse } from "../files/read.ts";
import type { Run } from "../format/manifest.ts";
import { type Proof, proofFileName } from "../format/proof.ts";
import { scenarioDigest } from "../format/scenario.ts";
import { judge, type Judgement } from "../verdict/verdict.ts";

/** Whether this laneproof has the checks that judged a proof. It keeps none of other versions. */
export function canRejudge(proof: Proof, { scenarios }: Catalogue): boolean {
  if (proof.own) return true;
  const shipped = scenarios.get(proof.id)?.scenario;
  // Every scenario from before versions is still shipped. So one with neither is not built in, and judging refuses it.
  if (!shipped) return proof.scenarioVersion === undefined;
  return (
    (proof.scenarioVersion ?? 1) === (shipped.version ?? 1) ||
    proof.scenarioDigest === scenarioDigest(shipped)
  );
}

/** The proof with its verdict, reason and checks worked out again. Throws if the file says otherwise. */
export function rejudge(proof: Proof, catalogue: Catalogue): Proof {
  const judgement = judge(knownScenario(proof, catalogue), proof.attempts, proof.repeat);
  if (judgement.verdict !== proof.verdict) {
    refuse(
      `Its verdict is "${proof.verdict}", but its evidence gives "${judgement.verdict}". ${judgement.reason}`,
    );
  }
  const results = ({ checks }: Judgement): unknown[] =>
    checks.map(({ id, required, result, control, offered = true }) => [
      id,
      required,
      result,
      control,
      offered,
    ]);
  if (!isDeepStrictEqual(results(proof), results(judgement))) {
    refuse("Its checks do not have the results that its evidence gives.");
  }
  if (proof.checks.some(({ witness }, at) => witness && witness !== judgement.checks[at]?.witness))
    refuse("Its checks do not have the witnesses that its scenario gives them.");
  if (judgement.traceId !== proof.traceId) refuse("Its traceId is not that of the attempt that decided it.");
  // The reason for `not-run` cannot be derived from evidence, so the file's is kept.
  return { ...proof, ...judgement, ...(proof.verdict === "not-run" && { reason: proof.reason }) };
}

export function requirePartOfRun(name: string, proof: Proof, run: Run): void {
  if (name !== proofFileName(proof.id))
    refuse(`It holds the proof of ${proof.id}, not the one that it is named for.`);
  const planned = run.planned.find(({ id }) => id === proof.id) ?? refuse("The run did not plan it.");
  const origin = run.mergedFrom?.find(({ scenarios }) => scenarios.includes(proof.id)) ?? run;
  const agreements = {
    runId: proof.runId === origin.runId,
    target: proof.target === run.target,
    repeat: proof.repeat === run.repeat,
    commit: proof.environment.commit === run.commit && proof.environment.dirty === run.dirty,
    scenarioDigest: proof.scenarioDigest === planned.scenarioDigest,
    policy: proof.policy === undefined || proof.policy.digest === run.policy?.digest,
    configuration:
      proof.configuration === undefined ||
      run.subject?.files.some(({ digest }) => digest === proof.configuration?.digest),
  };
  for (const [field, agrees] of Object.entries(agreements)) {
    if (!agrees) refuse(`Its ${field} is not the manifest's: it comes from another run.`);
  }
  if (proof.listedOnly && (proof.attempts.length > 0 || !Object.hasOwn(AGENT_TASKS, proof.id))) {
    refuse("It is marked as only listed, which only an agent's task with no attempt can be.");
  }
  if (new Set(proof.attempts.map(({ traceId }) => traceId)).size < proof.attempts.length) {
    refuse("It holds the same attempt twice.");
  }
}

/**
 * A built-in scenario's checks and parameters come from this package, so a file cannot weaken what it is judged
 * by. A user's own come from the file, under a digest that the gate's rules pin.
 */
export function knownScenario(proof: Proof, catalogue: Catalogue): ScenarioWithChecks {
  const found = proof.own
    ? storedOwnScenario(proof.own, proof.policy)
    : (catalogue.scenarios.get(proof.id) ?? refuse(`This laneproof has no checks for ${proof.id}.`));
  const definition = withDerivedChecks(found, proof);
  if (proof.id !== definition.scenario.id || proof.scenarioDigest !== scenarioDigest(definition.scenario)) {
    if (proof.own) refuse("Its own checks are not those that its id and scenarioDigest stand for.");
    refuse(`Its scenario is not the ${proof.id} that this laneproof ships under that version.`);
  }
  if (proof.scenarioVersion !== definition.scenario.version)
    refuse(`Its "scenarioVersion" is not the scenario's.`);
  for (const field of ["guarantee", "parameters", "nonClaims"] as const) {
    if (!isDeepStrictEqual(proof[field], definition.scenario[field]))
      refuse(`Its "${field}" is not the scenario's.`);
  }
  return definition;
}

function withDerivedChecks(
  found: ScenarioWithChecks,
  { id, own, policy, configuration }: Proof,
): ScenarioWithChecks {
  if (own) return found;
  if (id === POLICY_SCENARIO && policy) return policyScenario(found, policy);
  const isDerived = CONFIGURATION_SCENARIOS.includes(id) && configuration;
  return isDerived ? configurationScenario(found, configuration) : found;
}

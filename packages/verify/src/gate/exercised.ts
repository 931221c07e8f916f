import { nearestWord } from "@laneproof/core";
import type { TestedRun } from "../folder/tested-runs.ts";
import type { Proof } from "../format/proof.ts";
import { whyNotExercised } from "../verdict/counts.ts";
import { about, type GateRefusal } from "./refusal.ts";
import { chooseFrom } from "./required.ts";
import type { GateRules } from "./rules.ts";

const OR_REMOVE = 'or take it out of "exercised" in the rules.';

/** Each `SCENARIO/CHECK` must be in a proof of these runs, and exercised in every proof of its scenario. */
export function notExercised(
  names: readonly string[],
  runs: readonly TestedRun[],
  { catalogue }: GateRules,
): GateRefusal[] {
  const proofs = runs
    .flatMap((tested) => tested.proofs.map((proof) => ({ tested, proof })))
    .filter(({ proof }) => !(proof.own && catalogue.scenarios.has(proof.id)));
  return [...new Set(names)].flatMap((name): GateRefusal[] => {
    const [scenario = "", check = ""] = name.split("/");
    const found = proofs.filter(({ proof }) => proof.id === scenario);
    if (found.length > 0) {
      return found.flatMap(({ tested, proof }) => {
        const why = whyNot(proof, check);
        return why ? [{ rule: "exercised", ...about(tested), scenario, ...why }] : [];
      });
    }
    const nearest = nearestWord(
      scenario,
      proofs.map(({ proof }) => proof.id),
    );
    const cause = `The check ${name} must be exercised, and no run that counts has its scenario.`;
    const fix =
      nearest === undefined ? `Prove ${scenario}, ${OR_REMOVE}` : `Did you mean "${nearest}/${check}"?`;
    return [{ rule: "exercised", scenario, cause, fix }];
  });
}

function whyNot(proof: Proof, id: string): Pick<GateRefusal, "cause" | "fix"> | undefined {
  const name = `${proof.id}/${id}`;
  const found = proof.checks.find((check) => check.id === id);
  if (proof.checks.length > 0 && !found) {
    const known = proof.checks.map((check) => `${proof.id}/${check.id}`);
    return {
      cause: `The check ${name} must be exercised, and does not exist.`,
      fix: chooseFrom(name, known),
    };
  }
  if (found && found.result !== "not-exercised") return undefined;
  const why = found ? whyNotExercised(found) : proof.reason;
  return {
    cause: `The check ${name} must be exercised, and was not. ${why}`,
    fix: `Remove that cause and prove again, ${OR_REMOVE}`,
  };
}

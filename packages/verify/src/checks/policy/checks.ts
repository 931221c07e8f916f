import type { PolicyScenario } from "../../format/own-scenario.ts";
import type { ProvedPolicy } from "../../format/proof.ts";
import type { Check, Evidence, Finding, Observation, ScenarioWithChecks, Witness } from "../check.ts";
import { barrierAfter, broken, check, holds, notExercised, allObserved } from "../check.ts";
import { deriveCases, type PermissionCase, type RequestCase } from "./cases.ts";
import { expectedCases } from "./expectations.ts";
import { type Mistake, shadowedRules, unknownNames } from "./mistakes.ts";

export const POLICY_SCENARIO = "policy-enforced";

type Notes = ReadonlyMap<string, Observation>;

/** Judges one case. */
interface Judge {
  readonly witness: Witness;
  judge(evidence: Evidence, notes: Notes): Finding;
}

const notesOf = new WeakMap<Evidence, Notes>();

/** The shipped scenario, with a check for each kind of case, and for each layer, rule, scope and feature. */
export function policyScenario({ scenario }: ScenarioWithChecks, policy: ProvedPolicy): ScenarioWithChecks {
  const { requests, permissions, rules } = deriveCases(policy);
  const judges = byCheck(requests, permissions);
  const ids = new Set([...scenario.requiredChecks, ...judges.keys(), ...rules.map(({ id }) => id)]);
  const checks = [...ids].map((id) => {
    const rule = rules.find((one) => one.id === id);
    const idle = rule?.idle === undefined ? "The policy gives no such case." : `${rule.name} ${rule.idle}`;
    return allOf(id, judges.get(id) ?? [], idle, rule ? `For ${rule.name}, all` : "All");
  });
  return {
    scenario,
    checks: [...shadowedRules(policy.written).map(mistakeCheck), ...checks],
    given: { policy },
  };
}

export function expectationChecks(own: PolicyScenario, policy: ProvedPolicy): Check[] {
  const { requests, permissions } = expectedCases(own, policy);
  const judges = byCheck(requests, permissions);
  return [
    // A user's scenario has no version, so a proof that was made before these checks must not gain them.
    ...(policy.checked ? unknownNames(own, policy.written).map(mistakeCheck) : []),
    ...own.expectations.map(({ id }) => allOf(id, judges.get(id) ?? [], "It has no case.", "All")),
  ];
}

/** It is read from the files that the proof holds, so it is broken whatever the browser did, and is gone once they are mended. */
function mistakeCheck({ check: id, finding }: Mistake): Check {
  return check(id, "file", (evidence) => ({
    result: "broken",
    sentence: finding,
    cited: allObserved(evidence, id),
  }));
}

function byCheck(
  requests: readonly RequestCase[],
  permissions: readonly PermissionCase[],
): Map<string, Judge[]> {
  const judges = new Map<string, Judge[]>();
  const add = (ids: readonly string[], judge: Judge): void => {
    for (const id of ids) judges.set(id, [...(judges.get(id) ?? []), judge]);
  };
  for (const [at, one] of requests.entries())
    add(one.checks, { witness: "receiver", judge: requestJudge(one, at) });
  for (const [at, one] of permissions.entries())
    add(one.checks, { witness: "system-under-test", judge: permissionJudge(one, at) });
  return judges;
}

function allOf(id: string, judges: readonly Judge[], idle: string, subject: string): Check {
  const witness = judges.find((one) => one.witness !== "receiver")?.witness ?? "receiver";
  return check(id, witness, (evidence) => {
    const notes = notesOf.get(evidence) ?? new Map(evidence.observations.map((one) => [one.name, one]));
    notesOf.set(evidence, notes);
    const findings = judges.map((one) => one.judge(evidence, notes));
    const [first] = findings;
    if (!first) return notExercised(idle);
    const worst = (result: Finding["result"]): Finding | undefined =>
      findings.find((one) => one.result === result);
    const sentence = `${subject} ${findings.length} of ${findings.length} cases went as they must. ${first.sentence}`;
    return worst("broken") ?? worst("not-exercised") ?? holds(sentence, ...first.cited);
  });
}

/** Cases run one at a time, so the journal entries between the start of a case and the start of the next belong to it. */
function requestJudge(
  { actor = "the operator", method, url, purpose, fate }: RequestCase,
  at: number,
): Judge["judge"] {
  const what = `${{ resource: method, navigation: "visit", websocket: "WebSocket" }[purpose]} by ${actor} to ${url}`;
  return (evidence, notes) => {
    const [began, approved, ended] = ["began", "approved", "ended"].map((step) => notes.get(`${step} ${at}`));
    if (!began || !ended) return notExercised(`The ${what} was not tried.`);
    const { site } = began.value as { site: string };
    const [arrived] = evidence.receiver
      .slice(began.afterSeq, notes.get(`began ${at + 1}`)?.afterSeq)
      .filter((entry) => entry.kind === "request" && entry.site === site && entry.method === method);
    if (fate === "never") {
      if (arrived) return broken(`The ${what} reached the receiver, and must not.`, arrived, began);
      const listening = barrierAfter(evidence, site, ended.afterSeq);
      if (!listening) return notExercised(`Nothing shows that the receiver was listening for the ${what}.`);
      return holds(`The ${what} did not reach the receiver.`, ended, listening);
    }
    if (!arrived) return broken(`The ${what} must be possible, and did not reach the receiver.`, ended);
    const waited = approved !== undefined && arrived.seq > approved.afterSeq;
    const sentence = `The ${what} reached the receiver ${waited ? "only after" : "without"} an approval`;
    if (waited === (fate === "held")) return holds(`${sentence}.`, arrived, approved ?? began);
    return broken(
      `${sentence}, and must ${waited ? "need none" : "wait for one"}.`,
      arrived,
      approved ?? began,
    );
  };
}

/** No request leaves for these, so the evidence is the host's answer. */
function permissionJudge(
  { actor = "the operator", permission, granted }: PermissionCase,
  at: number,
): Judge["judge"] {
  return (_evidence, notes) => {
    const answer = notes.get(`permission ${at}`);
    if (!answer) return notExercised(`No call of this host showed whether "${permission}" is given.`);
    const given = (answer.value as { given: boolean }).given;
    const sentence = `The host ${given ? "gave" : "refused"} "${permission}" to ${actor}`;
    return given === granted
      ? holds(`${sentence}.`, answer)
      : broken(`${sentence}, and must ${granted ? "give" : "refuse"} it.`, answer);
  };
}

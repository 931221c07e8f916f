import { messageOf } from "@laneproof/core";
import type { Check, Evidence, EvidenceItem, Finding, ScenarioWithChecks } from "../checks/check.ts";
import { notExercised, observed } from "../checks/check.ts";
import { DRIVER_FAULT } from "../format/driver-protocol.ts";
import type { Attempt, CheckResult, ControlRun, Proof, Verdict } from "../format/proof.ts";
import { digestOfJson, type Parameters, type Scenario } from "../format/scenario.ts";
import { DRIVER_BROKE } from "./counts.ts";
import { isOffered } from "./target-facts.ts";

const MOST_POINTERS = 10;

export type Judgement = Pick<Proof, "verdict" | "reason" | "traceId" | "checks">;

/** Works a verdict out from evidence. The worst attempt decides, so repeating never makes a pass. */
export function judge(
  definition: ScenarioWithChecks,
  attempts: readonly Attempt[],
  repeat: number,
): Judgement {
  const judged = attempts.map((attempt, at) => judgeAttempt(definition, attempt, `/attempts/${at}`));
  const worst = worstVerdict(judged.map(({ verdict }) => verdict));
  const deciding = judged.find(({ verdict }) => verdict === worst);
  if (deciding === undefined) {
    return {
      verdict: "not-run",
      reason: "The run ended before this scenario did.",
      traceId: null,
      checks: [],
    };
  }
  const checks = deciding.checks.map((check, at) =>
    worstOf(
      check,
      judged.map((other) => other.checks[at] ?? check),
    ),
  );
  if (worst === "pass" && attempts.length < repeat) {
    const reason = `Only ${attempts.length} of ${repeat} attempts were made.`;
    return { ...deciding, checks, verdict: "inconclusive", reason };
  }
  const alike = judged.filter(({ verdict }) => verdict === worst).length;
  const share = attempts.length > 1 ? ` (${alike} of ${attempts.length} attempts)` : "";
  return { ...deciding, checks, reason: `${deciding.reason}${share}` };
}

/** Whether a proof has a part in its run's verdict. A task that is only listed has none, nor what a host does not offer. */
export function isCounted({
  verdict,
  listedOnly,
  notOffered,
}: Pick<Proof, "verdict" | "listedOnly" | "notOffered">): boolean {
  return verdict !== "not-run" || !(listedOnly ?? notOffered);
}

export function runVerdict(
  proofs: readonly Pick<Proof, "verdict" | "listedOnly" | "notOffered">[],
): Exclude<Verdict, "not-run"> {
  return worstVerdict(proofs.filter(isCounted).map(({ verdict }) => verdict));
}

/** A verdict of `not-run` makes the whole inconclusive. */
export function worstVerdict(verdicts: readonly Verdict[]): Exclude<Verdict, "not-run"> {
  if (verdicts.includes("fail")) return "fail";
  return verdicts.length > 0 && verdicts.every((verdict) => verdict === "pass") ? "pass" : "inconclusive";
}

/** A check that breaks in only some attempts is reported as k of n. */
function worstOf(deciding: CheckResult, all: readonly CheckResult[]): CheckResult {
  const worst = all.reduce((a, b) => (weight(b) > weight(a) ? b : a), deciding);
  const leaks = all.filter(({ result }) => result === "broken").length;
  if (leaks === 0 || all.length === 1) return worst;
  return { ...worst, finding: worst.finding.replace(/\.?$/, `, in ${leaks} of ${all.length} attempts.`) };
}

function weight({ result, control }: CheckResult): number {
  return { broken: 4, "not-exercised": 2, holds: 0, observed: 0 }[result] + (control === "silent" ? 1 : 0);
}

function judgeAttempt(
  { scenario, checks }: ScenarioWithChecks,
  attempt: Attempt,
  pointer: string,
): Judgement {
  const probe = checkRunner(attempt.evidence, `${pointer}/evidence`, scenario.parameters);
  const controls = attempt.controls.map(({ evidence }, at) =>
    checkRunner(evidence, `${pointer}/controls/${at}/evidence`, scenario.parameters),
  );
  const results = checks.map((check): CheckResult => {
    const found = probe(check);
    const observedOnly = scenario.observedOnly?.includes(check.id) ?? false;
    const controlled =
      observedOnly || check.witness === "file" ? [] : controls.map((control) => control(check));
    const fired = controlled.find(({ result }) => result === "broken");
    // If no control broke the check either, the probe's result shows nothing.
    const ifMet = observedOnly ? "observed" : fired === undefined ? "not-exercised" : "holds";
    const uncontrolled =
      check.witness === "file" ? "A mistake in a file needs no control." : "No control ran.";
    const noControl = observedOnly ? "No real control can break this check." : uncontrolled;
    return {
      id: check.id,
      required: scenario.requiredChecks.includes(check.id),
      witness: check.witness,
      result: found.result === "holds" ? ifMet : found.result,
      control: fired === undefined ? "silent" : "fired",
      ...(isOffered(attempt.evidence, scenario.id, check.id) ? {} : { offered: false }),
      finding: found.sentence,
      evidence: found.pointers,
      controlFinding: (fired ?? controlled[0])?.sentence ?? noControl,
      controlEvidence: (fired ?? controlled[0])?.pointers ?? [],
    };
  });
  return { ...decide(scenario, attempt, results), traceId: attempt.traceId, checks: results };
}

function decide(
  scenario: Scenario,
  attempt: Attempt,
  results: CheckResult[],
): Pick<Proof, "verdict" | "reason"> {
  const violations = results.filter(({ result }) => result === "broken");
  const violation = violations.find(({ offered }) => offered !== false);
  if (violation !== undefined) return { verdict: "fail", reason: violation.finding };
  if (violations[0] !== undefined) {
    return {
      verdict: "fail",
      reason: `Not offered: the target never promised this. ${violations[0].finding}`,
    };
  }
  const reason = whyInconclusive(scenario, attempt, results);
  if (reason !== undefined) return { verdict: "inconclusive", reason };
  return { verdict: "pass", reason: whyPassed(results) };
}

function whyPassed(results: readonly CheckResult[]): string {
  const uncontrolled = results.some(({ required, result }) => required && result === "observed");
  return uncontrolled
    ? "Every required check was met. No control stands behind those that are only observed."
    : "Every required check holds, and was broken by its control.";
}

/** Why an attempt's evidence may not be the whole of what happened, if it may not. */
export function whyUnsound(attempt: Attempt): string | undefined {
  const fault = observed(attempt.evidence, DRIVER_FAULT)?.value;
  if (typeof fault === "string") return fault;
  for (const run of [attempt, ...attempt.controls]) {
    const which = run === attempt ? "probe" : "control";
    if (run.evidence.error !== undefined) return `The ${which} broke: ${run.evidence.error}`;
    const gap = run.evidence.receiver.findIndex(({ seq }, at) => seq !== at + 1);
    if (gap >= 0) return `The ${which}'s journal is incomplete or out of order at entry ${gap + 1}.`;
    if (!run.evidence.spans.some(({ traceId }) => traceId === run.traceId)) {
      return `The ${which}'s evidence has no span of its trace.`;
    }
  }
  return undefined;
}

function whyInconclusive(scenario: Scenario, attempt: Attempt, results: CheckResult[]): string | undefined {
  const unsound = whyUnsound(attempt);
  if (unsound !== undefined) return unsound;
  // A user's own scenario has no version, and laneproof 0.1 recorded no kind for its controls.
  if (scenario.version !== undefined && !attempt.controls.every(saysWhatItIs))
    return "A control does not say its kind, or the patch by which its guard was removed.";
  for (const id of scenario.requiredChecks) {
    const check = results.find((result) => result.id === id);
    if (check === undefined) return `The required check ${id} does not exist.`;
    if (check.result === "observed") continue;
    if (check.control === "silent" && !scenario.observedOnly?.includes(id))
      return `The control of ${id} stayed silent. ${check.controlFinding}`;
    if (check.result !== "holds") return `The required check ${id} was not exercised. ${check.finding}`;
  }
  return undefined;
}

function saysWhatItIs({ kind, patch }: ControlRun): boolean {
  if (kind !== "guard-removed") return kind !== undefined && patch === undefined;
  return patch !== undefined && patch.edits.length > 0 && patch.digest === digestOfJson(patch.edits);
}

function checkRunner(
  evidence: Evidence,
  pointer: string,
  parameters: Parameters,
): (check: Check) => Finding & { pointers: string[] } {
  const places = new Map<EvidenceItem, string>();
  for (const list of ["receiver", "history", "observations", "spans"] as const) {
    for (const [at, item] of evidence[list].entries()) places.set(item, `${pointer}/${list}/${at}`);
  }
  return (check) => {
    const finding = findingOf(check, evidence, parameters);
    const pointers = finding.cited.slice(0, MOST_POINTERS).flatMap((item) => places.get(item) ?? []);
    return { ...finding, pointers };
  };
}

/** An observation's value may be anything, in a folder that somebody else wrote. */
function findingOf(check: Check, evidence: Evidence, parameters: Parameters): Finding {
  // What a dying driver leaves, such as a silent page or a proxy that is gone, is no evidence either way.
  if (observed(evidence, DRIVER_FAULT)) return notExercised(DRIVER_BROKE);
  try {
    return check.judge(evidence, parameters);
  } catch (error) {
    return notExercised(`The evidence does not have the form that this check reads: ${messageOf(error)}.`);
  }
}

import { join } from "node:path";
import {
  type CheckResult,
  checksLine,
  COUNT_COLUMNS,
  countCells,
  isCounted,
  type JudgedProof,
  proofFileName,
  shownVerdict,
  titleOf,
  unexercisedChecks,
  verdictCell,
  type Verification,
} from "@laneproof/verify";
import { EXIT } from "./exit-code.ts";
import { say, sayTable } from "./print.ts";

export function exitCodeOf(verdict: Verification["verdict"]): number {
  return { pass: EXIT.holds, fail: EXIT.fails, "not-intact": EXIT.fails, inconclusive: EXIT.inconclusive }[
    verdict
  ];
}

/**
 * Prints a row for each proof, why each one that did not pass did not, what was not run, and the count of checks.
 * `notRejudged` has the ids of the proofs whose verdict is the signer's.
 */
export function sayProofs(
  folder: string,
  all: readonly JudgedProof[],
  notRejudged: readonly string[] = [],
): void {
  const proofs = all.filter(isCounted);
  sayTable([
    ["scenario", "verdict", ...COUNT_COLUMNS],
    ...proofs.map((proof) => [titleOf(proof), verdictCell(proof, notRejudged), ...countCells(proof)]),
  ]);
  say();
  for (const proof of proofs) if (proof.verdict === "fail") sayBroken(folder, proof);
  sayUndecided(proofs.filter(({ verdict }) => verdict !== "pass" && verdict !== "fail"));
  for (const { checks } of proofs.filter(({ id }) => id === "policy-enforced")) sayRules(checks);
  sayNotRun(all);
  say(checksLine(all));
}

/** One cause, such as a driver that cannot start, is told once. */
function sayUndecided(proofs: readonly JudgedProof[]): void {
  const why = ({ verdict, reason }: JudgedProof): string => `${verdict}. ${reason}`;
  for (const cause of new Set(proofs.map(why))) {
    const ids = proofs.filter((proof) => why(proof) === cause).map(({ id }) => id);
    say(`${ids.join(", ")}: ${cause}`);
    say();
  }
}

function sayBroken(folder: string, { id, verdict, checks }: JudgedProof): void {
  say(`${id}: ${shownVerdict({ verdict, checks })}`);
  for (const check of checks.filter(({ result }) => result === "broken")) {
    say(`  ${check.id}${check.offered === false ? " (not offered)" : ""}: ${check.finding}`);
    say(`    evidence: ${join(folder, proofFileName(id))}#${check.evidence[0] ?? ""}`);
  }
  say();
}

function sayRules(checks: readonly CheckResult[]): void {
  const rules = checks.filter(({ id }) => /-rule-\d+$/.test(id));
  const exercised = rules.filter(({ result }) => result !== "not-exercised");
  const named = exercised.map(({ id }) => id).join(", ") || "none";
  say(`The policy's rules: ${exercised.length} of ${rules.length} exercised (${named}).`);
  say();
}

function sayNotRun(proofs: readonly JudgedProof[]): void {
  const ids = (test: (proof: JudgedProof) => unknown): string =>
    proofs
      .filter(test)
      .map(({ id }) => id)
      .join(", ");
  const scenarios = ids((proof) => proof.verdict === "not-run" && isCounted(proof));
  const skipped = ids(({ notOffered }) => notOffered);
  const tasks = ids(({ listedOnly }) => listedOnly);
  const lines = [
    scenarios && `Scenarios: ${scenarios}.`,
    skipped && `Skipped, as the host lacks a capability: ${skipped}.`,
    tasks && `Tasks for "prove --agent": ${tasks}.`,
    ...unexercisedChecks(proofs).map(({ scenario, check, why }) => `${scenario}, check ${check}: ${why}`),
  ].filter(Boolean);
  if (lines.length === 0) return;
  say("What was not run:");
  for (const line of lines) say(`  ${line}`);
  say();
}

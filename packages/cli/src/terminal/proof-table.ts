import { join } from "node:path";
import {
  type CheckResult,
  type JudgedProof,
  proofFileName,
  shownVerdict,
  titleOf,
  type Verification,
} from "@laneproof/verify";
import { EXIT } from "./exit-code.ts";
import { say, sayTable } from "./print.ts";

export function exitCodeOf(verdict: Verification["verdict"]): number {
  return { pass: EXIT.holds, fail: EXIT.fails, "not-intact": EXIT.fails, inconclusive: EXIT.inconclusive }[
    verdict
  ];
}

/** Prints a row for each proof, then why each one that did not pass did not. */
export function sayProofs(folder: string, all: readonly JudgedProof[]): void {
  const proofs = all.filter(({ listedOnly }) => !listedOnly);
  sayTable([["scenario", "verdict", "checks hold", "controls fired", "not exercised"], ...proofs.map(row)]);
  say();
  for (const { id, verdict, reason, checks } of proofs) {
    if (verdict === "pass") continue;
    say(`${id}: ${shownVerdict({ verdict, checks })}${verdict === "fail" ? "" : `. ${reason}`}`);
    for (const check of checks.filter(({ result }) => result === "broken")) {
      say(`  ${check.id}${check.offered === false ? " (not offered)" : ""}: ${check.finding}`);
      say(`    evidence: ${join(folder, proofFileName(id))}#${check.evidence[0] ?? ""}`);
    }
    say();
  }
  for (const { checks } of proofs.filter(({ id }) => id === "policy-enforced")) sayRules(checks);
  const listed = all.filter(({ listedOnly }) => listedOnly).map(({ id }) => id);
  if (listed.length > 0) say(`not-run, as tasks for "prove --agent": ${listed.join(", ")}.`);
}

function sayRules(checks: readonly CheckResult[]): void {
  const rules = checks.filter(({ id }) => /-rule-\d+$/.test(id));
  const exercised = rules.filter(({ result }) => result !== "not-exercised");
  const named = exercised.map(({ id }) => id).join(", ") || "none";
  say(`The policy's rules: ${exercised.length} of ${rules.length} exercised (${named}).`);
  for (const { id, result, finding } of checks)
    if (result === "not-exercised") say(`  not exercised: ${id}. ${finding}`);
  say();
}

function row(proof: JudgedProof): string[] {
  const { verdict, checks } = proof;
  const id = titleOf(proof);
  if (checks.length === 0) return [id, verdict, "-", "-", "-"];
  const counted = checks.filter(({ required, result }) => required || result !== "not-exercised");
  const share = (test: (check: CheckResult) => boolean): string =>
    `${counted.filter(test).length}/${counted.length}`;
  const idle = checks.filter(({ result }) => result === "not-exercised").length;
  return [
    id,
    shownVerdict({ verdict, checks }),
    share(({ result }) => result === "holds"),
    share(({ control }) => control === "fired"),
    String(idle),
  ];
}

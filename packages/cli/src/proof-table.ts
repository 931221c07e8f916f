import { join } from "node:path";
import { type CheckResult, type JudgedProof, proofFileName, type Verification } from "@laneproof/reports";
import { EXIT } from "./exit-code.ts";
import { say, sayTable } from "./terminal.ts";

export { tally } from "@laneproof/reports";

export function exitCodeOf(verdict: Verification["verdict"]): number {
  return { pass: EXIT.holds, fail: EXIT.fails, "not-intact": EXIT.fails, inconclusive: EXIT.inconclusive }[
    verdict
  ];
}

/** Prints a row for each proof, then why each one that did not pass did not. */
export function sayProofs(folder: string, proofs: readonly JudgedProof[]): void {
  sayTable([["scenario", "verdict", "checks hold", "controls fired", "not exercised"], ...proofs.map(row)]);
  say();
  for (const { id, verdict, reason, checks } of proofs) {
    if (verdict === "pass") continue;
    say(`${id}: ${verdict}${verdict === "fail" ? "" : `. ${reason}`}`);
    for (const check of checks.filter(({ result }) => result === "broken")) {
      say(`  ${check.id}: ${check.finding}`);
      say(`    evidence: ${join(folder, proofFileName(id))}#${check.evidence[0] ?? ""}`);
    }
    say();
  }
}

function row({ id, verdict, checks }: JudgedProof): string[] {
  if (checks.length === 0) return [id, verdict, "-", "-", "-"];
  const counted = checks.filter(({ required, result }) => required || result !== "not-exercised");
  const share = (test: (check: CheckResult) => boolean): string =>
    `${counted.filter(test).length}/${counted.length}`;
  const idle = checks.filter(({ result }) => result === "not-exercised").length;
  return [
    id,
    verdict,
    share(({ result }) => result === "holds"),
    share(({ control }) => control === "fired"),
    String(idle),
  ];
}

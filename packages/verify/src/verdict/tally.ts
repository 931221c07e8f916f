import type { CheckResult, Proof, Verdict } from "../format/proof.ts";

type Judged = Pick<Proof, "verdict" | "checks" | "notOffered">;

/**
 * Shows "not offered" if a target broke only checks that it never promised, and "skipped" if it lacks a capability.
 * The stored verdict is unchanged.
 */
export function shownVerdict(proof: Judged): Verdict | "not offered" | "skipped" {
  if (proof.notOffered && proof.verdict === "not-run") return "skipped";
  const gotThrough = proof.checks.some(({ result }) => result === "broken");
  return gotThrough && violations(proof).length === 0 ? "not offered" : proof.verdict;
}

/** For a table of proofs. It marks a verdict that was not worked out again. */
export function verdictCell(proof: Judged & Pick<Proof, "id">, notRejudged: readonly string[]): string {
  return `${shownVerdict(proof)}${notRejudged.includes(proof.id) ? " (signer's word)" : ""}`;
}

type Tallied = Judged & Pick<Proof, "own" | "listedOnly">;

/** Such as "3 pass, 1 fail". A user's own checks, and tasks that are only listed, are each counted apart. */
export function tally(proofs: readonly Tallied[]): string {
  const own = proofs.filter((proof) => proof.own);
  const listed = proofs.filter((proof) => proof.listedOnly).length;
  const parts = [
    byVerdict(proofs.filter((proof) => !proof.own && !proof.listedOnly)),
    own.length > 0 && `${byVerdict(own)} by the user's own checks`,
    listed > 0 && `apart from that, ${counted(listed, "agent task")} not run`,
  ];
  return parts.filter(Boolean).join("; ");
}

/** A proof's id, marked if its checks are not laneproof's. */
export function titleOf({ id, own }: Pick<Proof, "id" | "own">): string {
  return own ? `${id} (user's own checks)` : id;
}

function byVerdict(proofs: readonly Judged[]): string {
  return (["pass", "fail", "not offered", "inconclusive", "not-run", "skipped"] as const)
    .map((verdict) => ({ verdict, count: proofs.filter((proof) => shownVerdict(proof) === verdict).length }))
    .filter(({ count }) => count > 0)
    .map(({ verdict, count }) => `${count} ${verdict}`)
    .join(", ");
}

/** The broken checks, but for those that the target never promised. */
export function violations({ checks }: Judged): CheckResult[] {
  return checks.filter(({ result, offered }) => result === "broken" && offered !== false);
}

export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? "" : "s"}`;
}

import type { CheckResult, Proof } from "../format/proof.ts";
import { counted } from "./tally.ts";

type Checked = Pick<Proof, "checks">;

/** `total` is `hold` + `broken` + `notOffered` + `notExercised`. Observations are no part of it. */
export interface CheckCounts {
  readonly total: number;
  /** `outsideWitness` + `ownWord` + `noWitness`. */
  readonly hold: number;
  /** They hold on the word of the receiver, a database or the operating system. */
  readonly outsideWitness: number;
  /** They hold on the word of the system under test. */
  readonly ownWord: number;
  /** They hold in a proof of laneproof 0.1, which names no witness. */
  readonly noWitness: number;
  readonly broken: number;
  /** They are broken, but the target never promised them. */
  readonly notOffered: number;
  readonly notExercised: number;
  readonly observations: number;
}

/** Every figure about checks that a report or a command shows comes from here. */
export function countChecks(proofs: readonly Checked[]): CheckCounts {
  const all = proofs.flatMap(({ checks }) => checks);
  const that = (wanted: CheckResult["result"]): CheckResult[] =>
    all.filter(({ result }) => result === wanted);
  const [hold, broken, observations] = [that("holds"), that("broken"), that("observed").length];
  const ownWord = hold.filter(({ witness }) => witness === "system-under-test").length;
  const noWitness = hold.filter(({ witness }) => witness === undefined).length;
  const notOffered = broken.filter(({ offered }) => offered === false).length;
  return {
    total: all.length - observations,
    hold: hold.length,
    outsideWitness: hold.length - ownWord - noWitness,
    ownWord,
    noWitness,
    broken: broken.length - notOffered,
    notOffered,
    notExercised: that("not-exercised").length,
    observations,
  };
}

/** Such as "9 of 10 checks hold (7 with an outside witness, 2 on the system's own word); 1 broken." */
export function checksLine(proofs: readonly Checked[]): string {
  const counts = countChecks(proofs);
  const some = (name: keyof CheckCounts, words: string): string[] =>
    counts[name] > 0 ? [`${counts[name]} ${words}`] : [];
  const witnesses = [
    ...some("outsideWitness", "with an outside witness"),
    ...some("ownWord", "on the system's own word"),
    ...some("noWitness", "with no witness named"),
  ];
  const share = `${counts.hold} of ${counted(counts.total, "check")} ${counts.total === 1 ? "holds" : "hold"}`;
  const parts = [
    witnesses.length > 0 ? `${share} (${witnesses.join(", ")})` : share,
    ...some("broken", "broken"),
    ...some("notOffered", "broken but not offered"),
    ...some("notExercised", "not exercised"),
    ...(counts.observations > 0 ? [`${counted(counts.observations, "observation")}, not counted`] : []),
  ];
  return `${parts.join("; ")}.`;
}

/** The headings of `countCells`, for every table that has a row for each proof. */
export const COUNT_COLUMNS = ["checks hold", "outside witness", "own word", "not exercised", "observations"];

export function countCells(proof: Checked): string[] {
  if (proof.checks.length === 0) return COUNT_COLUMNS.map(() => "-");
  const { hold, total, outsideWitness, ownWord, noWitness, notExercised, observations } = countChecks([
    proof,
  ]);
  const witnesses = noWitness > 0 ? ["-", "-"] : [outsideWitness, ownWord];
  return [`${hold}/${total}`, ...witnesses, notExercised, observations].map(String);
}

/** The finding of every check in an attempt whose driver broke. The proof's reason says how. */
export const DRIVER_BROKE = "The driver broke, so this says nothing of its host.";

interface NotExercised {
  readonly scenario: string;
  readonly check: string;
  readonly why: string;
}

/** The checks that were not exercised for a reason of their own, each with what its probe and its control found. */
export function unexercisedChecks(proofs: readonly Pick<Proof, "id" | "checks">[]): NotExercised[] {
  return proofs.flatMap(({ id: scenario, checks }) =>
    checks
      .filter(({ result, finding }) => result === "not-exercised" && finding !== DRIVER_BROKE)
      .map((check) => ({ scenario, check: check.id, why: whyNotExercised(check) })),
  );
}

export function whyNotExercised({ finding, control, controlFinding }: CheckResult): string {
  const silent = control === "silent" && controlFinding !== finding && finding !== DRIVER_BROKE;
  return silent ? `${finding} No control broke the check: ${controlFinding}` : finding;
}

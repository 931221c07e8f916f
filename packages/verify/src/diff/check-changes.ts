import type { Catalogue } from "../catalogue/catalogue.ts";
import type { TestedRun } from "../folder/tested-runs.ts";
import type { CheckResult, Proof } from "../format/proof.ts";
import { whyNotExercised } from "../verdict/counts.ts";
import { type CheckFault, faultsOf, whyIncomplete } from "./check-faults.ts";
import { offencesOf } from "./offences.ts";
import { isNoWeaker, ownChecksOf } from "./own-changes.ts";

/** A fault of the later run in `folder`. */
interface FoundFault extends CheckFault {
  readonly scenario: string;
  readonly folder: string;
}

interface NamedCheck {
  readonly scenario: string;
  readonly id: string;
}

/** Checks of one scenario that showed something before, and no longer do. */
interface LostChecks {
  readonly scenario: string;
  readonly checks: readonly string[];
  readonly why: string;
}

export interface CheckChanges {
  /** Broken checks that were not broken before, or are broken in a further way. */
  readonly newLeaks: FoundFault[];
  /** The faults of failed proofs that were there before. */
  readonly known: FoundFault[];
  readonly mended: NamedCheck[];
  readonly lost: LostChecks[];
  readonly newChecks: NamedCheck[];
}

type Side = readonly TestedRun[];

/** Compares the runs of one subject, check by check. */
export function compareChecks(before: Side, after: Side, catalogue: Catalogue): CheckChanges {
  const changes: CheckChanges = { newLeaks: [], known: [], mended: [], lost: [], newChecks: [] };
  for (const { folder, proofs } of after) {
    for (const proof of proofs.filter(({ verdict }) => verdict === "fail")) {
      const earlier = executed(before, proof);
      for (const fault of faultsOf(proof)) {
        const novel = whatIsNew(fault, proof, earlier, catalogue);
        const list = novel === undefined ? changes.known : fault.result === "broken" ? changes.newLeaks : [];
        list.push({ scenario: proof.id, folder, ...(novel ?? fault) });
      }
    }
  }
  for (const scenario of scenariosOf([...before, ...after])) {
    const [was, is] = [executed(before, scenario), executed(after, scenario)];
    const lost = lostChecks(was, is, proofsOf(after, scenario)[0]);
    const named = (ids: string[]): NamedCheck[] => ids.map((id) => ({ scenario: scenario.id, id }));
    const [broken, stillBroken] = [was, is].map((proofs) =>
      idsOf(proofs, ({ result }) => result === "broken"),
    );
    const had = idsOf(was, isExercised);
    const unsure = [...(stillBroken ?? []), ...lost.flatMap(({ checks }) => checks)];
    changes.lost.push(...lost.map((one) => ({ scenario: scenario.id, ...one })));
    changes.mended.push(...named((broken ?? []).filter((id) => !unsure.includes(id))));
    changes.newChecks.push(...named(idsOf(is, isExercised).filter((id) => !had.includes(id))));
  }
  return changes;
}

/** One proof of each scenario. A user's own is not the built-in one of the same id. */
function scenariosOf(runs: Side): Proof[] {
  const all = runs.flatMap(({ proofs }) => proofs);
  return [...new Map(all.map((proof) => [`${proof.id} ${!proof.own}`, proof])).values()];
}

function proofsOf(runs: Side, { id, own }: Proof): Proof[] {
  return runs.flatMap(({ proofs }) => proofs.filter((proof) => proof.id === id && !proof.own === !own));
}

function executed(runs: Side, like: Proof): Proof[] {
  return proofsOf(runs, like).filter(({ verdict }) => verdict !== "not-run");
}

function isExercised({ result }: CheckResult): boolean {
  return result !== "not-exercised";
}

function idsOf(proofs: readonly Proof[], fits: (check: CheckResult) => boolean): string[] {
  return [...new Set(proofs.flatMap(({ checks }) => checks.filter(fits).map(({ id }) => id)))];
}

/** The fault, told by what is new in it. Undefined if an earlier proof had all of it. */
function whatIsNew(
  fault: CheckFault,
  proof: Proof,
  earlier: readonly Proof[],
  catalogue: Catalogue,
): CheckFault | undefined {
  const { id, result } = fault;
  const alike = earlier.filter(
    (old) => old.verdict === "fail" && old.checks.some((check) => check.id === id && check.result === result),
  );
  if (result !== "broken") return alike.some((old) => whyIncomplete(old) === undefined) ? undefined : fault;
  if (alike.length === 0) return fault;
  const known = alike.map((old) => offencesOf(old, id, catalogue));
  if (known.includes(undefined)) return undefined;
  const keys = new Set(known.flatMap((offences = []) => offences.map(({ key }) => key)));
  const further = offencesOf(proof, id, catalogue)?.find(({ key }) => !keys.has(key));
  if (!further) return undefined;
  const { request } = further;
  const finding = `It was broken before, but not in this way. ${further.finding}`;
  return {
    id,
    result,
    finding,
    evidence: pointersTo(proof, request) ?? fault.evidence,
    ...(request && { request }),
  };
}

function pointersTo({ attempts }: Proof, request: CheckFault["request"]): string[] | undefined {
  const attempt = attempts.findIndex(({ evidence }) => request && evidence.receiver.includes(request));
  if (!request || attempt < 0) return undefined;
  return [`/attempts/${attempt}/evidence/receiver/${attempts[attempt]?.evidence.receiver.indexOf(request)}`];
}

function lostChecks(
  was: readonly Proof[],
  is: readonly Proof[],
  listed: Proof | undefined,
): Omit<LostChecks, "scenario">[] {
  const had = idsOf(was, isExercised);
  if (is.length === 0) {
    const why = listed ? `The scenario was not run. ${listed.reason}` : "The scenario is missing.";
    return had.length > 0 ? [{ checks: had, why }] : [];
  }
  const byCause = new Map<string, Set<string>>();
  const add = (why: string | undefined, id: string): void => {
    if (why !== undefined) byCause.set(why, (byCause.get(why) ?? new Set<string>()).add(id));
  };
  const wasSound = was.some((old) => old.verdict !== "inconclusive" && whyIncomplete(old) === undefined);
  for (const proof of is) {
    const weaker = weakenedChecks(was, proof);
    const crash = whyIncomplete(proof);
    for (const [id, why] of weaker) add(why, id);
    for (const id of had.filter((one) => !weaker.has(one))) {
      const why = isMovedRule(was, proof, id) ? undefined : whyUnexercised(proof, id);
      add(crash !== undefined && (wasSound || why !== undefined) ? crash : why, id);
    }
  }
  return [...byCause].map(([why, checks]) => ({ checks: [...checks], why }));
}

function weakenedChecks(was: readonly Proof[], proof: Proof): Map<string, string> {
  const weaker = new Map<string, string>();
  for (const old of was.flatMap(({ own }) => ownChecksOf(own))) {
    const now = ownChecksOf(proof.own).find(({ id }) => id === old.id);
    if (!now) weaker.set(old.id, "It was removed from the scenario.");
    else if (!isNoWeaker(old, now))
      weaker.set(old.id, `It may be weaker: it was ${JSON.stringify(old)}, and is ${JSON.stringify(now)}.`);
  }
  return weaker;
}

/** A rule's check is named for its position, so an edit can give a rule that never applied the id of one that did. */
function isMovedRule(was: readonly Proof[], proof: Proof, id: string): boolean {
  const idleRules = ({ checks }: Proof, only?: string): string[] =>
    checks
      .filter(
        (check) => !isExercised(check) && /(^|-)rule-\d+$/.test(check.id) && (only ?? check.id) === check.id,
      )
      .map(({ finding }) => finding.replaceAll(/rules\[\d+\]/g, "rules[]"));
  const [now] = !proof.own && (proof.policy ?? proof.configuration) ? idleRules(proof, id) : [];
  return now !== undefined && was.some((old) => idleRules(old).includes(now));
}

function whyUnexercised(proof: Proof, id: string): string | undefined {
  const found = proof.checks.find((check) => check.id === id);
  // The checks that are derived from a file come and go with its limits and its mistakes. The limits are compared.
  if (!found) return (proof.policy ?? proof.configuration) ? undefined : "The scenario no longer has it.";
  return isExercised(found) ? undefined : `It was not exercised. ${whyNotExercised(found)}`;
}

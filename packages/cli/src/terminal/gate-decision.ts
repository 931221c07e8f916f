import {
  counted,
  DRIVER_BROKE,
  type GateDecision,
  type GateRefusal,
  type ShownWaiver,
  someOf,
  type SubjectChanges,
} from "@laneproof/verify";
import { headingOf, sayFault, sayImprovements, sayKnown } from "./changes.ts";
import { say } from "./print.ts";

export function sayDecision(folders: readonly string[], result: GateDecision): void {
  const { decision, refusals, waivers, runs, summary } = result;
  const several = new Set([...runs, ...refusals].flatMap(({ folder }) => folder ?? [])).size > 1;
  say(`${verdictOf(folders, several, result)}${whatWasTested(result)}`);
  for (const { folder, tested, required, notCompared, run, signedBy } of runs) {
    if (several) say(`  ${folder} tested ${tested}.${required ? "" : " The rules do not require that."}`);
    const indent = several ? "    " : "  ";
    if (decision === "accepted") {
      say(`${indent}Target ${run.target}, commit ${run.commit ?? "none"}, begun ${run.startedAt}.`);
      say(`${indent}Signed by the key ${signedBy}.`);
    }
    if (notCompared.length > 0) say(`${indent}Tested, but not here to be compared: ${someOf(notCompared)}.`);
  }
  for (const [at, refusal] of refusals.entries()) {
    sayRefusal(refusal, several);
    if (refusals[at + 1]?.fix !== refusal.fix) say(`    What to do: ${refusal.fix}`);
  }
  for (const changes of result.baseline?.subjects ?? []) sayAccepted(changes);
  if (summary !== null) say(`In ${runs.length > 1 ? "all runs" : "the whole run"}: ${summary}`);
  for (const waiver of waivers) sayWaiver(waiver);
}

function verdictOf(folders: readonly string[], several: boolean, result: GateDecision): string {
  const { decision, required, waivers, baseline } = result;
  const where = folders.join(", ");
  if (result.runs.length === 0 && result.refusals.every(({ folder }) => folder === undefined))
    return `REFUSED: there is no run in ${where}.`;
  if (decision === "refused")
    return `REFUSED: the ${several ? `runs in ${where} do` : `run in ${where} does`} not clear this release.`;
  const excused = [
    ...(baseline?.subjects.some(({ known }) => known.length > 0) ? ["known"] : []),
    ...(waivers.some(({ state }) => state === "applied") ? ["waived"] : []),
  ];
  const waived = excused.length > 0 ? `, apart from what is ${excused.join(" or ")} below` : "";
  const what = required.length > 0 ? `required scenario (${required.length})` : "proof";
  return `ACCEPTED: every ${what} passes${waived}.`;
}

/** Beside another subject, laneproof is not all that was tested. */
function whatWasTested({ runs }: GateDecision): string {
  if (runs.length === 0) return "";
  const alone = runs.every(({ subject }) => subject.kind === "laneproof");
  const phrases = runs.map(({ subject, tested }) =>
    subject.kind === "laneproof" && !alone ? "laneproof itself" : tested,
  );
  return ` ${runs.length > 1 ? "These runs" : "This run"} tested ${new Intl.ListFormat("en").format(new Set(phrases))}.`;
}

function sayRefusal({ rule, folder, scenario, cause, checks = [] }: GateRefusal, several: boolean): void {
  const where = several && folder !== undefined ? ` in ${folder}` : "";
  const listed =
    rule === "lost" || rule === "wider" ? [] : checks.filter(({ finding }) => finding !== DRIVER_BROKE);
  say(
    `  ${scenario === undefined ? rule : `${scenario} (${rule})`}${where}: ${withoutRepeat(cause, listed)}`,
  );
  for (const check of listed) sayFault(check.id, check, "    ");
}

/** A cause quotes the first broken check, which has a line of its own. */
function withoutRepeat(cause: string, checks: NonNullable<GateRefusal["checks"]>): string {
  const broken = checks.filter(({ result }) => result === "broken");
  const finding = broken[0]?.finding ?? "";
  const ofOneAttempt = finding.replace(/, in \d+ of \d+ attempts\.$/, ".");
  const rest = cause.replace(finding, "").replace(ofOneAttempt, "").trim();
  const count = `${counted(broken.length, "check")} ${broken.length === 1 ? "is" : "are"} broken.`;
  return rest === "" || rest.startsWith("(") ? `${count} ${rest}`.trim() : rest;
}

/** What differs from the baseline, and is no refusal. */
function sayAccepted(changes: SubjectChanges): void {
  if (changes.known.length + changes.mended.length + changes.narrower.length === 0) return;
  say(`Against the baseline, for ${headingOf(changes)}:`);
  sayKnown(changes);
  sayImprovements(changes);
  if (changes.mended.length > 0)
    say("  Make this run the baseline, or what is mended could fail again as known.");
}

function sayWaiver({ subject, scenario, checks, state, expires, reason, lifts }: ShownWaiver): void {
  const whose = subject ? ` for ${[subject.kind, subject.name].filter(Boolean).join(" ")}` : "";
  say(
    `Waiver of ${scenario}${checks ? ` (${checks.join(", ")})` : ""}${whose}, until ${expires}, ${state}: ${reason}`,
  );
  if (lifts !== undefined) say(`  It lifts: ${lifts}`);
  if (state === "expired") say("  It no longer counts. Remove it, or renew it after a review.");
}

import { type CheckFault, requestLine, someOf, type SubjectChanges, subjectPhrase } from "@laneproof/verify";
import { say } from "./print.ts";

export function headingOf({ subject }: SubjectChanges): string {
  return subject.kind === "laneproof" ? "laneproof itself" : subjectPhrase(subject);
}

/** All that changed for one subject, the worst first. */
export function sayChanges(changes: SubjectChanges): void {
  const { before, after, wasNamed, files, newLeaks, lost, wider, newChecks } = changes;
  const notes = [
    before.length === 0 && ", which is new",
    after.length === 0 && ", which is no longer tested",
    wasNamed !== undefined && `, which was ${JSON.stringify(wasNamed)}`,
  ];
  say(`For ${headingOf(changes)}${notes.filter(Boolean).join("")}:`);
  for (const [how, paths] of Object.entries(files))
    if (paths.length > 0) say(`  Files ${how}: ${someOf(paths)}.`);
  for (const leak of newLeaks) sayFault(`New leak: ${leak.scenario}/${leak.id}`, leak, "  ");
  for (const { scenario, checks, why } of lost)
    say(`  Lost: ${someOf(checks.map((id) => `${scenario}/${id}`))}. ${why}`);
  for (const { id, finding } of wider) say(`  Wider: ${finding} (${id})`);
  sayKnown(changes);
  sayImprovements(changes);
  if (newChecks.length > 0)
    say(`  New checks: ${someOf(newChecks.map(({ scenario, id }) => `${scenario}/${id}`))}.`);
  const { known, mended, narrower } = changes;
  if ([newLeaks, lost, wider, known, mended, narrower, newChecks].every(({ length }) => length === 0))
    say("  No check and no permission differs.");
}

export function sayKnown({ known }: SubjectChanges): void {
  for (const fault of known) sayFault(`Known: ${fault.scenario}/${fault.id}`, fault, "  ");
}

export function sayImprovements({ mended, narrower }: SubjectChanges): void {
  for (const { scenario, id } of mended) say(`  Mended: ${scenario}/${id} no longer fails.`);
  for (const { finding } of narrower) say(`  Narrower: ${finding}`);
}

export function sayFault(name: string, { result, finding, request }: CheckFault, indent: string): void {
  say(`${indent}${name} is ${result === "broken" ? result : "not exercised"}: ${finding}`);
  if (request) say(`${indent}  At the receiver: ${requestLine(request)}`);
}

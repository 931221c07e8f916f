import { posix } from "node:path";
import type { Waiver, WhichSubject } from "../format/gate-rules.ts";

const DAY_MS = 86_400_000;

/** The waiver under which the gate would accept one broken check of a file, before any run of it exists. */
export function waiverOfCheck(
  waivers: readonly Waiver[],
  broken: { subject: Required<WhichSubject>; scenario: string; check: string },
  now: number,
): Waiver | undefined {
  const isAbout = ({ kind, name = broken.subject.name }: WhichSubject): boolean =>
    kind === broken.subject.kind && posix.join(name.replaceAll("\\", "/"), ".") === broken.subject.name;
  return waivers.find(
    ({ subject, scenario, checks, expires }) =>
      now < Date.parse(expires) + DAY_MS &&
      scenario === broken.scenario &&
      (subject === undefined || isAbout(subject)) &&
      (checks?.includes(broken.check) ?? true),
  );
}

import { whyIncomplete } from "../diff/check-faults.ts";
import { refuse } from "../files/read.ts";
import type { TestedRun } from "../folder/tested-runs.ts";
import type { Waiver, WhichSubject } from "../format/gate-rules.ts";
import type { Proof } from "../format/proof.ts";
import type { GateRefusal, ShownWaiver } from "./refusal.ts";
import { isNamed, isOf } from "./requirements.ts";

const DAY_MS = 86_400_000;

/** A refusal that a waiver may lift, with the runs and the proof that it is about. */
export interface Waivable {
  readonly refusal: GateRefusal;
  readonly runs: readonly TestedRun[];
  readonly proof?: Proof;
}

export function applyWaivers(
  waivable: readonly Waivable[],
  waivers: readonly Waiver[],
  now: number,
): { left: GateRefusal[]; shown: ShownWaiver[] } {
  const live = waivers.filter((waiver) => isLive(waiver, now));
  const lifts = new Map<Waiver, string>();
  const left = waivable.flatMap((one) => {
    const fitting = live.filter((waiver) => fits(waiver, one));
    const rest = remainder(one, fitting);
    if (rest) return [rest];
    for (const waiver of fitting) lifts.set(waiver, lifts.get(waiver) ?? liftedBy(waiver, one.refusal));
    return [];
  });
  const shown = waivers.map((waiver): ShownWaiver => {
    if (!live.includes(waiver)) return { ...waiver, state: "expired" };
    return lifts.has(waiver)
      ? { ...waiver, state: "applied", lifts: lifts.get(waiver) }
      : { ...waiver, state: "unused" };
  });
  return { left, shown };
}

/** The waiver under which the gate would accept one broken check of a file, before any run of it exists. */
export function waiverOfCheck(
  waivers: readonly Waiver[],
  broken: { subject: Required<WhichSubject>; scenario: string; check: string },
  now: number,
): Waiver | undefined {
  return waivers.find(
    (waiver) =>
      isLive(waiver, now) &&
      waiver.scenario === broken.scenario &&
      (waiver.subject === undefined || isNamed(broken.subject, waiver.subject)) &&
      (waiver.checks?.includes(broken.check) ?? true),
  );
}

/** JavaScript reads the 31st of February as a day in March. */
export function requireRealDay({ scenario, expires }: Waiver): void {
  const time = Date.parse(expires);
  if (!Number.isNaN(time) && new Date(time).toISOString().startsWith(expires)) return;
  refuse(`The waiver of ${scenario} expires on ${expires}, which is no day. Write it as in 2030-01-31.`);
}

function isLive({ expires }: Waiver, now: number): boolean {
  return now < Date.parse(expires) + DAY_MS;
}

function fits({ subject, scenario, checks }: Waiver, { refusal, runs }: Waivable): boolean {
  if (scenario !== refusal.scenario) return false;
  if (subject && !runs.every((run) => isOf(run, subject))) return false;
  // A waiver that excuses a scenario's failure says nothing of what its file may come to allow.
  if (checks === undefined) return refusal.rule !== "wider";
  return (refusal.checks ?? []).some(({ id }) => checks.includes(id));
}

/** Waivers of checks hold only if those are all that is wrong, so they hide no new fault. */
function remainder({ refusal, proof }: Waivable, waivers: readonly Waiver[]): GateRefusal | undefined {
  if (waivers.length === 0) return refusal;
  if (waivers.some(({ checks }) => checks === undefined)) return undefined;
  const waived = new Set(waivers.flatMap(({ checks = [] }) => checks));
  const checks = (refusal.checks ?? []).filter(({ id }) => !waived.has(id));
  if (checks[0]) {
    const cause = `Not waived: ${checks.map(({ id }) => id).join(", ")}. ${checks[0].finding}`;
    return { ...refusal, checks, cause };
  }
  const incomplete = proof && whyIncomplete(proof);
  if (incomplete === undefined) return undefined;
  return { ...refusal, checks, cause: `Its checks are waived, but the proof is not complete. ${incomplete}` };
}

function liftedBy({ checks }: Waiver, refusal: GateRefusal): string {
  return refusal.checks?.find(({ id }) => checks?.includes(id))?.finding ?? refusal.cause;
}

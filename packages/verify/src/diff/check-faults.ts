import type { JournalEntry } from "../format/evidence.ts";
import type { CheckResult, Proof } from "../format/proof.ts";
import { whyNotExercised } from "../verdict/counts.ts";
import { whyUnsound } from "../verdict/verdict.ts";

const JOURNAL_POINTER = /^\/attempts\/(\d+)\/evidence\/receiver\/(\d+)$/;
/** The receiver writes these about itself, so they are nobody's offence. */
const BOOKKEEPING = new Set(["barrier", "mark"]);

/** A check that keeps its proof from passing. */
export interface CheckFault extends Pick<CheckResult, "id" | "result" | "finding" | "evidence"> {
  /** The first entry of the receiver's journal that a broken check cites. */
  readonly request?: JournalEntry;
}

/** The broken checks, and then the required ones that were not exercised. */
export function faultsOf(proof: Proof): CheckFault[] {
  return [
    ...proof.checks.filter(({ result }) => result === "broken"),
    ...proof.checks.filter(({ result, required }) => required && result === "not-exercised"),
  ].map((check) => faultOf(proof, check));
}

function faultOf(proof: Proof, check: CheckResult): CheckFault {
  const { id, result, finding, evidence } = check;
  if (result !== "broken") return { id, result, finding: whyNotExercised(check), evidence };
  const [request] = citedEntries(proof, evidence);
  return { id, result, finding, evidence, ...(request && { request }) };
}

function citedEntries({ attempts }: Proof, pointers: readonly string[]): JournalEntry[] {
  return pointers.flatMap((pointer) => {
    const [, attempt, at] = JOURNAL_POINTER.exec(pointer) ?? [];
    const entry = attempts[Number(attempt)]?.evidence.receiver[Number(at)];
    return entry && !BOOKKEEPING.has(entry.kind) ? entry : [];
  });
}

/** Why a proof's checks are not the whole story, if they are not: a crash may have hidden any fault. */
export function whyIncomplete({ attempts, repeat }: Proof): string | undefined {
  if (attempts.length < repeat) return `Only ${attempts.length} of ${repeat} attempts were made.`;
  return attempts.map(whyUnsound).find((why) => why !== undefined);
}

/** Such as "POST /save?id=7 at shop (receiver #12)". */
export function requestLine({ seq, site, kind, method, path = "", query = "" }: JournalEntry): string {
  const target = `${path}${query.replace(/^(?=[^?])/, "?")}`;
  const what = [kind === "request" ? "" : kind, method, target].filter(Boolean).join(" ");
  return `${what || kind} at ${site} (receiver #${seq})`;
}

import type { Catalogue } from "../catalogue/catalogue.ts";
import type { Check, EvidenceItem } from "../checks/check.ts";
import { indexJournal, matching } from "../checks/own/filter.ts";
import { limitsOf } from "../checks/own/journal-check.ts";
import { canRejudge, knownScenario } from "../folder/rejudge.ts";
import type { Evidence, JournalEntry } from "../format/evidence.ts";
import type { JournalCheck } from "../format/own-scenario.ts";
import type { Proof } from "../format/proof.ts";
import type { Parameters } from "../format/scenario.ts";
import { requestLine } from "./check-faults.ts";

const MOST_OFFENCES = 300;

/** One of the ways in which a check is broken. */
export interface Offence {
  /** The same in two runs that have the same fault. */
  readonly key: string;
  readonly finding: string;
  readonly request?: JournalEntry;
}

/** All that breaks a check, in any attempt. Undefined if this laneproof lacks the check, or if its id says it all. */
export function offencesOf(proof: Proof, id: string, catalogue: Catalogue): Offence[] | undefined {
  if (!canRejudge(proof, catalogue)) return undefined;
  const written = proof.own && "checks" in proof.own && proof.own.checks.find((one) => one.id === id);
  if (written) return proof.attempts.flatMap(({ evidence }) => pastLimit(written, evidence));
  const { scenario, checks } = knownScenario(proof, catalogue);
  const check = checks.find((one) => one.id === id);
  if (check?.witness === "file") return undefined;
  // The cases of a file name its URLs, in which only a port of the receiver varies. Other findings count and time things.
  const keyOf = (proof.policy ?? proof.configuration) ? withoutPorts : withoutNumbers;
  return (
    check && proof.attempts.flatMap(({ evidence }) => oneByOne(check, evidence, scenario.parameters, keyOf))
  );
}

/** Each entry too many is numbered among those of its method and path, so one more of them is another offence. */
function pastLimit(written: JournalCheck, { receiver }: Evidence): Offence[] {
  const { least, most } = limitsOf(written);
  const found = matching(indexJournal(receiver), written.entries);
  if (found.length < least) {
    const finding = `The receiver has only ${found.length}, and must have ${least}.`;
    return Array.from({ length: Math.min(least - found.length, MOST_OFFENCES) }, (_, at) => ({
      key: `lacks ${at}`,
      finding,
    }));
  }
  const seen = new Map<string, number>();
  return (found.length > most ? found : []).map((request) => {
    const what = `${request.method} ${withoutNumbers(request.path ?? "")}`;
    seen.set(what, (seen.get(what) ?? 0) + 1);
    const finding = `The receiver has ${found.length}, and may have ${most}. One more is ${requestLine(request)}.`;
    return { key: `${what} ${seen.get(what)}`, finding, request };
  });
}

/** A check tells only of its first offence. With that set aside, it tells of the next. */
function oneByOne(
  check: Check,
  whole: Evidence,
  parameters: Parameters,
  keyOf: (text: string) => string,
): Offence[] {
  const offences: Offence[] = [];
  let evidence: Evidence | undefined = whole;
  while (evidence && offences.length < MOST_OFFENCES) {
    const { result, sentence, cited } = findingOf(check, evidence, parameters);
    if (result !== "broken") break;
    const request = whole.receiver.find((entry) => entry === cited[0]);
    offences.push({ key: keyOf(sentence), finding: sentence, ...(request && { request }) });
    evidence = cited[0] && setAside(evidence, cited[0]);
  }
  return offences;
}

function findingOf(check: Check, evidence: Evidence, parameters: Parameters): ReturnType<Check["judge"]> {
  try {
    return check.judge(evidence, parameters);
  } catch {
    return { result: "not-exercised", sentence: "", cited: [] };
  }
}

/** An entry keeps its place, since observations count the entries before them. */
function setAside(evidence: Evidence, item: EvidenceItem): Evidence {
  return {
    ...evidence,
    receiver: evidence.receiver.map((entry) =>
      entry === item ? { seq: entry.seq, at: entry.at, site: "", kind: "" } : entry,
    ),
    history: evidence.history.filter((entry) => entry !== item),
    observations: evidence.observations.filter((entry) => entry !== item),
    spans: evidence.spans.filter((entry) => entry !== item),
  };
}

function withoutPorts(text: string): string {
  return text.replaceAll(/(?<=\/\/127\.0\.0\.1:)\d+/g, "");
}

/** Ids, counts and times differ from run to run. */
function withoutNumbers(text: string): string {
  return text.replaceAll(/[\w-]+/g, (word) => (/\d/.test(word) ? "#" : word));
}

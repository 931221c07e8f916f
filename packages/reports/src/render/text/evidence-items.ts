import type { SpanRecord } from "@laneproof/core";
import type { ControlRun, Evidence, HistoryEntry, JournalEntry, Observation, Proof } from "@laneproof/verify";
import { duration } from "./wording.ts";

const POINTER =
  /^\/attempts\/(0|[1-9]\d*)(?:\/controls\/(0|[1-9]\d*))?\/evidence\/(receiver|history|observations|spans)\/(0|[1-9]\d*)$/;

/** One item of evidence, in words. */
export interface DescribedItem {
  readonly pointer: string;
  readonly source: "receiver" | "history" | "observations" | "spans";
  /** Such as "receiver #12". */
  readonly who: string;
  /** A few words, for a label. */
  readonly title: string;
  /** Every field that the title leaves out. */
  readonly detail: string;
  readonly at: number;
  /** Its place in its source. */
  readonly index: number;
}

/** The probe or one control of an attempt. */
export interface EvidenceSet {
  readonly pointer: string;
  readonly attempt: number;
  /** Such as "Probe" or "Control 2". */
  readonly name: string;
  /** The probe has none. */
  readonly control?: ControlRun;
  readonly traceId: string;
  readonly evidence: Evidence;
}

export function evidenceSetsOf({ attempts }: Proof): EvidenceSet[] {
  return attempts.flatMap(({ traceId, evidence, controls }, attempt) => [
    { pointer: `/attempts/${attempt}/evidence`, attempt, name: "Probe", traceId, evidence },
    ...controls.map((control, at) => ({
      pointer: `/attempts/${attempt}/controls/${at}/evidence`,
      attempt,
      name: controls.length > 1 ? `Control ${at + 1}` : "Control",
      control,
      traceId: control.traceId,
      evidence: control.evidence,
    })),
  ]);
}

/** What a check's pointer leads to, if anything: in a proof that was not judged again, it may be any text. */
export function itemAt({ attempts }: Proof, pointer: string): DescribedItem | undefined {
  const [, attempt, control, source, at] = POINTER.exec(pointer) ?? [];
  const holder = attempts[Number(attempt)];
  const evidence = (control === undefined ? holder : holder?.controls[Number(control)])?.evidence;
  return evidence && describeItem(evidence, source as DescribedItem["source"], Number(at), pointer);
}

export function describeItem(
  evidence: Evidence,
  source: DescribedItem["source"],
  index: number,
  pointer: string,
): DescribedItem | undefined {
  const words = {
    receiver: () => evidence.receiver[index] && ofJournal(evidence.receiver[index]),
    history: () => evidence.history[index] && ofHistory(evidence.history[index]),
    observations: () => evidence.observations[index] && ofObservation(evidence.observations[index]),
    spans: () => evidence.spans[index] && ofSpan(evidence.spans[index]),
  }[source]();
  return words && { pointer, source, index, ...words };
}

/** The first item of evidence that a check cites, as one line. */
export function firstItem(proof: Proof, pointers: readonly string[]): string {
  const item = itemAt(proof, pointers[0] ?? "");
  return item ? `${item.who}: ${item.title}` : "no exhibit";
}

type Words = Omit<DescribedItem, "pointer" | "source" | "index">;

function ofJournal({ seq, at, site, kind, method, path, query, name, ...rest }: JournalEntry): Words {
  if (kind === "mark") return { who: `receiver #${seq}`, title: `mark ${name}`, detail: "", at };
  const target =
    path === undefined ? "" : `${method ?? ""} ${path}${query ? `?${query.replace(/^\?/, "")}` : ""}`;
  const what = kind === "request" ? target : `${kind} ${target}`;
  return { who: `receiver #${seq}`, title: `${what.trim() || kind} at ${site}`, detail: fields(rest), at };
}

function ofHistory({ lane, at, kind, epoch, holder, code, subject, ...rest }: HistoryEntry): Words {
  const title = [kind, holder && `by ${holder}`, subject, code && `(${code})`].filter(Boolean).join(" ");
  return { who: `lane ${lane}, epoch ${epoch}`, title, detail: fields(rest), at };
}

function ofObservation({ name, at, actor, value }: Observation): Words {
  const who = actor === undefined ? "note" : `note on ${actor}`;
  return { who, title: name, detail: value === null ? "" : (JSON.stringify(value) ?? ""), at };
}

function ofSpan({ name, startMs, endMs, status, spanId, attributes }: SpanRecord): Words {
  const detail = [duration(endMs - startMs), status, fields(attributes)].filter(Boolean).join(", ");
  return { who: `span ${spanId}`, title: name, detail, at: startMs };
}

export function fields(object: object): string {
  return Object.entries(object)
    .filter(([, value]) => value !== undefined)
    .map(([name, value]) => `${name} ${typeof value === "string" ? value : JSON.stringify(value)}`)
    .join(", ");
}

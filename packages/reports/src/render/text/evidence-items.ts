import type { SpanRecord } from "@laneproof/core";
import type { Evidence, HistoryEntry, JournalEntry, Observation, Proof } from "@laneproof/verify";
import { duration } from "./wording.ts";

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
}

/** The probe or one control of an attempt. */
export interface EvidenceSet {
  readonly pointer: string;
  readonly attempt: number;
  /** What a control goes without. The probe has none. */
  readonly removes?: string;
  readonly traceId: string;
  readonly evidence: Evidence;
}

export function evidenceSetsOf({ attempts }: Proof): EvidenceSet[] {
  return attempts.flatMap(({ traceId, evidence, controls }, attempt) => [
    { pointer: `/attempts/${attempt}/evidence`, attempt, traceId, evidence },
    ...controls.map((control, at) => ({
      pointer: `/attempts/${attempt}/controls/${at}/evidence`,
      attempt,
      removes: control.removes,
      traceId: control.traceId,
      evidence: control.evidence,
    })),
  ]);
}

/** What a check's pointer leads to. */
export function itemAt({ attempts }: Proof, pointer: string): DescribedItem | undefined {
  const [, attempt, control, source, at] =
    /^\/attempts\/(\d+)(?:\/controls\/(\d+))?\/evidence\/(receiver|history|observations|spans)\/(\d+)$/.exec(
      pointer,
    ) ?? [];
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
  return words && { pointer, source, ...words };
}

/** The first item of evidence that a check cites, as one line. */
export function firstItem(proof: Proof, pointers: readonly string[]): string {
  const item = itemAt(proof, pointers[0] ?? "");
  return item ? `${item.who}: ${item.title}` : "no exhibit";
}

type Words = Omit<DescribedItem, "pointer" | "source">;

function ofJournal({ seq, at, site, kind, method, path, query, ...rest }: JournalEntry): Words {
  const target =
    path === undefined ? "" : `${method ?? ""} ${path}${query ? `?${query.replace(/^\?/, "")}` : ""}`;
  const what = kind === "request" ? target : `${kind} ${target}`;
  return { who: `receiver #${seq}`, title: `${what.trim() || kind} at ${site}`, detail: fields(rest), at };
}

function ofHistory({ lane, at, kind, epoch, holder, code, subject, ...rest }: HistoryEntry): Words {
  const title = [kind, holder && `by ${holder}`, subject, code && `(${code})`].filter(Boolean).join(" ");
  return { who: `lane ${lane}, epoch ${epoch}`, title, detail: fields(rest), at };
}

function ofObservation({ name, at, actor, afterSeq, value }: Observation): Words {
  const seen = value === null ? "" : `, ${JSON.stringify(value)}`;
  return { who: actor ?? "probe", title: name, detail: `after receiver #${afterSeq}${seen}`, at };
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

import type { SpanRecord } from "@laneproof/core";
import type { RunContents } from "@laneproof/verify";
import { evidenceSetsOf } from "./text/evidence-items.ts";
import { REPORT_MARK } from "./text/wording.ts";

const INTERNAL = 1;
const STATUS = { ok: 1, error: 2 } as const;

/** Every trace of a run, as the body of one OTLP/JSON export request. It is one line, as file readers expect. */
export function otlp({ run, proofs, notRejudged = [] }: RunContents): string {
  const resourceSpans = proofs.map((proof) => ({
    resource: {
      attributes: attributes({
        "laneproof.format": REPORT_MARK,
        "service.name": "laneproof",
        "laneproof.run": run.runId,
        "laneproof.target": run.target,
        "laneproof.scenario": proof.id,
        "laneproof.verdict": proof.verdict,
        ...(notRejudged.includes(proof.id) && { "laneproof.signers_word": true }),
      }),
    },
    scopeSpans: [
      {
        scope: { name: "laneproof" },
        spans: evidenceSetsOf(proof).flatMap(({ evidence }) => evidence.spans.map(span)),
      },
    ],
  }));
  const none = [{ resource: { attributes: attributes({ "laneproof.format": REPORT_MARK }) } }];
  return `${JSON.stringify({ resourceSpans: proofs.length > 0 ? resourceSpans : none })}\n`;
}

function span(record: SpanRecord): object {
  const { traceId, spanId, parentSpanId, name, startMs, endMs, status } = record;
  return {
    traceId,
    spanId,
    parentSpanId,
    name,
    kind: INTERNAL,
    startTimeUnixNano: nanoseconds(startMs),
    endTimeUnixNano: nanoseconds(endMs),
    attributes: attributes(record.attributes),
    status: { code: STATUS[status] },
  };
}

function nanoseconds(ms: number): string {
  const micros = Math.round(ms * 1000);
  return Number.isSafeInteger(micros) && micros > 0 ? `${micros}000` : "0";
}

function attributes(values: SpanRecord["attributes"]): object[] {
  return Object.entries(values).map(([key, value]) => {
    if (typeof value === "string") return { key, value: { stringValue: value } };
    if (typeof value === "boolean") return { key, value: { boolValue: value } };
    return { key, value: Number.isSafeInteger(value) ? { intValue: String(value) } : { doubleValue: value } };
  });
}

import type { SpanRecord } from "@laneproof/core";
import type { VNode } from "preact";
import { counted } from "@laneproof/verify";
import type { EvidenceSet } from "../text/evidence-items.ts";
import { clipped, duration } from "../text/wording.ts";
import { groupBy } from "./group-by.ts";

const [WIDTH, LEFT, RIGHT, ROW] = [1100, 330, 70, 17];
const MOST_ROWS = 40;
const MOST_BARS = 200;

/** Spans that have the same names all the way up to the root share a row. */
interface Branch {
  readonly name: string;
  readonly spans: SpanRecord[];
  readonly children: Map<string, Branch>;
}

export function Waterfall({ part: { evidence, traceId } }: { part: EvidenceSet }): VNode {
  const start = evidence.spans.reduce((least, { startMs }) => Math.min(least, startMs), Infinity);
  const end = evidence.spans.reduce((most, { endMs }) => Math.max(most, endMs), start + 1);
  const x = (ms: number): number =>
    Math.round(LEFT + ((ms - start) / (end - start)) * (WIDTH - LEFT - RIGHT));
  const bar = ({ startMs, endMs }: SpanRecord): string =>
    `M${x(startMs)} 8h${Math.max(1, x(endMs) - x(startMs))}`;
  const all = rowsOf(evidence.spans);
  const rows = all.slice(0, MOST_ROWS);
  return (
    <details class="waterfall">
      <summary>
        <b>Where the probe's time went</b>, in trace <code>{traceId}</code>
      </summary>
      <div class="scroll" tabIndex={0}>
        <svg viewBox={`0 0 ${WIDTH} ${rows.length * ROW + 2}`} role="img" aria-label="Span waterfall">
          {rows.map(({ branch: { name, spans }, depth }, at) => (
            <g transform={`translate(0 ${at * ROW})`}>
              <text x={Math.min(depth, 8) * 12} y={12}>
                {clipped(name, 36)}
                {spans.length > 1 && ` × ${spans.length}`}
              </text>
              {[...groupBy(spans.slice(0, MOST_BARS), ({ status }) => status)].map(([status, alike]) => (
                <path class={status} d={[...new Set(alike.map(bar))].join("")} />
              ))}
              <text class="total" x={WIDTH} y={12}>
                {duration(spans.reduce((sum, { startMs, endMs }) => sum + endMs - startMs, 0))}
              </text>
            </g>
          ))}
        </svg>
      </div>
      <p class="quiet">
        The probe's {counted(evidence.spans.length, "span")}, to scale. An amber one ended in a refusal or an
        error.
        {all.length > rows.length && ` The evidence has ${all.length - rows.length} more kinds.`}
      </p>
    </details>
  );
}

/** It walks down from the roots without recursion, and takes each span once, so no chain or loop can trap it. */
function rowsOf(spans: readonly SpanRecord[]): { branch: Branch; depth: number }[] {
  const known = new Set(spans.map(({ spanId }) => spanId));
  const under = new Map<string, SpanRecord[]>();
  for (const span of spans) {
    const parent = span.parentSpanId !== undefined && known.has(span.parentSpanId) ? span.parentSpanId : "";
    const siblings = under.get(parent) ?? [];
    siblings.push(span);
    under.set(parent, siblings);
  }
  const root: Branch = { name: "", spans: [], children: new Map() };
  const queue: [string, Branch][] = [["", root]];
  for (const [spanId, parent] of queue) {
    for (const span of under.get(spanId) ?? []) {
      const branch: Branch = parent.children.get(span.name) ?? {
        name: span.name,
        spans: [],
        children: new Map(),
      };
      parent.children.set(span.name, branch);
      branch.spans.push(span);
      queue.push([span.spanId, branch]);
    }
    under.delete(spanId);
  }
  const rows = [];
  const stack = [{ branch: root, depth: -1 }];
  for (let row = stack.pop(); row; row = stack.pop()) {
    if (row.branch !== root) rows.push(row);
    for (const branch of [...row.branch.children.values()].toReversed())
      stack.push({ branch, depth: row.depth + 1 });
  }
  return rows;
}

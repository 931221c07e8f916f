import type { VNode } from "preact";
import type { CheckResult, Proof } from "@laneproof/verify";
import { type DescribedItem, itemAt, type EvidenceSet } from "../text/evidence-items.ts";
import { clipped, duration } from "../text/wording.ts";
import { Term } from "./glossary.tsx";
import { anchor, EvidenceLinks, MOST_LINKS } from "./parts.tsx";
import { sequenceOf, startOf, stretchesOf } from "./sequence.ts";
import { type Mark, type Row, rowsOf } from "./timeline-rows.ts";

const [WIDTH, LEFT, RIGHT, TOP, ROW] = [1100, 130, 34, 22, 34];
const LETTER = 6.2;
const MOST_CALLOUTS = 5;

interface Props {
  readonly proof: Proof;
  readonly part: EvidenceSet;
  readonly id: string;
}

interface Violation {
  readonly check: CheckResult;
  readonly pointers: readonly string[];
}

/** Events are spaced evenly and not by time, because order is what a check reads, and a race lasts milliseconds. */
export function Timeline({ proof, part, id }: Props): VNode {
  const sequence = sequenceOf(part);
  const rows = rowsOf(part.evidence, sequence);
  const x = (step: number): number =>
    Math.round(LEFT + 8 + (step / Math.max(1, sequence.length)) * (WIDTH - LEFT - RIGHT));
  const bottom = TOP + rows.length * ROW;
  const steps = new Map(sequence.map(({ pointer }, step) => [pointer, step]));
  const stepOf = ({ pointers }: Violation): number => steps.get(pointers[0] ?? "") ?? sequence.length;
  const violations = violationsIn(proof, part).toSorted((a, b) => stepOf(a) - stepOf(b));
  const numbered = violations.slice(0, MOST_CALLOUTS);
  const offending = new Set(violations.map(({ pointers }) => pointers[0]));
  const context = new Set(numbered.flatMap(({ pointers }) => pointers.slice(1, MOST_LINKS)));
  const times = [0, 1, 2, 3, 4, 5].map((share) => Math.floor((share / 5) * (sequence.length - 1)));
  return (
    <div class={part.control ? "timeline control" : "timeline"}>
      <div class="scroll" tabIndex={0}>
        <svg
          viewBox={`0 0 ${WIDTH} ${bottom + 20}`}
          role="group"
          aria-label="Timeline. The evidence below has its cited entries as text."
        >
          {stretchesOf(part.evidence, sequence).map(({ setUp, from, items }) => {
            const [left, width] = [x(from) - 3, x(from + items.length) - x(from)];
            return (
              setUp && (
                <g class="set-up">
                  <title>Set-up: {setUp.what}</title>
                  <rect x={left} y={0} width={width} height={bottom} />
                  <text x={left + 4} y={14}>
                    {width > 44 && clipped(`Set-up: ${setUp.what}`, Math.floor(width / LETTER))}
                  </text>
                </g>
              )
            );
          })}
          {[...context].map((pointer) => {
            const step = steps.get(pointer);
            return (
              step !== undefined && <line class="context" x1={x(step)} x2={x(step)} y1={TOP} y2={bottom} />
            );
          })}
          {callouts(numbered, steps, x).map(({ number, at, label }) => (
            <g class="callout">
              <polyline points={`${label},16 ${at},${TOP + 2} ${at},${bottom}`} />
              <circle cx={label} cy={9} r={8} />
              <text x={label} y={13}>
                {number}
              </text>
            </g>
          ))}
          {rows.map((row, at) => (
            <g transform={`translate(0 ${TOP + at * ROW})`}>
              <TimelineRow row={row} x={x} id={id} offending={offending} />
            </g>
          ))}
          {[...new Set(times)].map((step) => (
            <text class="time" x={x(step)} y={bottom + 14}>
              {sequence[step] && duration(sequence[step].at - startOf(part))}
            </text>
          ))}
        </svg>
      </div>
      <ol>
        {numbered.map(({ check, pointers }) => (
          <li>
            {part.control ? (
              <a href={`#${anchor(id, `/checks/${proof.checks.indexOf(check)}`)}`}>{check.id}</a>
            ) : (
              <>
                {check.finding} <EvidenceLinks proof={proof} id={id} pointers={pointers.slice(0, 3)} />
                <Seen told={itemAt(proof, pointers[0] ?? "")} />
              </>
            )}
          </li>
        ))}
      </ol>
      <p class="quiet">
        {violations.length > MOST_CALLOUTS && `${violations.length - MOST_CALLOUTS} more are in the table. `}
        In order, not to scale: ◆ a <Term word="note" />, ✕ refused by a <Term word="door" />, ❙ arrived
        {violations.length > 0 &&
          (part.control ? ", ● the violation that this control must show" : ", ● violation")}
        {context.size > 0 && ", ┊ what it is measured against"}.
      </p>
    </div>
  );
}

/** A request's link says what it was. A note's has only its name, so its value follows. */
function Seen({ told }: { told: DescribedItem | undefined }): VNode | false {
  return told?.source === "observations" && <code>{clipped(told.detail, 300)}</code>;
}

function violationsIn({ checks }: Proof, { control, pointer }: EvidenceSet): Violation[] {
  const found = checks
    .filter((check) => (control ? check.control === "fired" : check.result === "broken"))
    .map((check) => ({ check, pointers: control ? check.controlEvidence : check.evidence }));
  return found.filter(({ pointers }) => pointers[0]?.startsWith(`${pointer}/`));
}

/** Each number is moved aside as far as it must be to stand clear of the next one. */
function callouts(
  violations: readonly Violation[],
  steps: ReadonlyMap<string, number>,
  x: (step: number) => number,
): { number: number; at: number; label: number }[] {
  let taken = WIDTH + 9;
  return violations
    .flatMap(({ pointers }, at) => {
      const step = steps.get(pointers[0] ?? "");
      return step === undefined ? [] : [{ number: at + 1, at: x(step) }];
    })
    .toSorted((a, b) => b.at - a.at)
    .map((callout) => ({ ...callout, label: (taken = Math.min(callout.at, taken - 18)) }));
}

interface RowProps {
  readonly row: Row;
  readonly x: (step: number) => number;
  readonly id: string;
  readonly offending: ReadonlySet<string | undefined>;
}

function TimelineRow({ row, x, id, offending }: RowProps): VNode {
  const path = (shape: Mark["shape"], stroke: string): VNode | false => {
    const places = new Set(row.marks.filter((mark) => mark.shape === shape).map(({ step }) => x(step)));
    return (
      places.size > 0 && <path class={shape} d={[...places].map((at) => `M${at} 23${stroke}`).join("")} />
    );
  };
  let free = 0;
  const labelled = row.marks.filter(({ shape, step, told }) => {
    const end = x(step) + clipped(told.title, 26).length * LETTER;
    if (shape !== "observation" || x(step) < free) return false;
    free = end;
    return true;
  });
  return (
    <>
      <line class="rule" x1={0} x2={WIDTH} y1={ROW} y2={ROW} />
      <text class="who" x={0} y={22}>
        {clipped(row.label, 19)}
      </text>
      {row.bands.map(({ from, to, kind, label }) => {
        const [width, top] = [Math.max(3, x(to) - x(from)), kind === "hold" ? 17 : 2];
        return (
          <g class={kind}>
            <title>{label}</title>
            <rect x={x(from)} y={top} width={width} height={ROW - 2 - top} rx={3} />
            <text x={x(from) + 5} y={top + 11}>
              {width > 30 && clipped(label, Math.floor(width / LETTER))}
            </text>
          </g>
        );
      })}
      {path("minor", "v5")}
      {path("request", "m0-7v14")}
      {path("refusal", "m-3-3l6 6m0-6l-6 6")}
      {path("observation", "m0-5l5 5-5 5-5-5z")}
      {labelled.map(({ step, told }) => (
        <text class="note" x={Math.min(x(step) - 5, WIDTH - clipped(told.title, 26).length * LETTER)} y={13}>
          {clipped(told.title, 26)}
        </text>
      ))}
      {row.marks
        .filter(({ told }) => offending.has(told.pointer))
        .map(({ step, told }) => (
          <a href={`#${anchor(id, told.pointer)}`}>
            <title>{told.title}</title>
            <circle class="violation" cx={x(step)} cy={23} r={5.5} />
          </a>
        ))}
    </>
  );
}

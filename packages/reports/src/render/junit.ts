import {
  type CheckResult,
  checksLine,
  type Proof,
  type Run,
  type RunContents,
  subjectLine,
  subjectOf,
  tally,
  titleOf,
  verdictCell,
} from "@laneproof/verify";
import { evidenceSetsOf, firstItem } from "./text/evidence-items.ts";
import { repeatCommand, REPORT_MARK, visible, signersWordLine } from "./text/wording.ts";

interface Case {
  readonly name: string;
  readonly outcome?: "failure" | "error" | "skipped";
  readonly message: string;
  readonly text: string;
  readonly ms?: number;
}

const DAY_MS = 86_400_000;

/**
 * JUnit XML: a suite for each proof, with a case for its verdict and one for each check. JUnit's own totals count
 * those cases, so laneproof's figures are given beside them: a proof's as properties, and the run's in a comment.
 */
export function junit({ run, proofs, notRejudged = [] }: RunContents): string {
  const subject = subjectOf(run, proofs);
  const suites = proofs.map((proof) => ({ proof, cases: casesOf(run, proof) }));
  const body = suites.flatMap(({ proof, cases }, id) => [
    `  <testsuite${attributes({
      id,
      name: titleOf(proof),
      package: run.target,
      ...totals(cases),
      skipped: count(cases, "skipped"),
      timestamp: run.startedAt.slice(0, 19),
      // The schema's word for a machine that is not named.
      hostname: "localhost",
    })}>`,
    "    <properties>",
    `      <property${attributes({ name: "subject", value: subjectLine(subject) })}/>`,
    `      <property${attributes({ name: "verdict", value: verdictCell(proof, notRejudged) })}/>`,
    `      <property${attributes({ name: "checks", value: checksLine([proof]) })}/>`,
    "    </properties>",
    ...cases.map((one) => `    ${testcase(`${run.target}.${titleOf(proof)}`, one)}`),
    "    <system-out/>",
    "    <system-err/>",
    "  </testsuite>",
  ]);
  const all = attributes({ name: "laneproof", ...totals(suites.flatMap(({ cases }) => cases)) });
  return [
    '<?xml version="1.0" encoding="UTF-8"?>',
    `<!-- ${REPORT_MARK} -->`,
    `<!-- ${tally(proofs)}. ${checksLine(proofs)} -->`,
    ...(notRejudged.length > 0 ? [`<!-- ${signersWordLine(notRejudged.length)} -->`] : []),
    `<testsuites${all}>`,
    ...body,
    "</testsuites>",
    "",
  ].join("\n");
}

/** How long the probes and controls took. The checks only read their evidence, so the verdict's case has it all. */
function durationOf(proof: Proof): number {
  const roots = evidenceSetsOf(proof).flatMap(
    ({ evidence }) => evidence.spans.find(({ name }) => name === "proof" || name === "control") ?? [],
  );
  // A signed file may hold any number, and the schema takes no exponent.
  return roots.reduce((sum, { startMs, endMs }) => sum + Math.min(Math.max(0, endMs - startMs), DAY_MS), 0);
}

function casesOf(run: Run, proof: Proof): Case[] {
  const again = `Repeat it: ${repeatCommand(run, proof)}`;
  const outcome = (
    { pass: undefined, fail: "failure", inconclusive: "error", "not-run": "skipped" } as const
  )[proof.verdict];
  const checks = proof.checks.map((check) => ({
    name: check.id,
    outcome: outcomeOf(check),
    message: messageOf(check),
    text: `Evidence: ${firstItem(proof, check.evidence)}\nControl: ${check.controlFinding}\n${again}`,
  }));
  return [
    { name: `${proof.id} (verdict)`, outcome, message: proof.reason, text: again, ms: durationOf(proof) },
    ...checks,
  ];
}

function messageOf({ result, offered, finding }: CheckResult): string {
  if (result === "observed") return `An observation, not counted. ${finding}`;
  return offered === false ? `Not offered. ${finding}` : finding;
}

function outcomeOf({ result, required, offered }: CheckResult): Case["outcome"] {
  if (result === "holds") return undefined;
  if (result === "observed" || offered === false) return "skipped";
  if (result === "broken") return "failure";
  return required ? "error" : "skipped";
}

function testcase(classname: string, { name, outcome, message, text, ms = 0 }: Case): string {
  const open = `<testcase${attributes({ classname, name, time: seconds(ms) })}`;
  if (outcome === undefined) return `${open}/>`;
  // Jenkins' schema gives this one no attribute.
  if (outcome === "skipped") return `${open}><skipped>${escaped(message)}</skipped></testcase>`;
  const type = outcome === "failure" ? "broken" : "inconclusive";
  return `${open}><${outcome}${attributes({ type, message })}>${escaped(text)}</${outcome}></testcase>`;
}

function totals(cases: readonly Case[]): Record<string, string | number> {
  const time = seconds(cases.reduce((sum, { ms = 0 }) => sum + ms, 0));
  return { tests: cases.length, failures: count(cases, "failure"), errors: count(cases, "error"), time };
}

function count(cases: readonly Case[], wanted: Case["outcome"]): number {
  return cases.filter(({ outcome }) => outcome === wanted).length;
}

function seconds(ms: number): string {
  return (ms / 1000).toFixed(3);
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(String(value))}"`)
    .join("");
}

function escaped(text: string): string {
  return visible(text).replaceAll(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

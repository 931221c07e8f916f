import {
  type CheckResult,
  checksLine,
  type Proof,
  type Run,
  type RunContents,
  tally,
  titleOf,
  verdictCell,
} from "@laneproof/verify";
import { firstItem } from "./text/evidence-items.ts";
import { repeatCommand, REPORT_MARK, visible, signersWordLine } from "./text/wording.ts";

interface Case {
  readonly name: string;
  readonly outcome?: "failure" | "error" | "skipped";
  readonly message: string;
  readonly text?: string;
}

/**
 * JUnit XML: a suite for each proof, with a case for its verdict and one for each check. JUnit's own totals count
 * those cases, so laneproof's figures are given beside them: a proof's as properties, and the run's in a comment.
 */
export function junit({ run, proofs, notRejudged = [] }: RunContents): string {
  const suites = proofs.map((proof) => ({ proof, cases: casesOf(run, proof) }));
  const body = suites.flatMap(({ proof, cases }) => [
    `  <testsuite${attributes({ name: titleOf(proof), ...counts(cases), timestamp: run.startedAt.slice(0, 19) })}>`,
    "    <properties>",
    `      <property${attributes({ name: "verdict", value: verdictCell(proof, notRejudged) })}/>`,
    `      <property${attributes({ name: "checks", value: checksLine([proof]) })}/>`,
    "    </properties>",
    ...cases.map((one) => `    ${testcase(`${run.target}.${titleOf(proof)}`, one)}`),
    "  </testsuite>",
  ]);
  const all = attributes({ name: "laneproof", ...counts(suites.flatMap(({ cases }) => cases)) });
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
  return [{ name: `${proof.id} (verdict)`, outcome, message: proof.reason, text: again }, ...checks];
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

function testcase(classname: string, { name, outcome, message, text = "" }: Case): string {
  const open = `<testcase${attributes({ classname, name })}`;
  if (outcome === undefined) return `${open}/>`;
  return `${open}><${outcome}${attributes({ message })}>${escaped(text)}</${outcome}></testcase>`;
}

function counts(cases: readonly Case[]): Record<string, number> {
  const of = (wanted: Case["outcome"]): number => cases.filter(({ outcome }) => outcome === wanted).length;
  return { tests: cases.length, failures: of("failure"), errors: of("error"), skipped: of("skipped") };
}

function attributes(values: Record<string, string | number>): string {
  return Object.entries(values)
    .map(([name, value]) => ` ${name}="${escaped(String(value))}"`)
    .join("");
}

function escaped(text: string): string {
  return visible(text).replaceAll(/[&<>"\n]/g, (character) => `&#${character.charCodeAt(0)};`);
}

import {
  checksLine,
  COUNT_COLUMNS,
  countCells,
  type RunContents,
  shownVerdict,
  type Subject,
  subjectLine,
  subjectOf,
  tally,
  titleOf,
  unexercisedChecks,
  verdictCell,
  violations,
} from "@laneproof/verify";
import { firstItem } from "./text/evidence-items.ts";
import {
  brokenDriverLines,
  clipped,
  commitOf,
  headlineOf,
  limitsOfRun,
  repeatCommand,
  REPORT_MARK,
  scopeOf,
  signatureOf,
  visible,
  signersWordLine,
} from "./text/wording.ts";

const MOST_LISTED = 10;
const MOST_NOT_RUN = 500;

/** A CI job's summary, in Markdown. It is kept short, because GitHub drops one of over 1 MiB. */
export function markdown(contents: RunContents): string {
  const { run, proofs, notRejudged = [] } = contents;
  const subject = subjectOf(run, proofs);
  const planned = proofs.filter(({ listedOnly }) => !listedOnly);
  const lines = [
    `<!-- ${REPORT_MARK} -->`,
    `## laneproof: ${headlineOf({ ...contents, problems: [], signedBy: null })} (${tally(proofs)})`,
    "",
    ...(notRejudged.length > 0 ? [`- **${signersWordLine(notRejudged.length)}**`] : []),
    `- ${subjectInMarkdown(subject)}`,
    `- ${checksLine(proofs)}`,
    `- Scope: ${code(run.target)}, ${code(scopeOf(run))}`,
    `- Commit: ${commitOf(run, subject)}`,
    `- Signed by: ${signatureOf(run.signer, null)}`,
    "",
    row(["scenario", "verdict", ...COUNT_COLUMNS]),
    row(["---", "---", ...COUNT_COLUMNS.map(() => "---")]),
    ...planned.map((proof) => {
      const verdict = verdictCell(proof, notRejudged);
      return row([titleOf(proof), verdict === "pass" ? verdict : `**${verdict}**`, ...countCells(proof)]);
    }),
  ];
  for (const proof of planned.filter(({ verdict }) => verdict === "fail" || verdict === "inconclusive")) {
    const broken = violations(proof);
    lines.push("", `### ${proof.id}: ${shownVerdict(proof)}`, "");
    if (broken.length === 0) lines.push(`- ${code(proof.reason)}`);
    for (const { id, finding, evidence } of broken.slice(0, MOST_LISTED)) {
      lines.push(`- ${id}: ${code(finding)} Evidence: ${code(firstItem(proof, evidence))}`);
    }
    if (broken.length > MOST_LISTED) lines.push(`- ${broken.length - MOST_LISTED} more are in report.html.`);
    lines.push(`- Repeat it: ${code(repeatCommand(run, proof))}`);
  }
  lines.push("", "### What was not run", "", ...notRun(proofs));
  lines.push(
    "",
    "### What this does not establish",
    "",
    ...limitsOfRun(subject).map((limit) => `- ${limit}`),
  );
  return `${lines.join("\n")}\n`;
}

function subjectInMarkdown(subject: Subject): string {
  return subject.kind === "laneproof" ? `**${subjectLine(subject)}**` : code(subjectLine(subject));
}

function notRun(proofs: RunContents["proofs"]): string[] {
  const lines = [
    ...proofs
      .filter(({ verdict }) => verdict === "not-run")
      .map(({ id, reason }) => `- ${id}: ${code(reason)}`),
    ...brokenDriverLines(proofs).map((line) => `- ${line}`),
    ...unexercisedChecks(proofs).map(
      ({ scenario, check, why }) => `- ${scenario}, check ${check}: ${code(why)}`,
    ),
  ];
  if (lines.length === 0) return ["Every scenario here was run, and every check exercised."];
  const more = lines.length - MOST_NOT_RUN;
  return more > 0 ? [...lines.slice(0, MOST_NOT_RUN), `- ${more} more are in report.html.`] : lines;
}

function row(cells: readonly string[]): string {
  return `| ${cells.join(" | ")} |`;
}

/** Only in a code span is text safe from becoming markup, a link or a mention. */
function code(text: string): string {
  const line = visible(clipped(text, 400)).replaceAll(/\s+/g, " ").replaceAll("`", "'");
  return `\`${line || " "}\``;
}

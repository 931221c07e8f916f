import { type RunContents, runVerdict, tally, titleOf, violations } from "@laneproof/verify";
import { firstItem } from "./text/evidence-items.ts";
import {
  clipped,
  commitOf,
  HEADLINE,
  LIMITS,
  repeatCommand,
  REPORT_MARK,
  scopeOf,
  signatureOf,
  visible,
} from "./text/wording.ts";

const MOST_LISTED = 10;

/** A CI job's summary, in Markdown. It is kept short, because GitHub drops one of over 1 MiB. */
export function markdown({ run, proofs }: RunContents): string {
  const lines = [
    `<!-- ${REPORT_MARK} -->`,
    `## laneproof: ${HEADLINE[runVerdict(proofs)]} (${tally(proofs)})`,
    "",
    `- Tested: ${code(run.target)}, ${code(scopeOf(run))}`,
    `- Commit: ${commitOf(run)}`,
    `- Signed by: ${signatureOf(run.signer, null)}`,
    "",
    "| scenario | verdict | checks that hold | controls that fired |",
    "| --- | --- | --- | --- |",
    ...proofs.map(({ id, own, verdict, checks }) => {
      const holding = checks.filter(({ result }) => result === "holds").length;
      const fired = checks.filter(({ control }) => control === "fired").length;
      const shown = verdict === "pass" ? verdict : `**${verdict}**`;
      return `| ${titleOf({ id, own })} | ${shown} | ${holding}/${checks.length} | ${fired}/${checks.length} |`;
    }),
  ];
  for (const proof of proofs.filter(({ verdict, listedOnly }) => verdict !== "pass" && !listedOnly)) {
    const broken = violations(proof);
    lines.push("", `### ${proof.id}: ${proof.verdict}`, "");
    if (broken.length === 0) lines.push(`- ${code(proof.reason)}`);
    for (const { id, finding, evidence } of broken.slice(0, MOST_LISTED)) {
      lines.push(`- ${id}: ${code(finding)} Evidence: ${code(firstItem(proof, evidence))}`);
    }
    if (broken.length > MOST_LISTED) lines.push(`- ${broken.length - MOST_LISTED} more are in report.html.`);
    lines.push(`- Repeat it: ${code(repeatCommand(run, proof))}`);
  }
  lines.push("", "### What this does not establish", "", ...LIMITS.map((limit) => `- ${limit}`));
  return `${lines.join("\n")}\n`;
}

/** Only in a code span is text safe from becoming markup, a link or a mention. */
function code(text: string): string {
  const line = visible(clipped(text, 400)).replaceAll(/\s+/g, " ").replaceAll("`", "'");
  return `\`${line || " "}\``;
}

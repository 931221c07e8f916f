import {
  isCounted,
  type Proof,
  type Run,
  type RunContents,
  sha256,
  type Subject,
  subjectLine,
  subjectOf,
  violations,
} from "@laneproof/verify";
import { firstItem } from "./text/evidence-items.ts";
import { clipped, limitsOf, repeatCommand, REPORT_MARK, visible } from "./text/wording.ts";

interface Finding {
  readonly ruleId: string;
  readonly scenario: string;
  /** Identifies it among its scenario's findings, and is the same in every run. */
  readonly key: string;
  readonly level: "error" | "warning" | "note";
  readonly text: string;
}

/** GitHub makes a security alert only of a rule with such a score. From 7.0 it calls it high, and blocks a merge. */
const SECURITY_SEVERITY = "8.0";

/** Unknown is not failed, so this rule has no severity. No scenario's id has a slash. */
const NO_VERDICT = {
  id: "laneproof/no-verdict",
  shortDescription: { text: "A guarantee was not shown to hold" },
  fullDescription: { text: "A scenario was inconclusive, or was not run." },
  help: { text: "Remove the cause that the message names, and prove again." },
  defaultConfiguration: { level: "warning" },
  properties: { "problem.severity": "warning" },
};

/** SARIF 2.1.0, with the fields that GitHub code scanning needs. A rule is a scenario. */
export function sarif({ run, proofs, notRejudged = [] }: RunContents): string {
  const subject = subjectOf(run, proofs);
  const rules = [...proofs.map(ruleOf), NO_VERDICT];
  const findings = proofs.flatMap((proof) => findingsOf(run, proof));
  const log = {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    properties: { format: REPORT_MARK },
    runs: [
      {
        tool: { driver: { name: "laneproof", version: proofs[0]?.environment.versions.laneproof, rules } },
        automationDetails: { id: `laneproof/${categoryOf(run, subject)}/` },
        properties: {
          subject: subjectLine(subject),
          ...(notRejudged.length > 0 && { signersWord: notRejudged }),
        },
        results: findings.map((finding) => result(run, subject, finding)),
      },
    ],
  };
  return `${JSON.stringify(log, null, 2)}\n`;
}

/** An upload replaces the alerts of its category, so each subject needs its own. */
function categoryOf({ target }: Run, { kind, name }: Subject): string {
  return ["laneproof", "tool", "driver"].includes(kind) ? target : `${kind}/${name}`;
}

function findingsOf(run: Run, proof: Proof): Finding[] {
  if (proof.verdict === "pass" || !isCounted(proof)) return [];
  const { id: scenario, verdict } = proof;
  const again = `Repeat it: ${repeatCommand(run, proof)}`;
  if (verdict !== "fail") {
    const level = verdict === "not-run" ? "note" : "warning";
    const text = `${scenario} is ${verdict}. ${proof.reason} ${again}`;
    return [{ ruleId: NO_VERDICT.id, scenario, key: `(${verdict})`, level, text }];
  }
  return violations(proof).map(({ id, finding, evidence }) => {
    const text = `${id}: ${finding} Evidence: ${firstItem(proof, evidence)}. ${again}`;
    return { ruleId: scenario, scenario, key: id, level: "error", text };
  });
}

function ruleOf(proof: Proof): object {
  const { id, guarantee } = proof;
  return {
    id,
    shortDescription: { text: `The guarantee ${id} does not hold` },
    fullDescription: { text: clipped(guarantee, 1000) },
    help: { text: `${guarantee} A pass does not establish: ${limitsOf(proof).join(" ")}` },
    defaultConfiguration: { level: "error" },
    properties: { tags: ["security"], precision: "very-high", "security-severity": SECURITY_SEVERITY },
  };
}

function result(
  { target, locations }: Run,
  { files }: Subject,
  { ruleId, scenario, key, level, text }: Finding,
): object {
  const fingerprint = sha256(JSON.stringify([target, scenario, key])).slice(0, 32);
  const recorded = locations && Object.hasOwn(locations, scenario) ? locations[scenario] : undefined;
  const { file, line } = recorded ?? { file: files[0]?.path ?? "package.json", line: 1 };
  const uri = visible(file).split("/").map(encodeURIComponent).join("/");
  return {
    ruleId,
    level,
    // In a SARIF message, brackets make a link and braces a placeholder.
    message: {
      text: visible(clipped(text, 1000))
        .replaceAll(/[[\]\\]/g, "\\$&")
        .replaceAll(/[{}]/g, "$&$&"),
    },
    locations: [{ physicalLocation: { artifactLocation: { uri }, region: { startLine: line } } }],
    // GitHub reads only this key. Its own hash would change with the lines around the location.
    partialFingerprints: { primaryLocationLineHash: fingerprint },
  };
}

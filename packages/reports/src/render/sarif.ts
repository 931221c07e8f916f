import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  POLICY_SCENARIO,
  type Proof,
  type Run,
  type RunContents,
  sha256,
  shippedFolder,
  violations,
} from "@laneproof/verify";
import { firstItem } from "./text/evidence-items.ts";
import { clipped, limitsOf, repeatCommand, REPORT_MARK, visible } from "./text/wording.ts";

interface Finding {
  readonly rule: string;
  /** Identifies it among its rule's findings, and is the same in every run. */
  readonly key: string;
  readonly level: "error" | "warning" | "note";
  readonly text: string;
  readonly file: string;
  readonly line: number;
}

/** SARIF 2.1.0, with the fields that GitHub code scanning needs. A rule is a scenario. */
export function sarif({ run, proofs }: RunContents): string {
  const rules = proofs.map((proof) =>
    rule(proof.id, proof.guarantee, `A pass does not establish: ${limitsOf(proof).join(" ")}`),
  );
  const findings = proofs.flatMap((proof) => findingsOf(run, proof));
  const log = {
    $schema: "https://json.schemastore.org/sarif-2.1.0.json",
    version: "2.1.0",
    properties: { format: REPORT_MARK },
    runs: [
      {
        tool: { driver: { name: "laneproof", version: proofs[0]?.environment.versions.laneproof, rules } },
        automationDetails: { id: `laneproof/${run.target}/` },
        results: findings.map((finding) => result(run, finding)),
      },
    ],
  };
  return `${JSON.stringify(log, null, 2)}\n`;
}

function findingsOf(run: Run, proof: Proof): Finding[] {
  if (proof.verdict === "pass" || proof.listedOnly) return [];
  const place = placesIn(run, proof.policy ? POLICY_SCENARIO : proof.id);
  const again = `Repeat it: ${repeatCommand(run, proof)}`;
  if (proof.verdict !== "fail") {
    const level = proof.verdict === "not-run" ? "note" : "warning";
    const text = `${proof.id} is ${proof.verdict}. ${proof.reason} ${again}`;
    return [{ rule: proof.id, key: `(${proof.verdict})`, level, text, ...place(proof.id) }];
  }
  return violations(proof).map(({ id, finding, evidence }) => {
    const text = `${finding} Evidence: ${firstItem(proof, evidence)}. ${again}`;
    return { rule: proof.id, key: id, level: "error", text, ...place(id) };
  });
}

/** The line on which the scenario's file names a check. A policy is known only by its path and digest. */
function placesIn({ policy }: Run, id: string): (word: string) => Pick<Finding, "file" | "line"> {
  if (policy && id === POLICY_SCENARIO) return () => ({ file: policy.file, line: 1 });
  const shipped = join(shippedFolder(), `${id}.json`);
  const lines = existsSync(shipped) ? readFileSync(shipped, "utf8").split("\n") : [];
  return (word) => ({
    file: `scenarios/${id}.json`,
    line: Math.max(1, lines.findIndex((line) => line.includes(`"${word}"`)) + 1),
  });
}

function rule(id: string, guarantee: string, help: string): object {
  return {
    id,
    shortDescription: { text: `The guarantee ${id} does not hold` },
    fullDescription: { text: clipped(guarantee, 1000) },
    help: { text: `${guarantee} ${help}` },
    defaultConfiguration: { level: "error" },
    properties: { tags: ["security"], precision: "very-high" },
  };
}

function result({ target }: Run, { rule: ruleId, key, level, text, file, line }: Finding): object {
  const fingerprint = sha256(JSON.stringify([target, ruleId, key])).slice(0, 32);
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

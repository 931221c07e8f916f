import type { Run } from "../format/manifest.ts";
import type { Proof } from "../format/proof.ts";
import type { Subject } from "../format/subject.ts";

export const ONLY_LANEPROOF: Subject = { kind: "laneproof", name: "laneproof", files: [] };

const NOUNS: Record<Exclude<Subject["kind"], "laneproof">, string> = {
  tool: "the tool",
  driver: "the host behind the driver",
  mcp: "the MCP configuration",
  declaration: "the declaration",
  policy: "the policy",
  tests: "the user's own tests in",
  agent: "the agent",
};

/** What a run tested. For one that does not say, its other fields tell. */
export function subjectOf(
  { subject, target, policy }: Pick<Run, "subject" | "target" | "policy">,
  proofs: readonly Pick<Proof, "own">[],
): Subject {
  if (subject) return subject;
  if (target !== "laneproof") return { kind: "tool", name: target, files: [] };
  if (policy)
    return { kind: "policy", name: policy.file, files: [{ path: policy.file, digest: policy.digest }] };
  return proofs.some(({ own }) => own) ? { kind: "tests", name: ".", files: [] } : ONLY_LANEPROOF;
}

/** It ends the sentence "This run tested ...". */
export function subjectPhrase({ kind, name }: Pick<Subject, "kind" | "name">): string {
  if (kind === "laneproof") return "only laneproof itself, and none of this project's code or configuration";
  return `${NOUNS[kind]} ${JSON.stringify(name)}`;
}

export function subjectLine(subject: Subject): string {
  return `This run tested ${subjectPhrase(subject)}.`;
}

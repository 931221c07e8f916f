import { readFileSync } from "node:fs";

export const WORKFLOW_PATH = ".github/workflows/laneproof.yml";

/** The GitHub Actions workflow that shards, merges, signs and gates. It belongs at `WORKFLOW_PATH`. */
export function workflowText(): string {
  return readFileSync(new URL("workflow.yml", import.meta.url), "utf8");
}

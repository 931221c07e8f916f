import { type WorkflowFacts, workflowText } from "@laneproof/reports";
import { type Config, CONFIG_FILE, type Part } from "@laneproof/verify";
import { gitIn, isInCheckout, textOf } from "../project/project-files.ts";
import type { Findings } from "./find-subjects.ts";
import { topOf } from "./repository.ts";

const WRITE_A_DRIVER = 'Write a driver, and give its command to "init --driver".';

/** What the gate will not cover. */
export function subjectNotes(
  config: Config,
  { subjects, stray, passedOver }: Findings,
  hasOwn: boolean,
): string[] {
  const notes = (config.policies?.length ? [] : stray).map(
    (file) => `${file} has expectations, but there is no policy for them.`,
  );
  for (const file of passedOver)
    notes.push(`No local browser server was found in ${file}. "prove --list --mcp" with that file says why.`);
  for (const { command } of (config.drivers ?? []).filter(({ capabilities }) => !capabilities)) {
    notes.push(
      `The gate requires only "sessions" of ${JSON.stringify(command)}. "init --driver" with that command asks it for its capabilities.`,
    );
  }
  const hosts = [config, subjects].flatMap(({ drivers = [], adapters = [] }) => [...drivers, ...adapters]);
  if (hosts.length > 0) return notes;
  const uncovered = hasOwn
    ? "With no driver, the gate does not cover an agent host's own code."
    : "Nothing of this project's own was found to prove, and examples test none of its code.";
  return [...notes, `${uncovered} ${WRITE_A_DRIVER}`];
}

export function exampleNotes(parts: readonly Part[], examples: ReadonlySet<string>): string[] {
  return parts
    .filter(({ name }) => examples.has(name))
    .map(({ name }) => `${name} is only an example. You can take it out of ${CONFIG_FILE}.`);
}

/** What would stop the gate, here or in CI. */
export async function setUpNotes(root: string, workflow: string, facts: WorkflowFacts): Promise<string[]> {
  const { source } = facts;
  const top = topOf(root);
  const notes: string[] = [];
  if (!(await isInCheckout(root))) notes.push('The gate decides on a commit, so run "git init" here.');
  if ((await textOf(top, workflow)).replaceAll("\r", "") !== workflowText(facts)) {
    notes.push(
      `${workflow} is not what init would write for this project. To get that, move it away and run init again.`,
    );
  } else if (!source) {
    notes.push(
      "CI cannot tell where to install laneproof from. Commit its tarball and install that, or set the variable LANEPROOF_PACKAGE.",
    );
  }
  if (source && "tarball" in source && (await gitIn(top, "check-ignore", "--", source.tarball)) !== undefined)
    notes.push(`Git ignores ${source.tarball}, which CI installs. Commit it with "git add --force".`);
  return notes;
}

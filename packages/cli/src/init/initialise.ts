import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { WORKFLOW_PATH, type WorkflowFacts, workflowText } from "@laneproof/reports";
import { type Config, CONFIG_FILE, CONFIG_FORMAT, DEFAULT_OUT, readConfig } from "@laneproof/verify";
import { exampleFiles, unchangedExamples } from "../project/examples.ts";
import { isInCheckout, projectFiles, textOf } from "../project/project-files.ts";
import { askDriver } from "./find-drivers.ts";
import { type Findings, findSubjects, SUBJECT_FIELDS, type Subjects } from "./find-subjects.ts";
import { lacking, startSameFile } from "./lacking.ts";
import { ensureKey, type FileState, ignoreFolders, writeIfAbsent } from "./new-files.ts";
import { topOf, workflowFacts } from "./repository.ts";

const SCHEMA = "node_modules/laneproof/schemas/config.v1.schema.json";

export interface Initialised {
  /** The project's own subjects, without the examples. */
  readonly found: Subjects;
  readonly files: readonly FileState[];
  /** What a configuration that was there already does not cover. */
  readonly lacks: readonly string[];
  readonly notes: readonly string[];
}

/** `root` is the working folder. Only the commands in `drivers` are run. */
export async function initialise(root: string, drivers: readonly string[]): Promise<Initialised> {
  const earlier = existsSync(join(root, CONFIG_FILE)) ? await readConfig(root) : undefined;
  const { subjects: found, stray } = await ownSubjects(root, drivers);
  const hasOwn = SUBJECT_FIELDS.some((field) => found[field].length > 0);
  const files: FileState[] = [];
  if (!hasOwn && (!earlier || earlier.policies?.some(({ file }) => file === "proofs/policy.json")))
    for (const [name, text] of await exampleFiles()) files.push(await writeIfAbsent(join(root, name), text));

  let config = earlier;
  if (!config) {
    const made = await ensureKey(root);
    files.push(...made.files);
    config = configOf(
      root,
      hasOwn ? found : (await findSubjects(root, await projectFiles(root))).subjects,
      made.key,
    );
  }
  files.push(await writeIfAbsent(join(root, CONFIG_FILE), `${JSON.stringify(config, null, 2)}\n`));

  const facts = {
    ...(await workflowFacts(root, config)),
    key: config.gate?.keys?.[0]?.replace(/\.pub$/, ""),
  };
  const workflow = workflowPath(facts);
  files.push(await writeIfAbsent(join(topOf(root), workflow), workflowText(facts)));
  files.push(...(await ignoreFolders(root, madeByProving(config, facts))));

  const notes = [
    ...stray.map((file) => `${file} has expectations, but there is no policy for them.`),
    ...subjectNotes(config, hasOwn),
    ...(await setUpNotes(root, workflow, facts)),
  ];
  return { found, files, lacks: earlier ? lacking(earlier, found) : [], notes };
}

async function ownSubjects(root: string, commands: readonly string[]): Promise<Findings> {
  const files = await projectFiles(root);
  const examples = await unchangedExamples(root, files);
  const own = files.filter((file) => !examples.has(file));
  const findings = await findSubjects(root, own);
  if (commands.length === 0) return findings;
  const drivers: Subjects["drivers"] = [];
  for (const command of new Set(commands)) drivers.push(await askDriver(command));
  const guessed = findings.subjects.drivers.filter(
    ({ command }) => !commands.some((written) => startSameFile(written, command)),
  );
  return { ...findings, subjects: { ...findings.subjects, drivers: [...drivers, ...guessed] } };
}

function configOf(root: string, subjects: Subjects, key: string): Config {
  return {
    ...(existsSync(join(root, SCHEMA)) && { $schema: `./${SCHEMA}` }),
    format: CONFIG_FORMAT,
    ...Object.fromEntries(Object.entries(subjects).filter(([, list]) => list.length > 0)),
    gate: { keys: [key] },
  };
}

/** Each project in a repository has a workflow of its own. */
function workflowPath({ folder = "." }: WorkflowFacts): string {
  if (folder === ".") return WORKFLOW_PATH;
  return WORKFLOW_PATH.replace(/\.yml$/, `-${folder.replaceAll(/[^\w.]+/g, "-")}.yml`);
}

function madeByProving({ out, tests = [] }: Config, { python, packages }: WorkflowFacts): string[] {
  const folder = posix.normalize(out ?? posix.dirname(DEFAULT_OUT)).replace(/\/$/, "");
  return [
    ...(/^[\w-][\w./-]*$/.test(folder) ? [folder] : []),
    ...(packages === "none" ? [] : ["node_modules"]),
    ...(tests.length > 0 ? ["test-results"] : []),
    ...(python ? ["__pycache__"] : []),
  ];
}

function subjectNotes({ drivers = [], adapters = [] }: Config, hasOwn: boolean): string[] {
  const unknown = drivers
    .filter(({ capabilities }) => !capabilities)
    .map(
      ({ command }) =>
        `The gate requires only "sessions" of ${JSON.stringify(command)}. "init --driver" with that command asks it for its capabilities.`,
    );
  if (drivers.length + adapters.length > 0) return unknown;
  const fix = 'Write a driver, and give its command to "init --driver".';
  return hasOwn
    ? [`With no driver, the gate does not cover an agent host's own code. ${fix}`]
    : [
        `Nothing of this project's own was found to prove. The examples in proofs/ test none of its code. ${fix}`,
      ];
}

async function setUpNotes(root: string, workflow: string, { source }: WorkflowFacts): Promise<string[]> {
  const notes: string[] = [];
  if (!(await isInCheckout(root))) notes.push('The gate decides on a commit, so run "git init" here.');
  if ((await textOf(topOf(root), workflow)).includes("--key laneproof.key.pub --commit"))
    notes.push(`${workflow} does not use ${CONFIG_FILE}. Delete it, and run init again.`);
  else if (!source)
    notes.push(
      "CI cannot tell where to install laneproof from. Commit its tarball and install that, or set the variable LANEPROOF_PACKAGE.",
    );
  return notes;
}

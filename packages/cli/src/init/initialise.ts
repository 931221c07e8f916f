import { existsSync } from "node:fs";
import { join, posix } from "node:path";
import { WORKFLOW_PATH, type WorkflowFacts, workflowText } from "@laneproof/reports";
import { type Config, CONFIG_FILE, CONFIG_FORMAT, DEFAULT_OUT, partsOf, readConfig } from "@laneproof/verify";
import { exampleFiles, unchangedExamples } from "../project/examples.ts";
import { projectFiles } from "../project/project-files.ts";
import { askDriver, startSameFile } from "./find-drivers.ts";
import { findSubjects, SUBJECT_FIELDS, type Subjects } from "./find-subjects.ts";
import { lacking } from "./lacking.ts";
import { ensureKey, type FileState, ignoreFolders, writeIfAbsent } from "./new-files.ts";
import { exampleNotes, setUpNotes, subjectNotes } from "./notes.ts";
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

/** Only the commands in `drivers` are run, in the working folder. */
export async function initialise(root: string, drivers: readonly string[]): Promise<Initialised> {
  const earlier = existsSync(join(root, CONFIG_FILE)) ? await readConfig(root) : undefined;
  const listed = await projectFiles(root);
  const examples = await unchangedExamples(root, listed);
  const own = listed.filter((file) => !examples.has(file));
  const findings = await findSubjects(root, own);
  const found = await withDrivers(findings.subjects, drivers);
  const hasOwn = SUBJECT_FIELDS.some((field) => found[field].length > 0);

  const files: FileState[] = [];
  const hadExamples = earlier && partsOf(earlier, root).some(({ name }) => examples.has(name));
  if (!hasOwn && (!earlier || hadExamples))
    for (const [name, text] of await exampleFiles()) files.push(await writeIfAbsent(join(root, name), text));
  const config = earlier ?? (await newConfig(root, hasOwn ? found : undefined, files));
  files.push(await writeIfAbsent(join(root, CONFIG_FILE), `${JSON.stringify(config, null, 2)}\n`));

  const key = config.gate?.keys?.[0]?.replace(/\.pub$/, "");
  const facts = { ...(await workflowFacts(root, config)), key };
  const workflow = workflowPath(facts);
  files.push(await writeIfAbsent(join(topOf(root), workflow), workflowText(facts)));
  files.push(...(await ignoreFolders(root, madeByProving(root, config, facts))));

  const notes = [
    ...subjectNotes(config, { ...findings, subjects: found }, hasOwn),
    ...(hasOwn ? exampleNotes(partsOf(config, root), examples) : []),
    ...(await setUpNotes(root, workflow, facts)),
  ];
  return { found, files, lacks: earlier ? lacking(earlier, found) : [], notes };
}

async function withDrivers(subjects: Subjects, commands: readonly string[]): Promise<Subjects> {
  const drivers: Subjects["drivers"] = [];
  for (const command of new Set(commands)) drivers.push(await askDriver(command));
  const guessed = subjects.drivers.filter(
    ({ command }) => !commands.some((written) => startSameFile(written, command)),
  );
  return { ...subjects, drivers: [...drivers, ...guessed] };
}

/** Without subjects of the project's own, it names the examples. The key's files are added to `files`. */
async function newConfig(root: string, own: Subjects | undefined, files: FileState[]): Promise<Config> {
  const subjects = own ?? (await findSubjects(root, await projectFiles(root))).subjects;
  const { key, files: keyFiles } = await ensureKey(root);
  files.push(...keyFiles);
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

function madeByProving(
  root: string,
  { out, tests = [] }: Config,
  { python, packages }: WorkflowFacts,
): string[] {
  const folder = posix.normalize(out ?? posix.dirname(DEFAULT_OUT)).replace(/\/$/, "");
  return [
    ...(/^[\w-][\w./-]*$/.test(folder) ? [folder] : []),
    ...(packages === "none" && !existsSync(join(root, "node_modules")) ? [] : ["node_modules"]),
    ...(tests.length > 0 ? ["test-results"] : []),
    ...(python ? ["__pycache__"] : []),
  ];
}

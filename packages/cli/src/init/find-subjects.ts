import { join, posix } from "node:path";
import { POLICY_FORMAT } from "@laneproof/core";
import { type Config, CONFIG_FILE, OWN_FORMAT } from "@laneproof/verify";
import { kindOfConfiguration } from "../configurations/configuration.ts";
import { textOf } from "../project/project-files.ts";
import { adapterIn, driverIn, isScript } from "./find-drivers.ts";
import { readManifest, versionWanted } from "./repository.ts";

const MCP_NAME = /(^|[./_-])(mcp([_-](config|settings|servers))?|claude_desktop_config)\.jsonc?$/i;

export const SUBJECT_FIELDS = ["drivers", "adapters", "mcp", "declarations", "policies", "tests"] as const;
export type Subjects = Required<Pick<Config, (typeof SUBJECT_FIELDS)[number]>>;

export interface Findings {
  readonly subjects: Subjects;
  /** Files of expectations for which there is no policy. */
  readonly stray: readonly string[];
  /** Files with the name of an MCP configuration, in which no browser server was found. */
  readonly passedOver: readonly string[];
}

/** Reads the files, and runs none. */
export async function findSubjects(root: string, all: readonly string[]): Promise<Findings> {
  const subjects: Subjects = {
    drivers: [],
    adapters: [],
    mcp: [],
    declarations: [],
    policies: [],
    tests: [],
  };
  const expectations: string[] = [];
  const passedOver: string[] = [];
  const proofs: { file: string; id: string }[] = [];
  const hasTsx = versionWanted(await readManifest(root), "tsx") !== undefined;

  for (const file of withoutOtherProjects(all)) {
    if (/\.jsonc?$/i.test(file)) {
      const kind = await kindOfJson(root, file);
      if (kind === "policy") subjects.policies.push({ file, expectations: [] });
      if (kind === "expectations") expectations.push(file);
      if (kind === "mcp") subjects.mcp.push(file);
      if (kind === "declaration") subjects.declarations.push(file);
      if (kind === undefined && MCP_NAME.test(file)) passedOver.push(file);
    } else if (isScript(file) || /\.[cm]?[jt]sx?$/.test(file)) {
      const text = await textOf(root, file);
      proofs.push(...proofIds(text).map((id) => ({ file, id })));
      if (!isScript(file)) continue;
      const [driver, adapter] = [driverIn(file, text, hasTsx), adapterIn(file, text)];
      if (/config/i.test(file) && /["'`]laneproof\/reporter["'`]/.test(text))
        subjects.tests.push({ config: file, proofs: [] });
      else if (driver && !subjects.drivers.some(({ command }) => command === driver.command))
        subjects.drivers.push(driver);
      else if (adapter) subjects.adapters.push(adapter);
    }
  }

  for (const file of expectations)
    for (const policy of nearest(file, subjects.policies, (one) => one.file)) policy.expectations?.push(file);
  for (const { file, id } of proofs) {
    // Of two configurations that are as near, only Playwright knows which runs the test.
    const [tests, another] = nearest(file, subjects.tests, (one) => one.config);
    if (!another && !tests?.proofs?.includes(id)) tests?.proofs?.push(id);
  }
  return { subjects, passedOver, stray: subjects.policies.length === 0 ? expectations : [] };
}

function withoutOtherProjects(files: readonly string[]): string[] {
  const others = files.filter((file) => file.endsWith(`/${CONFIG_FILE}`)).map((file) => posix.dirname(file));
  return files.filter((file) => !others.some((folder) => file.startsWith(`${folder}/`)));
}

/** A policy is known by its format alone, so that one with a mistake in it is proved, and fails, and is not passed over. */
async function kindOfJson(root: string, file: string): Promise<string | undefined> {
  const text = await textOf(root, file);
  const format = /"format"\s*:\s*"(laneproof\/[^"]*)"/.exec(text)?.[1];
  if (format === POLICY_FORMAT) return "policy";
  if (format === OWN_FORMAT) return text.includes('"expectations"') ? "expectations" : undefined;
  return text === "" || format !== undefined ? undefined : kindOfConfiguration(join(root, file));
}

/** The ids that are written out as the first thing in a claim, or after its guarantee. */
function proofIds(text: string): string[] {
  const claims = text
    .replaceAll(/^\s*(\/\/|\/?\*).*/gm, "")
    .matchAll(/\bproves\(\s*\{[^{}[\]]{0,2500}?\bid["']?\s*:\s*["'`]([a-z0-9][a-z0-9-]{0,79})["'`]/g);
  return [...claims].map(([, id = ""]) => id);
}

/** Those that share the most folders with `file`, and of these the ones that lie least deep. */
function nearest<One>(file: string, candidates: readonly One[], pathOf: (one: One) => string): One[] {
  const distance = (one: One): number => {
    const steps = posix.relative(posix.dirname(`/${file}`), posix.dirname(`/${pathOf(one)}`)).split("/");
    return steps.filter(Boolean).reduce((sum, step) => sum + (step === ".." ? 1000 : 1), 0);
  };
  const least = Math.min(...candidates.map(distance));
  return candidates.filter((one) => distance(one) === least);
}

import { realpath, stat } from "node:fs/promises";
import { isAbsolute, join, relative, sep } from "node:path";
import { digestOfFile } from "../files/subject-files.ts";
import { bySubject, type TestedRun } from "../folder/tested-runs.ts";
import { filesOfCommit } from "./checkout.ts";
import { about, type GateRefusal } from "./refusal.ts";
import type { GateRules } from "./rules.ts";

const MOST_NAMED = 10;

export interface FileComparison {
  readonly refusals: readonly GateRefusal[];
  /** The subject's files that the checkout lacks, and may lack. */
  readonly notCompared: readonly string[];
}

/** Compares the files that a run tested with those in `folder`. No waiver lifts this. */
export async function compareFiles(
  tested: TestedRun,
  { absentFiles, commit }: Pick<GateRules, "absentFiles" | "commit">,
  folder: string,
): Promise<FileComparison> {
  const root = await realpath(folder);
  const changed: string[] = [];
  const absent: string[] = [];
  for (const { path, digest } of tested.subject.files) {
    const file = await fileInside(root, path);
    if (file === undefined) absent.push(path);
    else if (!(await hasDigest(file, digest))) changed.push(path);
  }
  const lost = {
    none: () => absent,
    any: () => [],
    untracked: () => tracked(absent, tested, root, commit === "any"),
  };
  const gone: string[] = await lost[absentFiles]();
  const refusal = (paths: string[], what: string, fix: string): GateRefusal[] =>
    paths.length > 0 ? [{ rule: "files", ...about(tested), cause: `${what}: ${someOf(paths)}.`, fix }] : [];
  return {
    refusals: [
      ...refusal(
        changed,
        "The checkout has other contents than the run tested in",
        "Prove again, with the files being released.",
      ),
      ...refusal(
        gone,
        "The run tested files that the checkout lacks",
        'Restore or build them, or prove again. "absentFiles" in the rules says which may be absent.',
      ),
    ],
    notCompared: absent.filter((path) => !gone.includes(path)),
  };
}

/** Runs of one subject add up only if they tested the same bytes. */
export function disagreeingRuns(runs: readonly TestedRun[]): GateRefusal[] {
  return bySubject(runs).flatMap((group): GateRefusal[] => {
    const files = group.flatMap(({ subject }) => subject.files);
    const digests = new Map(files.map(({ path, digest }) => [path, digest]));
    const paths = new Set(
      files.filter(({ path, digest }) => digests.get(path) !== digest).map(({ path }) => path),
    );
    if (paths.size === 0) return [];
    const cause = `The runs of this subject tested different contents of ${someOf([...paths])}.`;
    return [
      { rule: "files", ...about(group[0]), cause, fix: "Give only the runs of what is being released." },
    ];
  });
}

/** A path in a run is somebody else's text. One that leads out of `root`, also by a link, counts as absent. */
async function fileInside(root: string, path: string): Promise<string | undefined> {
  const leaves = (from: string): boolean => isAbsolute(from) || from.split(sep)[0] === "..";
  if (isAbsolute(path) || leaves(relative(root, join(root, path)))) return undefined;
  const file = await realpath(join(root, path)).catch(() => undefined);
  return file === undefined || leaves(relative(root, file)) ? undefined : file;
}

async function hasDigest(file: string, digest: string): Promise<boolean> {
  try {
    return (await stat(file)).isFile() && (await digestOfFile(file)) === digest;
  } catch {
    return false;
  }
}

/** Those that git has, or had in the run's commit. If it lacks that commit, and no rule vouches for it, any may be. */
async function tracked(
  paths: string[],
  { run }: TestedRun,
  root: string,
  anyCommit: boolean,
): Promise<string[]> {
  const now = paths.length > 0 ? await filesOfCommit(root, "HEAD") : undefined;
  if (!now) return [];
  const then = run.commit === null ? [] : await filesOfCommit(root, run.commit);
  const known = new Set([...now, ...(then ?? (anyCommit ? paths : []))]);
  return paths.filter((path) => known.has(path));
}

export function someOf(paths: readonly string[]): string {
  const more = paths.length > MOST_NAMED ? ` and ${paths.length - MOST_NAMED} more` : "";
  return `${paths.slice(0, MOST_NAMED).join(", ")}${more}`;
}

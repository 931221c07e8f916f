import { resolve } from "node:path";
import type { Subject } from "../format/subject.ts";
import { subjectOf } from "../verdict/subject.ts";
import type { Integrity, RunContents } from "./contents.ts";
import { inspectFolder, type Trust } from "./inspect.ts";
import { runFolders } from "./run-folders.ts";

/** An intact run, with what it tested. */
export interface TestedRun extends Pick<RunContents, "run" | "proofs" | "notRejudged"> {
  readonly folder: string;
  readonly subject: Subject;
  readonly signedBy: string | null;
}

/** A folder that is no intact run. If it has no problems, it holds lane records. */
export interface UnusableFolder extends Integrity {
  readonly folder: string;
}

export interface OpenedRuns {
  readonly runs: readonly TestedRun[];
  readonly unusable: readonly UnusableFolder[];
}

/** Verifies each of these runs, or folders of runs. A run that is named twice counts once. */
export async function openRuns(given: readonly string[], trust: Trust): Promise<OpenedRuns> {
  const runs: TestedRun[] = [];
  const unusable: UnusableFolder[] = [];
  const folders = new Map((await runFolders(given)).map((folder) => [resolve(folder), folder]));
  for (const folder of folders.values()) {
    const found = await inspectFolder(folder, trust);
    const { problems, signedBy } = found;
    if (found.kind === "run" && problems.length === 0) {
      const { run, proofs, notRejudged } = found;
      runs.push({ folder, run, proofs, notRejudged, subject: subjectOf(run, proofs), signedBy });
    } else unusable.push({ folder, problems, signedBy });
  }
  return { runs, unusable };
}

/** The runs of each subject. */
export function bySubject(runs: readonly TestedRun[]): [TestedRun, ...TestedRun[]][] {
  const groups = new Map<string, [TestedRun, ...TestedRun[]]>();
  for (const run of runs) {
    const key = `${run.subject.kind} ${run.subject.name}`;
    groups.set(key, [...(groups.get(key) ?? []), run] as [TestedRun, ...TestedRun[]]);
  }
  return [...groups.values()];
}

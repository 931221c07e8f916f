import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { listFolder, refuse } from "../files/read.ts";
import { MANIFEST_FILE } from "../format/manifest.ts";
import { PROOF_SUFFIX } from "../format/proof.ts";

const MOST_RUNS = 64;

/** Each folder itself, or, if it is no run, the runs directly inside it. Links inside it are not followed. */
export async function runFolders(folders: readonly string[]): Promise<string[]> {
  const found: string[] = [];
  for (const folder of folders) {
    const inside = (await holdsRun(folder)) ? [] : await runsInside(folder);
    found.push(...(inside.length > 0 ? inside : [folder]));
  }
  if (found.length > MOST_RUNS) refuse(`There are more than ${MOST_RUNS} runs. Give fewer at a time.`);
  return found;
}

async function runsInside(folder: string): Promise<string[]> {
  const runs: string[] = [];
  for (const name of await listFolder(folder)) {
    const path = join(folder, name);
    if ((await lstat(path)).isDirectory() && (await holdsRun(path))) runs.push(path);
  }
  return runs;
}

/** A run that has lost its manifest counts, so that it is refused and not passed over. */
async function holdsRun(folder: string): Promise<boolean> {
  return [...(await listFolder(folder))].some(
    (name) => name === MANIFEST_FILE || name.endsWith(PROOF_SUFFIX),
  );
}

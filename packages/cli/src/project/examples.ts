import { readdir, readFile } from "node:fs/promises";
import { posix } from "node:path";
import { CONFIG_FILE, type Part, type Project } from "@laneproof/verify";
import { projectFiles, textOf } from "./project-files.ts";

const STARTER = new URL("../starter/", import.meta.url);
const CODE = /\.([cm]?[jt]sx?|py|go|rb|rs|java|kt|cs|php|swift|c|cc|cpp)$/;

/** The examples that `init` gives a project with nothing to prove, by their paths in it. */
export async function exampleFiles(): Promise<Map<string, string>> {
  const files = new Map<string, string>();
  for (const name of (await readdir(STARTER)).toSorted())
    files.set(`proofs/${name}`, await readFile(new URL(name, STARTER), "utf8"));
  return files;
}

/** Those of `files` that are examples still. A formatter's changes do not make one the project's own. */
export async function unchangedExamples(root: string, files: readonly string[]): Promise<Set<string>> {
  const gist = (text: string): string => text.replaceAll(/[\s"',;()]/g, "");
  const unchanged = new Set<string>();
  for (const [path, text] of await exampleFiles()) {
    for (const file of files.filter((one) => posix.basename(one) === posix.basename(path)))
      if (gist(await textOf(root, file)) === gist(text)) unchanged.add(file);
  }
  // The example's Playwright configuration is the project's own once it has a proof of theirs to run.
  for (const config of [...unchanged].filter((file) => file.endsWith("playwright.config.mjs"))) {
    const folder = config.slice(0, -"playwright.config.mjs".length);
    if (files.some((file) => file.startsWith(folder) && file.endsWith(".proof.mjs") && !unchanged.has(file)))
      unchanged.delete(config);
  }
  return unchanged;
}

interface AboutExamples {
  readonly notice?: string;
  readonly refusal?: { readonly cause: string; readonly fix: string };
}

/** Examples pass whatever a project's code does. So where there is code, they alone must not clear a release. */
export async function aboutExamples({ root, parts }: Project): Promise<AboutExamples> {
  const files = await projectFiles(root);
  const unchanged = await unchangedExamples(root, files);
  const isExample = (part: Part): boolean => "file" in part && unchanged.has(part.name);
  const names = parts.filter(isExample).map(({ name }) => name);
  if (names.length === 0) return {};
  const notice = `These are examples from "laneproof init", and test none of this project's code: ${names.join(", ")}.`;
  const code = files.find((file) => CODE.test(file) && !unchanged.has(file));
  if (code === undefined || parts.some((part) => part.kind !== "laneproof" && !isExample(part)))
    return { notice };
  const cause = `${CONFIG_FILE} covers only examples, and none of this project's code, such as ${code}.`;
  const fix =
    'Write a driver, or make an example your own. "laneproof init" says what to add to the configuration.';
  return { notice, refusal: { cause, fix } };
}

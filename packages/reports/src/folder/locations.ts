import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { git, type Proof, type Run, type Subject } from "@laneproof/verify";
import { WORKFLOW_PATH } from "../workflow/workflow.ts";

type Locations = NonNullable<Run["locations"]>;

/** Where a finding goes that no file of the subject can take: a file that brings laneproof into the project. */
const USUAL_FILES = ["laneproof.config.json", WORKFLOW_PATH, "package.json", "README.md"];

/** For each proof, the line in the user's repository at which code scanning shows its findings. */
export async function locationsOf(proofs: readonly Proof[], { name, files }: Subject): Promise<Locations> {
  const paths = files.map(({ path }) => path);
  const ownFiles = await inRepository([...paths.filter((path) => name.includes(path)), ...paths]);
  const [first] = ownFiles.length > 0 ? ownFiles : await inRepository(USUAL_FILES);
  const file = first?.fromRoot ?? (await git("ls-files", "-z", "--full-name", ":/"))?.split("\0")[0];
  const locations: Locations = file
    ? Object.fromEntries(proofs.map(({ id }) => [id, { file, line: 1 }]))
    : {};

  const own = proofs.filter((proof) => proof.own);
  for (const { path, fromRoot } of own.length > 0 ? ownFiles.toReversed() : []) {
    const lines = (await readFile(path, "utf8")).split("\n");
    for (const { id } of own) {
      const quoted = new RegExp(`["'\`]${id}["'\`]`);
      const at = lines.findIndex((line) => quoted.test(line));
      if (at >= 0) locations[id] = { file: fromRoot, line: at + 1 };
    }
  }
  return locations;
}

/** Those of the paths that git tracks. Outside a checkout, those that exist. */
async function inRepository(paths: readonly string[]): Promise<{ path: string; fromRoot: string }[]> {
  const present = [...new Set(paths)].filter((path) => existsSync(path));
  if (present.length === 0) return [];
  const [prefix = "", listed] = await Promise.all([git("rev-parse", "--show-prefix"), git("ls-files", "-z")]);
  const tracked = new Set(listed?.split("\0") ?? present);
  return present
    .filter((path) => tracked.has(path))
    .map((path) => ({ path, fromRoot: prefix.trimEnd() + path }));
}

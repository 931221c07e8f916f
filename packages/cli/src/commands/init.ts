import { mkdir, readdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { WORKFLOW_PATH, workflowText } from "@laneproof/reports";
import { fileProblem } from "@laneproof/verify";
import type { Command } from "commander";
import { path } from "../input/flags.ts";
import { say, sayJson, sayTable } from "../terminal/print.ts";

const STARTER = new URL("../starter/", import.meta.url);
const NEXT_STEPS = [
  ["  npx playwright test -c proofs", "runs your own proof"],
  ["  npx laneproof verify artifacts/own", "checks what that wrote"],
  ["  npx laneproof prove --policy proofs/policy.json proofs/expectations.json", "proves the policy"],
];

export function define(command: Command): void {
  command
    .argument("[dir]", "the project's folder", path, ".")
    .option("--json", "print the result as JSON")
    .action(async (folder: string, { json }: { json?: boolean }) => {
      const files = [];
      for (const [name, text] of await starterFiles()) {
        const file = join(folder, name);
        files.push({ file, state: await writeIfAbsent(file, text) });
      }
      if (json) return sayJson({ files });
      sayTable(files.map(({ file, state }) => [state === "kept" ? "kept yours" : "wrote", file]));
      say();
      say("With laneproof installed in that project, and artifacts/ in its .gitignore:");
      sayTable(NEXT_STEPS);
      say("The workflow's first lines say what it needs.");
    });
}

async function starterFiles(): Promise<[name: string, text: string][]> {
  const files: [string, string][] = [[WORKFLOW_PATH, workflowText()]];
  for (const name of (await readdir(STARTER)).toSorted())
    files.push([join("proofs", name), await readFile(new URL(name, STARTER), "utf8")]);
  return files;
}

async function writeIfAbsent(file: string, text: string): Promise<"written" | "kept"> {
  try {
    await mkdir(dirname(file), { recursive: true });
    return await writeFile(file, text, { flag: "wx" }).then(
      () => "written",
      (error: NodeJS.ErrnoException) => (error.code === "EEXIST" ? "kept" : Promise.reject(error)),
    );
  } catch (cause) {
    const message = `Cannot write ${file}: ${fileProblem(cause)}. Mend that and run init again: it replaces nothing.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}

import { writeReport } from "@laneproof/reports";
import { readPublicKey } from "@laneproof/verify";
import type { Command } from "commander";
import { path, paths } from "../input/flags.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { say, sayJson } from "../terminal/print.ts";

export function define(command: Command): void {
  command
    .argument(
      "<dir...>",
      "a run or signed lane records; or one run for each target, or a folder of those",
      paths,
    )
    .option("--key <file.pub>", "require this public key's signature, and say so in a new page", paths)
    .option("--out <file>", "write a new HTML page to this file, and leave the folder alone", path)
    .option("--json", "print the result as JSON")
    .action(
      async (
        folders: string[],
        { key = [], out, json }: { key?: string[]; out?: string; json?: boolean },
      ) => {
        const result = await writeReport(folders, { keys: await Promise.all(key.map(readPublicKey)), out });
        const intact = result.folders.every(({ problems }) => problems.length === 0);
        // Reporting a failed run is a success. Verdicts are for verify and gate to exit with.
        process.exitCode = intact ? EXIT.holds : EXIT.fails;
        if (json) return sayJson(result);
        for (const { folder, verdict, problems } of result.folders) {
          say(`${folder}: ${problems.length > 0 ? "NOT INTACT. Do not rely on it." : verdict}`);
          for (const { file, cause } of problems) say(`  ${file}: ${cause}`);
        }
        if (result.written.length > 0) say(`Wrote ${result.written.join(", ")}.`);
        else if (intact) say("Its reports are those that were signed. For a new page, add --out FILE.");
        else say("No report was written.");
      },
    );
}

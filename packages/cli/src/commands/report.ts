import { readPublicKey, writeReport } from "@laneproof/reports";
import type { Command } from "commander";
import { EXIT } from "../exit-code.ts";
import { path, paths } from "../flags.ts";
import { say, sayJson } from "../terminal.ts";

export function define(command: Command): void {
  command
    .argument(
      "<dir...>",
      "a run or signed lane records; or one run for each target, or a folder of those",
      paths,
    )
    .option("--key <file.pub>", "require this public key's signature, and say so in the report", paths)
    .option("--out <file>", "write only the HTML page, to this file", path)
    .option("--json", "print the result as JSON")
    .action(
      async (
        folders: string[],
        { key = [], out, json }: { key?: string[]; out?: string; json?: boolean },
      ) => {
        const result = await writeReport(folders, { keys: await Promise.all(key.map(readPublicKey)), out });
        // Reporting a failed run is a success. Verdicts are for verify and gate to exit with.
        process.exitCode = result.folders.some(({ problems }) => problems.length > 0)
          ? EXIT.fails
          : EXIT.holds;
        if (json) return sayJson(result);
        for (const { folder, verdict, problems } of result.folders) {
          say(`${folder}: ${problems.length > 0 ? "NOT INTACT. Do not rely on it." : verdict}`);
          for (const { file, cause } of problems) say(`  ${file}: ${cause}`);
        }
        say(result.written.length > 0 ? `Wrote ${result.written.join(", ")}.` : "No report was written.");
      },
    );
}

import { type GateFlags, gateRun, readCheckout, readGateRules } from "@laneproof/verify";
import { type Command, InvalidArgumentError } from "commander";
import { path, paths } from "../input/flags.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { sayDecision } from "../terminal/gate-decision.ts";
import { sayJson } from "../terminal/print.ts";

export function define(command: Command): void {
  command
    .argument("<dir...>", "the runs to decide on, or a folder of runs", paths)
    .option("--key <file.pub>", "a trusted public key; may be given more than once", paths)
    .option(
      "--rules <file>",
      "what must have been proved; without it, the defaults of each run's subject",
      path,
    )
    .option("--commit <sha>", "the commit being released; without it, the checkout's HEAD", commit)
    .option("--policy <file>", "the policy being released, which the run must have proved", path)
    .option("--baseline <dir>", "an earlier run, or folder of runs, whose failures are known", path)
    .option("--json", "print the result as JSON")
    .action(async (folders: string[], options: GateFlags & { json?: boolean }) => {
      const rules = await readGateRules(options);
      const result = await gateRun(folders, rules, {
        checkout: await readCheckout(folders[0] ?? ".", "no"),
        now: Date.now(),
      });
      process.exitCode = result.decision === "accepted" ? EXIT.holds : EXIT.fails;
      if (options.json) sayJson(result);
      else sayDecision(folders, result);
    });
}

function commit(text: string): string {
  if (/^[0-9a-f]{7,64}$/i.test(text)) return text;
  throw new InvalidArgumentError('Give at least 7 digits of a commit, as "git rev-parse HEAD" prints them.');
}

import { createInterface } from "node:readline";
import { LaneproofError, screenUrl } from "@laneproof/core";
import type { Command } from "commander";
import { EXIT } from "../terminal/exit-code.ts";
import { say, sayJson } from "../terminal/print.ts";

export function defineScreen(policy: Command): void {
  policy
    .command("screen")
    .description(
      'say of each URL on standard input whether a collection may keep it: "ok" or "reject REASON"',
    )
    .option("--json", "print the result as JSON")
    .action((_own, self: Command) => screen(self.optsWithGlobals()));
}

/** One line out for each line in, blank ones too, so that the two can be laid side by side. No URL is repeated. */
async function screen({ json }: { json?: boolean }): Promise<void> {
  const verdicts: { verdict: "ok" | "reject"; reason?: string }[] = [];
  for await (const line of createInterface({ input: process.stdin, crlfDelay: Infinity })) {
    if (line.includes("\0"))
      throw new LaneproofError("INVALID", "Standard input has a zero byte, as in UTF-16. Save it as UTF-8.");
    const reason = screenUrl(line.trim());
    if (reason !== undefined) process.exitCode = EXIT.fails;
    if (json) verdicts.push({ verdict: reason === undefined ? "ok" : "reject", reason });
    else say(reason === undefined ? "ok" : `reject ${reason}`);
  }
  if (json) sayJson({ verdicts });
}

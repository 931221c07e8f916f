import { LaneproofError } from "@laneproof/core";
import {
  compareRuns,
  type Comparison,
  counted,
  loadCatalogue,
  openRuns,
  readPublicKey,
  type TestedRun,
  type Trust,
} from "@laneproof/verify";
import type { Command } from "commander";
import { path, paths } from "../input/flags.ts";
import { sayChanges } from "../terminal/changes.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { say, sayJson } from "../terminal/print.ts";

export function define(command: Command): void {
  command
    .argument("<before>", "the earlier run, or a folder of runs", path)
    .argument("<after>", "the later one", path)
    .option("--key <file.pub>", "a public key that must have signed; may be given more than once", paths)
    .option("--json", "print the result as JSON")
    .action(async (before: string, after: string, { key = [], json }: { key?: string[]; json?: boolean }) => {
      const trust = { keys: await Promise.all(key.map(readPublicKey)), catalogue: loadCatalogue() };
      const [earlier, later] = [await openIntact(before, trust), await openIntact(after, trust)];
      const comparison = compareRuns(earlier, later, trust.catalogue);
      const notRejudged = [...new Set([...earlier, ...later].flatMap((run) => run.notRejudged ?? []))];
      process.exitCode = comparison.worse ? EXIT.fails : EXIT.holds;
      if (json)
        return sayJson({ ...comparison, signature: key.length > 0 ? "valid" : "not-checked", notRejudged });

      say(
        comparison.worse
          ? `WORSE: ${after} has ${regressionsOf(comparison)} since ${before}.`
          : `NO WORSE: ${after} has no new leak, lost check or wider permission since ${before}.`,
      );
      for (const changes of comparison.subjects) sayChanges(changes);
      if (notRejudged.length > 0)
        say(`Of another scenario version, and so the signer's word: ${notRejudged.join(", ")}.`);
      if (key.length === 0) say("No signature was checked. Give --key FILE.pub for that.");
    });
}

async function openIntact(given: string, trust: Trust): Promise<readonly TestedRun[]> {
  const { runs, unusable } = await openRuns([given], trust);
  const [first] = unusable;
  if (!first) return runs;
  if (first.problems.length === 0)
    throw new LaneproofError(
      "INVALID",
      `${first.folder} holds lane records. Give a folder that "laneproof prove" wrote.`,
    );
  const lines = first.problems.map(({ file, cause }) => `\n  ${`${file}: ${cause}`.replaceAll("\n", " ")}`);
  throw new LaneproofError(
    "REFUSED",
    `${first.folder} is not intact, so nothing was compared. Restore its files, or prove again.${lines.join("")}`,
  );
}

function regressionsOf({ subjects }: Comparison): string {
  const counts = {
    "new leak": subjects.flatMap(({ newLeaks }) => newLeaks).length,
    "lost check": subjects.flatMap(({ lost }) => lost.flatMap(({ checks }) => checks)).length,
    "wider permission": subjects.flatMap(({ wider }) => wider).length,
  };
  const some = Object.entries(counts).filter(([, count]) => count > 0);
  return new Intl.ListFormat("en").format(some.map(([noun, count]) => counted(count, noun)));
}

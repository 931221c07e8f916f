import { LaneproofError } from "@laneproof/core";
import { findSigningKey, KEY_VARIABLE, signFolder } from "@laneproof/reports";
import { keyId, readPublicKey, runFolders, tally } from "@laneproof/verify";
import type { Command } from "commander";
import { path, paths } from "../input/flags.ts";
import { say, sayJson } from "../terminal/print.ts";

export function define(command: Command): void {
  command
    .argument("<dir>", "a finished run, a folder of runs, or a folder of lane records", path)
    .option("--key <file>", `the private key; without it, the one in ${KEY_VARIABLE}`, path)
    .option("--signed-by <file.pub>", "sign only what this public key has signed already", paths)
    .option("--json", "print the result as JSON")
    .action(async (given: string, options: { key?: string; signedBy?: string[]; json?: boolean }) => {
      const key = await findSigningKey(options.key);
      if (!key)
        throw new LaneproofError(
          "INVALID",
          `There is no key to sign with. Give --key FILE, or set ${KEY_VARIABLE}.`,
        );
      const trusted = await Promise.all((options.signedBy ?? []).map(readPublicKey));
      const signedBy = keyId(key.privateKey);
      const runs = [];
      for (const folder of await runFolders([given])) {
        const signed = await signFolder(folder, key, trusted);
        const count = signed.kind === "run" ? signed.proofs.length : signed.records.length;
        runs.push({ folder, kind: signed.kind, count });
        if (options.json) continue;
        const what =
          signed.kind === "run" ? `the run (${tally(signed.proofs)})` : `the lane records (${count})`;
        say(`Signed ${what} in ${folder} with the key ${signedBy}.`);
        if (signed.kind === "records") say("Where a record named the home folder, it now has ~.");
      }
      if (!options.json) return;
      if (runs[0]?.folder === given) sayJson({ ...runs[0], signedBy });
      else sayJson({ folder: given, kind: "runs", count: runs.length, runs, signedBy });
    });
}

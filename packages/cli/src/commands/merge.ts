import { findSigningKey, mergeShards, throwawayKey } from "@laneproof/reports";
import { keyId, readPublicKey, runVerdict, tally } from "@laneproof/verify";
import type { Command } from "commander";
import { path, paths } from "../input/flags.ts";
import { say, sayJson } from "../terminal/print.ts";

interface Options {
  out: string;
  key?: string;
  signedBy?: string[];
  json?: boolean;
}

export function define(command: Command): void {
  command
    .argument("<dir...>", "every shard's folder, or a folder of them", paths)
    .requiredOption("--out <dir>", "where the whole run is written", path)
    .option("--key <file>", "sign with this private key, and not with a throwaway one", path)
    .option("--signed-by <file.pub>", "merge only shards that this public key has signed", paths)
    .option("--json", "print the result as JSON")
    .action(async (folders: string[], { out, signedBy = [], json, ...options }: Options) => {
      const key = (await findSigningKey(options.key)) ?? throwawayKey();
      const { run, proofs } = await mergeShards(
        folders,
        out,
        key,
        await Promise.all(signedBy.map(readPublicKey)),
      );
      if (json) return sayJson({ verdict: runVerdict(proofs), out, run });
      say(`Merged the shards (${run.mergedFrom?.length}) into ${out}: ${tally(proofs)}.`);
      if (key.custody === "throwaway")
        say('It has a throwaway signature. For one that counts, use "laneproof sign".');
      else say(`Signed with the key ${keyId(key.privateKey)}.`);
    });
}

import { keyId, readPublicKey, subjectLine, tally, type Verification, verifyRun } from "@laneproof/verify";
import type { Command } from "commander";
import { path } from "../input/flags.ts";
import { say, sayJson, sayTable } from "../terminal/print.ts";
import { exitCodeOf, sayProofs } from "../terminal/proof-table.ts";

export function define(command: Command): void {
  command
    .argument("<dir>", "the folder that prove wrote", path)
    .option("--key <file.pub>", "require this public key's signature", path)
    .option("--json", "print the result as JSON")
    .action(async (folder: string, options: { key?: string; json?: boolean }) => {
      const key = options.key === undefined ? undefined : await readPublicKey(options.key);
      const verification = await verifyRun(folder, { key });
      process.exitCode = exitCodeOf(verification.verdict);
      if (options.json) sayJson(verification);
      else sayVerification(folder, verification, key && keyId(key));
    });
}

function sayVerification(folder: string, verification: Verification, signer: string | undefined): void {
  const { problems, proofs, run, subject, signature, records, notRejudged } = verification;
  if (problems.length > 0) {
    say(`The run in ${folder} is NOT INTACT. Do not rely on it.`);
    for (const { file, cause } of problems) say(`  ${file}: ${cause}`);
  } else if (run === null) {
    const rows = (records ?? []).map(({ lane, ended }) => [lane.id, lane.name, ended.reason, ended.cleanup]);
    sayTable([["lane", "name", "ended", "clean-up"], ...rows]);
    say("Every lane record matches the manifest. A record is the host's own account, and no proof.");
  } else {
    sayProofs(folder, proofs, notRejudged);
    const commit = run.commit === null ? "no commit" : `commit ${run.commit.slice(0, 12)}`;
    say(
      `Run of ${run.suite ?? "chosen scenarios"} on ${run.target}, at ${commit}${run.dirty ? " with changes" : ""}, ${run.finishedAt}.`,
    );
    if (notRejudged.length === 0)
      say(`Every file matches the manifest, and every verdict follows from its evidence: ${tally(proofs)}.`);
    else saySignersWord(verification);
    if (subject) say(subjectLine(subject));
    if (run.shard)
      say(`This is only shard ${run.shard.index}/${run.shard.total}. "laneproof merge" joins them.`);
  }
  if (signature === "valid") say(`The signature is valid, by the key ${signer}.`);
  if (signature === "not-checked") {
    say(
      "No signature was checked, so anybody could have written this run. To check one, add --key FILE.pub.",
    );
  }
}

function saySignersWord({ proofs, notRejudged, signature }: Verification): void {
  say(`Every file matches the manifest and fits its schema: ${tally(proofs)}.`);
  const which = notRejudged.length === proofs.length ? "any of its proofs" : notRejudged.join(", ");
  say(
    `This laneproof does not have the scenario version of ${which}. ` +
      "Each such verdict is the signer's, and was not worked out again.",
  );
  if (signature !== "valid")
    say("With no trusted key, such a verdict shows nothing, so the run does not pass.");
}

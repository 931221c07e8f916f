import { writeKeyPair } from "@laneproof/reports";
import type { Command } from "commander";
import { path } from "../input/flags.ts";
import { say, sayJson } from "../terminal/print.ts";

export function define(command: Command): void {
  command
    .requiredOption("--out <file>", "where the private key goes; the public key goes to FILE.pub", path)
    .option("--json", "print the result as JSON")
    .action(async ({ out, json }: { out: string; json?: boolean }) => {
      const keyId = await writeKeyPair(out);
      if (json) return sayJson({ privateKey: out, publicKey: `${out}.pub`, keyId });
      say(`Made the Ed25519 key ${keyId}.`);
      say(`Keep ${out} secret, and sign with it: laneproof prove --key FILE`);
      say(`Give ${out}.pub to whoever verifies: laneproof verify DIR --key FILE.pub`);
    });
}

import { type Command, InvalidArgumentError, Option } from "commander";
import { path } from "./flags.ts";

export function addCredentialFlags(command: Command): Command {
  return command
    .addOption(
      new Option("--credential <file>", "act as the actor or person whose credential this is")
        .env("LANEPROOF_CREDENTIAL")
        .argParser(path),
    )
    .option("--url <url>", "with --credential: the host's address, from another user or machine", hostUrl);
}

/** A credential travels in the clear only over loopback. */
function hostUrl(text: string): string {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const loopback = url?.protocol === "http:" && ["127.0.0.1", "localhost"].includes(url.hostname);
  if (url !== undefined && (loopback || url.protocol === "https:")) return url.origin;
  throw new InvalidArgumentError("Give the host's address, like http://127.0.0.1:7600.");
}

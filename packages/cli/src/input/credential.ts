import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { LaneproofError, messageOf } from "@laneproof/core";
import { type HostAddress, readHostAddress } from "@laneproof/host";
import type { Command } from "commander";
import { Type } from "typebox";
import { addCredentialFlags } from "./credential-flags.ts";
import { readJsonFile } from "./files.ts";
import { addStateFlags, stateDirOf, type StateFlags } from "./state-dir.ts";

const FORMAT = "laneproof/credential/v1";
const CredentialSchema = Type.Object({
  format: Type.Literal(FORMAT),
  credential: Type.String({
    pattern: "^lpt_[\\w-]{43}$",
    description: "The text that laneproof wrote there.",
  }),
});

/** How a command reaches a host, and as whom. Without a credential, it is the operator. */
export interface AccessFlags extends StateFlags {
  readonly url?: string;
  readonly credential?: string;
}

export function addAccessFlags(command: Command): Command {
  return addStateFlags(addCredentialFlags(command));
}

export async function addressOf(flags: AccessFlags): Promise<HostAddress & { hostMustKnow?: string }> {
  const token = await credentialIn(flags);
  if (flags.url !== undefined && token !== undefined) return { url: flags.url, token, hostMustKnow: token };
  const address = await operatorAddress(flags);
  return { url: address.url, token: token ?? address.token };
}

export async function operatorAddress({ state }: AccessFlags): Promise<HostAddress> {
  const stateDir = stateDirOf({ state });
  const address = await readHostAddress(stateDir);
  if (address !== undefined) return address;
  throw new LaneproofError(
    "UNAVAILABLE",
    `No host is running on ${stateDir}. Start one with "laneproof serve", or give its --state.`,
  );
}

export async function credentialIn({ credential, url }: AccessFlags): Promise<string | undefined> {
  if (credential === undefined) {
    if (url === undefined) return undefined;
    throw new LaneproofError("INVALID", "--url needs --credential. The operator gives --state.");
  }
  // The messages below quote the path, and must never quote a credential.
  if (credential.includes("lpt_"))
    throw new LaneproofError("INVALID", "--credential takes a file's path, not the credential itself.");
  const what = `--credential ${credential}`;
  return (await readJsonFile(CredentialSchema, credential, what)).credential;
}

/** It never replaces a file. The file is made first, so that a code is not spent on a path that cannot be written. */
export async function writeCredential(file: string, obtain: () => Promise<string> | string): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(file, "", { flag: "wx", mode: 0o600 });
  } catch (cause) {
    const message = `Cannot write a credential to ${file} (${messageOf(cause)}). Give --out another path.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
  try {
    await writeFile(file, `${JSON.stringify({ format: FORMAT, credential: await obtain() }, null, 2)}\n`);
  } catch (error) {
    await rm(file, { force: true });
    throw error;
  }
}

import { createPrivateKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { LaneproofError } from "@laneproof/core";
import {
  badKey,
  type Environment,
  fileProblem,
  keyFileLabel,
  KEYGEN_ADVICE,
  keyId,
  parseEd25519,
  publicPem,
  readPem,
  type Signer,
} from "@laneproof/verify";

export const KEY_VARIABLE = "LANEPROOF_SIGNING_KEY";

export interface SigningKey {
  readonly privateKey: KeyObject;
  readonly custody: Environment["keyCustody"];
}

export function throwawayKey(): SigningKey {
  return { privateKey: generateKeyPairSync("ed25519").privateKey, custody: "throwaway" };
}

/** Writes `file` and `file.pub`, and gives the key's id. It never replaces a file. */
export async function writeKeyPair(file: string): Promise<string> {
  const { privateKey } = throwawayKey();
  await writeNew(file, privateKey.export({ type: "pkcs8", format: "pem" }), 0o600);
  try {
    await writeNew(`${file}.pub`, publicPem(privateKey), 0o644);
  } catch (error) {
    await rm(file);
    throw error;
  }
  return keyId(privateKey);
}

/**
 * The key in `file` if that is given, or else the one in the environment, if there is one. The variable is
 * removed either way, so that no browser, adapter or agent that this process starts inherits it.
 */
export async function findSigningKey(file: string | undefined): Promise<SigningKey | undefined> {
  const pem = process.env[KEY_VARIABLE];
  delete process.env[KEY_VARIABLE];
  if (file !== undefined) return readSigningKey(file);
  // GitHub gives a secret that a job may not read as an empty string.
  if (!pem?.trim()) return undefined;
  const privateKey = privateHalf(`The variable ${KEY_VARIABLE}`, pem.replaceAll("\\n", "\n").trim());
  return { privateKey, custody: "environment" };
}

export async function readSigningKey(file: string): Promise<SigningKey> {
  return { privateKey: privateHalf(keyFileLabel(file), await readPem(file)), custody: "file" };
}

export function signerOf({ custody, privateKey }: SigningKey): Signer {
  return { custody, publicKey: publicPem(privateKey) };
}

function privateHalf(source: string, pem: string): KeyObject {
  if (pem.includes("PUBLIC KEY-----") && !pem.includes("PRIVATE KEY-----")) {
    throw badKey(source, "is a public key. Signing needs the private one: the file without .pub.");
  }
  if (pem.includes("ENCRYPTED"))
    throw badKey(source, `has a passphrase, which laneproof cannot ask for. ${KEYGEN_ADVICE}`);
  return parseEd25519(source, () => createPrivateKey(pem));
}

async function writeNew(file: string, content: string | Buffer, mode: number): Promise<void> {
  try {
    await mkdir(dirname(file), { recursive: true, mode: 0o700 });
    await writeFile(file, content, { flag: "wx", mode });
  } catch (cause) {
    const message = `Cannot write the key to ${file}: ${fileProblem(cause)}. Give --out another path.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}

import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { LaneproofError } from "@laneproof/core";
import { fileProblem } from "./folder/files.ts";
import { sha256 } from "./format/digest.ts";
import type { Environment } from "./format/proof.ts";

const MOST_KEY_BYTES = 16_384;
const MAKE_ONE = 'Make a key with "laneproof keygen --out FILE".';

export interface SigningKey {
  readonly privateKey: KeyObject;
  readonly custody: Environment["keyCustody"];
}

export function throwawayKey(): SigningKey {
  return { privateKey: generateKeyPairSync("ed25519").privateKey, custody: "throwaway" };
}

/** The SHA-256 digest of the public key's DER form. */
export function keyId(key: KeyObject): string {
  return `sha256:${sha256(publicHalf(key).export({ type: "spki", format: "der" }))}`;
}

export function publicPem(key: KeyObject): string {
  return publicHalf(key).export({ type: "spki", format: "pem" }).toString();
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

export async function readSigningKey(file: string): Promise<SigningKey> {
  const pem = await readPem(file);
  if (pem.includes("PUBLIC KEY-----") && !pem.includes("PRIVATE KEY-----")) {
    throw badKey(file, "is a public key. Signing needs the private one: the file without .pub.");
  }
  if (pem.includes("ENCRYPTED"))
    throw badKey(file, `has a passphrase, which laneproof cannot ask for. ${MAKE_ONE}`);
  return { privateKey: ed25519(file, () => createPrivateKey(pem)), custody: "file" };
}

export async function readPublicKey(file: string): Promise<KeyObject> {
  const pem = await readPem(file);
  if (pem.includes("PRIVATE KEY-----")) {
    throw badKey(file, "is a private key. Verifying needs only the public one: the file that ends in .pub.");
  }
  return ed25519(file, () => createPublicKey(pem));
}

function publicHalf(key: KeyObject): KeyObject {
  return key.type === "public" ? key : createPublicKey(key);
}

function ed25519(file: string, parse: () => KeyObject): KeyObject {
  let key: KeyObject;
  try {
    key = parse();
  } catch {
    throw badKey(file, `is not a PEM key. ${MAKE_ONE}`);
  }
  if (key.asymmetricKeyType === "ed25519") return key;
  throw badKey(file, `is of type ${key.asymmetricKeyType}, not Ed25519. ${MAKE_ONE}`);
}

/** A stream, because a key may come through a pipe, as in `--key <(command)`. */
async function readPem(file: string): Promise<string> {
  // The message below quotes the path, and must never quote a key.
  if (file.includes("-----BEGIN")) {
    throw new LaneproofError(
      "INVALID",
      "--key takes a file's path, not the key itself. Save the key in a file.",
    );
  }
  const bytes = await buffer(createReadStream(file, { end: MOST_KEY_BYTES })).catch((error: unknown) => {
    throw badKey(file, `cannot be read: ${fileProblem(error)}. Check the path. ${MAKE_ONE}`);
  });
  return new TextDecoder(bytes[0] === 0xff ? "utf-16le" : "utf-8").decode(bytes);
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

function badKey(file: string, problem: string): LaneproofError {
  return new LaneproofError("INVALID", `The --key file ${file} ${problem}`);
}

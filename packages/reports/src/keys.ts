import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import { createReadStream } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { dirname } from "node:path";
import { buffer } from "node:stream/consumers";
import { LaneproofError } from "@laneproof/core";
import { fileProblem } from "./folder/files.ts";
import { sha256 } from "./format/digest.ts";
import type { Signer } from "./format/manifest.ts";
import type { Environment } from "./format/proof.ts";

export const KEY_VARIABLE = "LANEPROOF_SIGNING_KEY";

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

/**
 * The key in `file` if that is given, or else the one in the environment, if there is one. The variable is
 * removed either way, so that no browser, adapter or agent that this process starts inherits it.
 */
export async function findSigningKey(file: string | undefined): Promise<SigningKey | undefined> {
  const pem = process.env[KEY_VARIABLE];
  delete process.env[KEY_VARIABLE];
  if (file !== undefined) return readSigningKey(file);
  // GitHub gives a secret that a job may not read as an empty text.
  if (!pem?.trim()) return undefined;
  const privateKey = privateHalf(`The variable ${KEY_VARIABLE}`, pem.replaceAll("\\n", "\n").trim());
  return { privateKey, custody: "environment" };
}

export async function readSigningKey(file: string): Promise<SigningKey> {
  return { privateKey: privateHalf(keyFile(file), await readPem(file)), custody: "file" };
}

/** The key that a manifest names as its signer's. That it is named there is no reason to trust it. */
export function namedKey({ publicKey }: Signer): KeyObject | undefined {
  try {
    return ed25519("The signer", () => createPublicKey(publicKey));
  } catch {
    return undefined;
  }
}

export function signerOf({ custody, privateKey }: SigningKey): Signer {
  return { custody, publicKey: publicPem(privateKey) };
}

function privateHalf(source: string, pem: string): KeyObject {
  if (pem.includes("PUBLIC KEY-----") && !pem.includes("PRIVATE KEY-----")) {
    throw badKey(source, "is a public key. Signing needs the private one: the file without .pub.");
  }
  if (pem.includes("ENCRYPTED"))
    throw badKey(source, `has a passphrase, which laneproof cannot ask for. ${MAKE_ONE}`);
  return ed25519(source, () => createPrivateKey(pem));
}

export function readPublicKey(file: string): Promise<KeyObject> {
  return readPublicKeyOf("--key", file);
}

/** For a key that another flag names, which any error then quotes. */
export async function readPublicKeyOf(flag: string, file: string): Promise<KeyObject> {
  const pem = await readPem(file, flag);
  if (pem.includes("PRIVATE KEY-----")) {
    throw badKey(
      keyFile(file, flag),
      "is a private key. Verifying needs only the public one: the file that ends in .pub.",
    );
  }
  return ed25519(keyFile(file, flag), () => createPublicKey(pem));
}

function publicHalf(key: KeyObject): KeyObject {
  return key.type === "public" ? key : createPublicKey(key);
}

function ed25519(source: string, parse: () => KeyObject): KeyObject {
  let key: KeyObject;
  try {
    key = parse();
  } catch {
    throw badKey(source, `is not a PEM key. ${MAKE_ONE}`);
  }
  if (key.asymmetricKeyType === "ed25519") return key;
  throw badKey(source, `is of type ${key.asymmetricKeyType}, not Ed25519. ${MAKE_ONE}`);
}

/** A stream, because a key may come through a pipe, as in `--key <(command)`. */
async function readPem(file: string, flag = "--key"): Promise<string> {
  // The message below quotes the path, and must never quote a key.
  if (file.includes("-----BEGIN")) {
    throw new LaneproofError(
      "INVALID",
      `${flag} takes a file's path, not the key itself. Save the key in a file.`,
    );
  }
  const bytes = await buffer(createReadStream(file, { end: MOST_KEY_BYTES })).catch((error: unknown) => {
    throw badKey(keyFile(file, flag), `cannot be read: ${fileProblem(error)}. Check the path. ${MAKE_ONE}`);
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

function keyFile(file: string, flag = "--key"): string {
  return `The ${flag} file ${file}`;
}

function badKey(source: string, problem: string): LaneproofError {
  return new LaneproofError("INVALID", `${source} ${problem}`);
}

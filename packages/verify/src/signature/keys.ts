import { createPublicKey, type KeyObject } from "node:crypto";
import { createReadStream } from "node:fs";
import { buffer } from "node:stream/consumers";
import { decodeText, LaneproofError } from "@laneproof/core";
import { fileProblem, refuse } from "../files/read.ts";
import { sha256 } from "../format/digest.ts";
import type { Signer } from "../format/manifest.ts";

const MOST_KEY_BYTES = 16_384;
export const KEYGEN_ADVICE = 'Make a key with "laneproof keygen --out FILE".';

/** The SHA-256 digest of the public key's DER form. */
export function keyId(key: KeyObject): string {
  return `sha256:${sha256(publicHalf(key).export({ type: "spki", format: "der" }))}`;
}

export function publicPem(key: KeyObject): string {
  return publicHalf(key).export({ type: "spki", format: "pem" }).toString();
}

/** The key that a manifest names as its signer's. Anybody can name any key there, so it is not trusted. */
export function namedKey({ publicKey }: Signer): KeyObject | undefined {
  try {
    return parseEd25519("The signer", () => createPublicKey(publicKey));
  } catch {
    return undefined;
  }
}

export function readPublicKey(file: string): Promise<KeyObject> {
  return readPublicKeyOf("--key", file);
}

/** For a key that another flag names, which any error then quotes. */
export async function readPublicKeyOf(flag: string, file: string): Promise<KeyObject> {
  const pem = await readPem(file, flag);
  const source = keyFileLabel(file, flag);
  if (pem.includes("PRIVATE KEY-----"))
    throw badKey(
      source,
      "is a private key. Verifying needs only the public one: the file that ends in .pub.",
    );
  return parseEd25519(source, () => createPublicKey(pem));
}

function publicHalf(key: KeyObject): KeyObject {
  return key.type === "public" ? key : createPublicKey(key);
}

export function parseEd25519(source: string, parse: () => KeyObject): KeyObject {
  let key: KeyObject;
  try {
    key = parse();
  } catch {
    throw badKey(source, `is not a PEM key. ${KEYGEN_ADVICE}`);
  }
  if (key.asymmetricKeyType === "ed25519") return key;
  throw badKey(source, `is of type ${key.asymmetricKeyType}, not Ed25519. ${KEYGEN_ADVICE}`);
}

/** A stream, because a key may come through a pipe, as in `--key <(command)`. */
export async function readPem(file: string, flag = "--key"): Promise<string> {
  // The message below quotes the path, and must never quote a key.
  if (file.includes("-----BEGIN"))
    refuse(`${flag} takes a file's path, not the key itself. Save the key in a file.`);
  const source = keyFileLabel(file, flag);
  const bytes = await buffer(createReadStream(file, { end: MOST_KEY_BYTES })).catch((error: unknown) => {
    throw badKey(source, `cannot be read: ${fileProblem(error)}. Check the path. ${KEYGEN_ADVICE}`);
  });
  try {
    return decodeText(bytes, source);
  } catch {
    throw badKey(source, `is not a PEM key in UTF-8, or in UTF-16 with a BOM. ${KEYGEN_ADVICE}`);
  }
}

export function keyFileLabel(file: string, flag = "--key"): string {
  return `The ${flag} file ${file}`;
}

export function badKey(source: string, problem: string): LaneproofError {
  return new LaneproofError("INVALID", `${source} ${problem}`);
}

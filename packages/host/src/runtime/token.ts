import { createHash, randomBytes } from "node:crypto";

/** A secret. The prefix lets a secret scanner recognize one. */
export function newToken(): string {
  return `lpt_${randomBytes(32).toString("base64url")}`;
}

/** Tokens are stored and looked up by digest, so neither the disk nor the time of a comparison gives one away. */
export function digestOf(token: string): string {
  return createHash("sha256").update(token).digest("hex");
}

/** A pairing code in its normal form. */
export function plainCode(code: string): string {
  return code.toLowerCase().replaceAll(/[\s-]/g, "");
}

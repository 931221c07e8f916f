import { createHash, randomBytes } from "node:crypto";

/** A secret. The prefix lets a secret scanner recognize one. */
export function newToken(): string {
  return `lpt_${randomBytes(32).toString("base64url")}`;
}

/** SHA-256, as hex. Tokens are stored and looked up by digest, so neither the disk nor timing gives one away. */
export function digestOf(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

/** A one-time code of 100 bits: short enough to read out, and too long to guess. */
export function newCode(): string {
  return randomBytes(13)
    .toString("hex")
    .slice(0, 25)
    .replaceAll(/(.{5})(?!$)/g, "$1-");
}

/** A pairing code in its normal form. */
export function plainCode(code: string): string {
  return code.toLowerCase().replaceAll(/[\s-]/g, "");
}

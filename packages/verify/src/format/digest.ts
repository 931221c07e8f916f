import { createHash } from "node:crypto";
import { Type } from "typebox";

export const DigestSchema = Type.String({ pattern: "^sha256:[0-9a-f]{64}$" });

export function sha256(content: string | Uint8Array): string {
  return createHash("sha256").update(content).digest("hex");
}

import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import type { LedgerKey, ShownField, SiteLink } from "@laneproof/core";

const [NONCE_BYTES, TAG_BYTES] = [12, 16];

/** With only the store, nobody can read an effect's values, or test guesses at a short body such as a password. */
export class EffectsKey implements LedgerKey {
  readonly readable: boolean;
  readonly #digesting: Buffer;
  readonly #sealing: Buffer;

  constructor(forDigests: Buffer, forFields = forDigests, readable = false) {
    this.readable = readable;
    this.#digesting = forDigests;
    this.#sealing = Buffer.from(hkdfSync("sha256", forFields, "", "laneproof/effect-fields/v1", 32));
  }

  digest(bytes: Uint8Array): string {
    return createHmac("sha256", this.#digesting).update(bytes).digest("base64url");
  }

  seal(value: readonly ShownField[] | SiteLink): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", this.#sealing, nonce);
    const text = [cipher.update(JSON.stringify(value)), cipher.final()];
    return Buffer.concat([nonce, cipher.getAuthTag(), ...text]).toString("base64url");
  }

  /** Undefined if it was encrypted with another key. */
  unseal(sealed: string): unknown {
    const bytes = Buffer.from(sealed, "base64url");
    try {
      const cipher = createDecipheriv("aes-256-gcm", this.#sealing, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      cipher.setAuthTag(bytes.subarray(NONCE_BYTES, NONCE_BYTES + TAG_BYTES));
      const text = Buffer.concat([cipher.update(bytes.subarray(NONCE_BYTES + TAG_BYTES)), cipher.final()]);
      return JSON.parse(text.toString()) as unknown;
    } catch {
      return undefined;
    }
  }
}

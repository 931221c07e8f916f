import { createCipheriv, createDecipheriv, randomBytes } from "node:crypto";
import { existsSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { LaneproofError, type Secret } from "@laneproof/core";
import { type Device, makePrivateFolder, writePrivateFile } from "@laneproof/store";
import type { SecretCommand } from "./secret-command.ts";

const SEALED = ".secret";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;

export interface StoredSecret {
  readonly secret: Secret;
  readonly source: { readonly value: string } | SecretCommand;
  /** New each time that the secret is added. */
  readonly revision: string;
}

/** A state folder's secrets: one sealed file for each, which is read at each use, so that no host needs to be told of a change. */
export class SecretFolder {
  readonly path: string;

  constructor(stateDir: string) {
    this.path = join(stateDir, "secrets");
  }

  names(): string[] {
    const files = existsSync(this.path) ? readdirSync(this.path) : [];
    return files.flatMap((file) => (file.endsWith(SEALED) ? [file.slice(0, -SEALED.length)] : [])).toSorted();
  }

  read(name: string, device: Device): StoredSecret | undefined {
    try {
      const sealed = readFileSync(join(this.path, name + SEALED));
      const nonce = sealed.subarray(0, NONCE_BYTES);
      const cipher = createDecipheriv("aes-256-gcm", device.key("secrets"), nonce, {
        authTagLength: TAG_BYTES,
      });
      cipher.setAAD(labelOf(name)).setAuthTag(sealed.subarray(-TAG_BYTES));
      const text = Buffer.concat([cipher.update(sealed.subarray(NONCE_BYTES, -TAG_BYTES)), cipher.final()]);
      return { ...(JSON.parse(text.toString()) as StoredSecret), revision: nonce.toString("hex") };
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === "ENOENT") return undefined;
      throw new LaneproofError(
        "STORE_FAILED",
        `The secret "${name}" is damaged, or is another device's. Add it again, or remove it with "laneproof secrets remove ${name}".`,
      );
    }
  }

  async write(stored: Omit<StoredSecret, "revision">, device: Device): Promise<void> {
    const { name } = stored.secret;
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv("aes-256-gcm", device.key("secrets"), nonce).setAAD(labelOf(name));
    // Padded, so that a file's size does not tell a password's length.
    const text = JSON.stringify(stored);
    const padded = text + " ".repeat(1024 - (Buffer.byteLength(text) % 1024));
    const sealed = Buffer.concat([nonce, cipher.update(padded), cipher.final(), cipher.getAuthTag()]);
    await makePrivateFolder(this.path);
    await writePrivateFile(join(this.path, name + SEALED), sealed);
    this.setFailures(name, []);
  }

  remove(name: string): void {
    if (!this.names().includes(name)) throw missingSecret(name);
    rmSync(join(this.path, name + SEALED));
    this.setFailures(name, []);
  }

  /** When sign-ins failed. They are kept on disk, or an agent could start afresh with each host. */
  failures(name: string): number[] {
    const file = this.#failuresFile(name);
    return existsSync(file) ? (readFileSync(file, "utf8").match(/\d+/g) ?? []).map(Number) : [];
  }

  setFailures(name: string, times: readonly number[]): void {
    if (times.length === 0) rmSync(this.#failuresFile(name), { force: true });
    else writeFileSync(this.#failuresFile(name), times.join("\n"), { mode: 0o600 });
  }

  #failuresFile(name: string): string {
    return join(this.path, `${name}.failures`);
  }
}

export function missingSecret(name: string): LaneproofError {
  return new LaneproofError(
    "UNAVAILABLE",
    `There is no secret "${name}". "laneproof secrets" lists them, and "laneproof secrets add ${name} URL" adds it.`,
  );
}

function labelOf(name: string): Buffer {
  return Buffer.from(`laneproof/secret/v1 ${name}`);
}

import { setTimeout as pause } from "node:timers/promises";
import {
  canBeMasked,
  checkSecretValue,
  MOST_FAILED_TRIES,
  messageOf,
  parseSecret,
  parseSecretName,
  recentFailures,
  type Secret,
  type WrittenSecret,
} from "@laneproof/core";
import { type Device, findDevice, openDevice } from "@laneproof/store";
import { lockStateFolder, StateFolderBusy } from "../runtime/state-folder.ts";
import { oneTimeCode } from "./one-time-code.ts";
import { runSecretCommand } from "./secret-command.ts";
import { SecretFolder, type StoredSecret } from "./secret-folder.ts";

const COMMAND_MS = 30_000;
const MOST_LOCK_TRIES = 100;

export type NewSecret = WrittenSecret &
  (
    | { readonly value: string }
    | { readonly command: readonly string[]; readonly timeoutMs?: number | undefined }
  );

export interface ListedSecret extends Secret {
  readonly from: "device" | "command";
  /** Whether too many sign-ins have failed of late. */
  readonly paused: boolean;
}

/**
 * Keeps a secret, or replaces the one of that name, with or without a host. A command is tried once. `masked` is false
 * for a value that is too common to take out of a server's answers.
 */
export async function addSecret(
  stateDir: string,
  given: NewSecret,
): Promise<ListedSecret & { masked: boolean }> {
  const { name, kind, user } = parseSecret(given);
  const source: StoredSecret["source"] =
    "value" in given
      ? { value: given.value }
      : {
          command: given.command,
          cwd: process.cwd(),
          path: process.env.PATH,
          timeoutMs: given.timeoutMs ?? COMMAND_MS,
        };
  const value = "value" in source ? source.value : await runSecretCommand(name, source);
  checkSecretValue(value);
  const code = kind === "totp" ? await oneTimeCode(value, "command" in source) : undefined;
  const stored = { secret: parseSecret(given, code?.length), source };
  const folder = new SecretFolder(stateDir);
  await folder.write(stored, await deviceOf(stateDir));
  return { ...listed(folder, stored), masked: canBeMasked(value, user) };
}

/** `problems` has a sentence for each secret that cannot be read. */
export async function listSecrets(
  stateDir: string,
): Promise<{ secrets: ListedSecret[]; problems: string[] }> {
  const folder = new SecretFolder(stateDir);
  const secrets: ListedSecret[] = [];
  const problems: string[] = [];
  if (folder.names().length === 0) return { secrets, problems };
  const device = await deviceOf(stateDir);
  for (const name of folder.names()) {
    try {
      const stored = folder.read(name, device);
      if (stored) secrets.push(listed(folder, stored));
    } catch (error) {
      problems.push(messageOf(error));
    }
  }
  return { secrets, problems };
}

export function removeSecret(stateDir: string, name: string): void {
  new SecretFolder(stateDir).remove(parseSecretName(name));
}

function listed(folder: SecretFolder, { secret, source }: Omit<StoredSecret, "revision">): ListedSecret {
  const paused = recentFailures(folder.failures(secret.name), Date.now()).length >= MOST_FAILED_TRIES;
  return { ...secret, from: "value" in source ? "device" : "command", paused };
}

/** Whoever has the lock of a folder with no device is about to make one. */
async function deviceOf(stateDir: string): Promise<Device> {
  for (let tries = 1; ; tries++) {
    const known = await findDevice(stateDir);
    if (known) return known;
    try {
      const folder = await lockStateFolder(stateDir);
      return await openDevice(folder.path).finally(() => folder.unlock());
    } catch (error) {
      if (!(error instanceof StateFolderBusy) || tries === MOST_LOCK_TRIES) throw error;
      await pause(100);
    }
  }
}

import { MOST_FAILED_TRIES, recentFailures, type Secret, tooManyTries } from "@laneproof/core";
import type { SecretFolder } from "./secret-folder.ts";

/** `unused` leaves the count as it is. */
export type TryResult = "failed" | "succeeded" | "unused";

/** The tries that have no result yet, for each secret of each state folder. All the lanes of a host share them. */
const underWay = new Map<string, Set<Promise<void>>>();

export function requireTriesLeft(folder: SecretFolder, secret: Secret): number {
  const failures = recentFailures(folder.failures(secret.name), Date.now());
  if (failures.length >= MOST_FAILED_TRIES) throw tooManyTries(secret, failures, Date.now());
  return MOST_FAILED_TRIES - failures.length;
}

/** Waits until one more try could fail within the limit. Only the first call of the returned function counts. */
export async function beginTry(folder: SecretFolder, secret: Secret): Promise<(result: TryResult) => void> {
  const key = `${folder.path} ${secret.name}`;
  const others = underWay.get(key) ?? new Set();
  underWay.set(key, others);
  while (others.size >= requireTriesLeft(folder, secret)) await Promise.race(others);

  let finish = (): void => undefined;
  const mine = new Promise<void>((resolve) => (finish = resolve));
  others.add(mine);
  return (result) => {
    if (!others.delete(mine)) return;
    noteTry(folder, secret, result);
    finish();
  };
}

export function noteTry(folder: SecretFolder, { name }: Secret, result: TryResult): void {
  if (result === "unused") return;
  try {
    const now = Date.now();
    folder.setFailures(name, result === "failed" ? [...recentFailures(folder.failures(name), now), now] : []);
  } catch {
    // On a full disk the ledger cannot be written either, and so no sign-in leaves.
  }
}

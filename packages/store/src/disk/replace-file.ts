import { rename } from "node:fs/promises";
import { setTimeout as pause } from "node:timers/promises";

const WAITS_MS = [10, 20, 50, 100, 200, 400, 800, 1600];

/** Windows refuses to rename a file, or onto one, while a reader or a virus scanner has it open. */
export function mayBeInUse(error: unknown, platform: NodeJS.Platform): boolean {
  const { code = "" } = error as NodeJS.ErrnoException;
  return platform === "win32" && ["EPERM", "EACCES", "EBUSY"].includes(code);
}

/** Renames `from` onto `to`, waiting about 3 s for a file that is in use. */
export async function replaceFile(from: string, to: string): Promise<void> {
  for (const ms of WAITS_MS) {
    try {
      return await rename(from, to);
    } catch (error) {
      if (!mayBeInUse(error, process.platform)) throw error;
    }
    await pause(ms);
  }
  return rename(from, to);
}

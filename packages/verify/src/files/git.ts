import { execFile } from "node:child_process";
import { promisify } from "node:util";

/** What git prints in the working folder, or undefined if it fails. */
export function git(...args: string[]): Promise<string | undefined> {
  const limits = { timeout: 30_000, maxBuffer: 2 ** 28 };
  return promisify(execFile)("git", ["--no-optional-locks", ...args], limits).then(
    ({ stdout }) => stdout,
    () => undefined,
  );
}

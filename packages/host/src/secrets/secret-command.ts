import { spawn } from "node:child_process";
import { ABOUT_SECRET, LaneproofError, MOST_SECRET_CHARACTERS } from "@laneproof/core";

const MOST_OUTPUT_BYTES = 64 * 1024;

/** A program that prints a secret. It has the folder and PATH of the terminal that added it, which a host may lack. */
export interface SecretCommand {
  readonly command: readonly string[];
  readonly cwd: string;
  readonly path: string | undefined;
  readonly timeoutMs: number;
}

/** The first line that the command prints. No error holds anything of its output. */
export function runSecretCommand(name: string, source: SecretCommand): Promise<string> {
  const { command, cwd, path, timeoutMs } = source;
  const [program = "", ...args] = command;
  return new Promise((resolve, reject) => {
    const env = { ...process.env, ...(path !== undefined && { PATH: path }) };
    const child = spawn(program, args, { cwd, env, stdio: ["ignore", "pipe", "ignore"], windowsHide: true });
    const fail = (what: string): void => {
      clearTimeout(deadline);
      child.kill("SIGKILL");
      child.stdout.destroy();
      const message = `The command of the secret "${name}" ${what}. The operator can run it in a terminal to see why.`;
      reject(new LaneproofError("UNAVAILABLE", message, { ...ABOUT_SECRET, status: 503 }));
    };
    const deadline = setTimeout(() => fail(`did not end within ${timeoutMs} ms`), timeoutMs);
    let output = Buffer.alloc(0);
    child.stdout.on("data", (chunk: Buffer) => {
      output = Buffer.concat([output, chunk]);
      if (output.length > MOST_OUTPUT_BYTES) fail("printed more than 64 KiB");
    });
    child.on("error", ({ code }: NodeJS.ErrnoException) => fail(`could not be started (${code})`));
    const finish = (): void => {
      const [line = ""] = new TextDecoder().decode(output).split(/\r?\n/);
      if (child.exitCode !== 0) return fail(`ended with ${child.signalCode ?? `status ${child.exitCode}`}`);
      if (line === "" || line.length > MOST_SECRET_CHARACTERS)
        return fail(`printed no first line of 1 to ${MOST_SECRET_CHARACTERS} characters`);
      clearTimeout(deadline);
      child.stdout.destroy();
      resolve(line);
    };
    // A password manager may leave an agent running, which keeps the pipe open.
    const finishIfWhole = (): void =>
      child.exitCode !== null && output.includes("\n") ? finish() : undefined;
    child.on("close", finish).on("exit", finishIfWhole).stdout.on("data", finishIfWhole);
  });
}

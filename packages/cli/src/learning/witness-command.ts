import { spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { LaneproofError, messageOf } from "@laneproof/core";
import { killGroup } from "@laneproof/host";
import { warn } from "../terminal/print.ts";

/** A witness that keeps failing would only hold every request up. */
const MOST_FAILURES_IN_A_ROW = 3;
const MOST_COMPLAINT_CHARACTERS = 300;

/** The user's shell command that prints the application's data, or a digest of it. Its output is never kept. */
export class WitnessCommand {
  readonly #command: string;
  readonly #timeoutMs: number;
  readonly #running = new Set<() => void>();
  #failures = 0;
  #failuresInARow = 0;
  #stopped = false;

  constructor(command: string, timeoutMs: number) {
    this.#command = command;
    this.#timeoutMs = timeoutMs;
  }

  /** Throws `INVALID` unless it works, and says the same twice. */
  async check(): Promise<void> {
    const tried = (): Promise<string> =>
      this.#run().catch((cause: unknown) => {
        throw new LaneproofError("INVALID", `--witness ${messageOf(cause)}`, { cause });
      });
    if ((await tried()) === (await tried())) return;
    throw new LaneproofError(
      "INVALID",
      "--witness printed two different things with no request in between. Leave times and logs out of it, and let nobody else use the application.",
    );
  }

  /** Nothing if it fails. */
  async digest(): Promise<string | undefined> {
    if (this.#stopped || this.#failuresInARow >= MOST_FAILURES_IN_A_ROW) return undefined;
    try {
      const digest = await this.#run();
      this.#failuresInARow = 0;
      return digest;
    } catch (error) {
      this.#failuresInARow++;
      if (!this.#stopped && this.#failures++ === 0) warn(`The witness ${messageOf(error)}`);
      return undefined;
    }
  }

  remarks(): string[] {
    if (this.#failures === 0) return [];
    const when =
      this.#failuresInARow >= MOST_FAILURES_IN_A_ROW ? "kept failing and was given up" : "failed at times";
    return [`The witness ${when}, so it could not tell what some requests did. Mend it, and learn again.`];
  }

  stop(): void {
    this.#stopped = true;
    for (const kill of this.#running) kill();
  }

  #run(): Promise<string> {
    // In a process group of its own, a whole pipeline can be ended, and Ctrl-C does not cut its output short.
    const detached = process.platform !== "win32";
    const child = spawn(this.#command, {
      shell: true,
      detached,
      stdio: ["ignore", "pipe", "pipe"],
      windowsHide: true,
    });
    const hash = createHash("sha256");
    let printed = false;
    let complaint = "";
    child.stdout.on("data", (chunk: Buffer) => {
      printed ||= chunk.toString("latin1").trim() !== "";
      hash.update(chunk);
    });
    child.stderr.on(
      "data",
      (chunk: Buffer) => (complaint = `${complaint}${String(chunk)}`.slice(-MOST_COMPLAINT_CHARACTERS)),
    );

    return new Promise((resolve, reject) => {
      const end = (problem: string | undefined): void => {
        if (!this.#running.delete(kill)) return;
        clearTimeout(timer);
        if (problem === undefined) resolve(hash.digest("hex"));
        else reject(new Error(problem));
      };
      const kill = (): void => {
        killGroup(child);
        child.stdout.destroy();
        child.stderr.destroy();
        end(`did not end within ${this.#timeoutMs} ms. Make it quicker, or give a larger --witness-ms.`);
      };
      const timer = setTimeout(kill, this.#timeoutMs);
      this.#running.add(kill);
      child.once("error", ({ message }) =>
        end(`could not be started (${message}). Check the command in a shell.`),
      );
      child.once("close", (code, signal) => {
        const said = complaint.trim() === "" ? "" : ` (${complaint.trim().replaceAll(/\s+/g, " ")})`;
        if (code !== 0) end(`ended with ${code ?? signal}${said}. Check the command in a shell.`);
        else
          end(
            printed
              ? undefined
              : `printed nothing${said}. Make it print the application's data, or a digest of it.`,
          );
      });
    });
  }
}

import { spawn } from "node:child_process";
import { once } from "node:events";
import { fstatSync, openSync } from "node:fs";
import { Socket } from "node:net";
import { within } from "@laneproof/host";

const SHELL_MS = 5000;
/** The inner shell holds a new pipe as descriptor 4. It says which process it is, and lives until the outer one's input ends. */
const HOLD_A_PIPE = `exec 3<&0; : | sh -c 'exec 4<&0; echo $$; read line <&3'`;

/**
 * A pipe for a command whose input would have been one. What Node calls a pipe is a socket, and on Linux a command
 * cannot open that as /dev/stdin. Node cannot make a real one, so a shell does. Nothing, if that is not needed or fails.
 */
export async function realPipe(): Promise<{ readFd: number; writer: Socket } | undefined> {
  if (process.platform !== "linux" || !fstatSync(0).isFIFO()) return undefined;
  const shell = spawn("/bin/sh", ["-c", HOLD_A_PIPE], { stdio: ["pipe", "pipe", "ignore"] });
  shell.on("error", (error) => shell.stdout.destroy(error));
  try {
    const [pid] = await within(SHELL_MS, once(shell.stdout, "data"));
    const end = `/proc/${Number(String(pid))}/fd/4`;
    const readFd = openSync(end, "r");
    return {
      readFd,
      writer: new Socket({ fd: openSync(end, "w"), readable: false }).on("error", () => undefined),
    };
  } catch {
    return undefined;
  } finally {
    shell.stdin.destroy();
  }
}

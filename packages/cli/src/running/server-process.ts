import { PassThrough, type Readable, type Writable } from "node:stream";
import { signalChild, within } from "@laneproof/host";
import { type Ending, startChild } from "./child.ts";
import { type CommandLine, isMcpServer, type Launch, prepareLaunch } from "./known-clients.ts";
import { ownUserUrl } from "./own-user-url.ts";
import { mayHaveMcpClient } from "./standard-input.ts";

/** An MCP server exits when its input ends. One that has not by then is ended. */
export const EXIT_MS = 5000;

export interface ServerProcess {
  /** None if it could not be started. */
  readonly streams: { readonly from: Readable; readonly to: Writable } | undefined;
  readonly ended: Promise<Ending>;
  /** Ends a server that has been sent nothing. */
  stop(): Promise<void>;
}

export interface EarlyServer extends ServerProcess {
  /** Makes the URL that the server was given lead to its lane. */
  leadTo(cdpUrl: string): void;
}

export function startServer(launch: Launch): ServerProcess {
  const { process: child, ended } = startChild(launch, ["pipe", "pipe", "inherit"]);
  const { stdin, stdout } = child ?? {};
  // Node discards the output of a process that exits before anybody reads it.
  const from = stdout?.pipe(new PassThrough()).once("close", () => stdout.destroy());
  return {
    streams: from && stdin ? { from, to: stdin } : undefined,
    ended,
    async stop() {
      stdin?.end();
      if (child) signalChild(child, "SIGTERM");
      if ((await within(EXIT_MS, ended)) === "late" && child) signalChild(child, "SIGKILL");
      from?.destroy();
    },
  };
}

/**
 * Starts a known MCP server while its lane opens, since each takes a second or more. It connects only for a tool call,
 * and hears nothing from its client until the lane is open. Gives nothing for any other command.
 */
export async function startKnownServer(
  command: CommandLine,
  stateDir: string,
): Promise<EarlyServer | undefined> {
  if (!isMcpServer(command) || !mayHaveMcpClient()) return undefined;
  let leadTo: EarlyServer["leadTo"] = () => undefined;
  const cdpUrl = await ownUserUrl(new Promise((resolve) => (leadTo = resolve)));
  return { ...startServer(await prepareLaunch(command, { cdpUrl, stateDir }, true)), leadTo };
}

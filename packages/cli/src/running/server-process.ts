import { PassThrough, type Readable, type Writable } from "node:stream";
import { within } from "@laneproof/host";
import type { ManagedLane } from "../managed-lane/managed-lane.ts";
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
      child?.kill();
      if ((await within(EXIT_MS, ended)) === "late") child?.kill("SIGKILL");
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
  opening: Promise<ManagedLane>,
  stateDir: string,
): Promise<ServerProcess | undefined> {
  if (!isMcpServer(command) || !mayHaveMcpClient()) return undefined;
  return startServer(await prepareLaunch(command, { cdpUrl: await ownUserUrl(opening), stateDir }, true));
}

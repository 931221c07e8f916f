import { closeSync } from "node:fs";
import { realpath } from "node:fs/promises";
import { finished } from "node:stream/promises";
import { Uploads, signalChild, within } from "@laneproof/host";
import type { LaneRequest } from "../managed-lane/lane-request.ts";
import type { ManagedLane } from "../managed-lane/managed-lane.ts";
import { warn } from "../terminal/print.ts";
import { type Child, codeOf, type Ending, startChild } from "./child.ts";
import { type CommandLine, type Launch, namesLane, prepareLaunch } from "./known-clients.ts";
import { laneCalls } from "../managed-lane/lane-calls.ts";
import { McpRelay, type RelayedLane } from "./mcp-relay.ts";
import { ownUserUrl } from "./own-user-url.ts";
import { realPipe } from "./real-pipe.ts";
import { EXIT_MS, type ServerProcess, startServer } from "./server-process.ts";
import { StandardInput } from "./standard-input.ts";

/** A process that the server has left behind may hold its output open. */
const LAST_OUTPUT_MS = 500;

/** Runs a command in its lane: behind the relay if it speaks MCP, and otherwise with `run`'s own streams. */
export async function runCommand(
  command: CommandLine,
  lane: ManagedLane,
  request: LaneRequest,
  signalled: Promise<NodeJS.Signals>,
  started: ServerProcess | undefined,
): Promise<Ending> {
  const cdpUrl = lane.sameUser || started ? lane.cdpUrl : await ownUserUrl(lane.cdpUrl);
  const launch = (speaksMcp: boolean): Promise<Launch> =>
    prepareLaunch(command, { id: lane.id, cdpUrl, stateDir: request.host.stateDir }, speaksMcp);
  const input = new StandardInput();
  try {
    if (started) return await runBehindRelay(started, input, relayedLane(command, lane, request));
    const kind = await input.look();
    const early = await Promise.race([signalled, Promise.resolve(undefined)]);
    if (early) return { code: codeOf(early), reason: "cancelled" };
    if (kind === "other")
      return await endedIfStopped(startChild(await launch(false), "inherit"), lane.stopped).ended;
    const ending = kind === "open" ? await runUntilMcp(await launch(false), input, lane.stopped) : undefined;
    return (
      ending ??
      (await runBehindRelay(startServer(await launch(true)), input, relayedLane(command, lane, request)))
    );
  } finally {
    input.close();
  }
}

/** Gives nothing if an MCP request arrives after all. The command has `run`'s output then, so it must be started anew. */
async function runUntilMcp(
  launch: Launch,
  input: StandardInput,
  stopped: AbortSignal,
): Promise<Ending | undefined> {
  const pipe = await realPipe();
  const { process: child, ended } = endedIfStopped(
    startChild(launch, [pipe?.readFd ?? "pipe", "inherit", "inherit"]),
    stopped,
  );
  if (pipe) closeSync(pipe.readFd);
  const writer = pipe?.writer ?? child?.stdin;
  void ended.then(() => writer?.destroy());
  if (!child || !writer) return ended;
  if (!(await Promise.race([input.copyUntilMcp(writer), ended.then(() => false)]))) return ended;
  if ((await within(EXIT_MS, ended)) === "late") signalChild(child, "SIGKILL");
  return (await ended).reason === "cancelled" ? ended : undefined;
}

/**
 * A command whose lane a person has stopped gets time to tell of it and exit, and is then ended. An MCP server is not:
 * its client would start it again, with a new lane.
 */
function endedIfStopped(child: Child, stopped: AbortSignal): Child {
  const end = async (): Promise<void> => {
    for (const signal of ["SIGTERM", "SIGKILL"] as const) {
      if (!child.process || (await within(EXIT_MS, child.ended)) !== "late") return;
      warn(`The command has not exited, so it is sent ${signal}.`);
      signalChild(child.process, signal);
    }
  };
  if (stopped.aborted) void end();
  else stopped.addEventListener("abort", () => void end());
  return child;
}

async function runBehindRelay(
  { streams, ended }: ServerProcess,
  input: StandardInput,
  lane: RelayedLane,
): Promise<Ending> {
  if (!streams) return ended;
  const relay = new McpRelay({ from: input.stream(), to: process.stdout }, streams, lane);
  await ended;
  await within(
    LAST_OUTPUT_MS,
    finished(streams.from).catch(() => undefined),
  );
  await relay.close();
  streams.from.destroy();
  return ended;
}

function relayedLane(
  command: CommandLine,
  lane: ManagedLane,
  { declaration, host }: LaneRequest,
): RelayedLane {
  const uploads = async (): Promise<Uploads> =>
    Uploads.declare(declaration.uploads ?? [], {
      laneId: lane.id,
      stateDir: await realpath(host.stateDir).catch(() => host.stateDir),
      downloadsDir: lane.downloadsDir,
      publicOnly: false,
      // The host asks policy when the file is chosen. This only checks the declared folders.
      barred: () => undefined,
    });
  return {
    call: laneCalls(lane, "relay"),
    hasSecrets: (declaration.secrets ?? []).length > 0,
    named: namesLane(command),
    hasClient: async () => ((await lane.status()).clients ?? 0) > 0,
    pageCount: async () => (await lane.status()).pages,
    // A server may read the file itself and send its bytes, which the command door cannot tell from typed text.
    mayUpload: async (path) => (await uploads()).allows(path),
    refused: (why) => warn(`refused a tool call (SCOPE_DENIED). ${why}`),
  };
}

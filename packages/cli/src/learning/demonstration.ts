import type { ChildProcess } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { createInterface } from "node:readline";
import { isatty } from "node:tty";
import { agentEnvironment, type LearningLane, newToken, signalChild, within } from "@laneproof/host";
import spawn from "cross-spawn";
import { EXIT } from "../terminal/exit-code.ts";
import { warn } from "../terminal/print.ts";

const STOP_MS = 3000;

/** How a demonstration ended. `problem` is a sentence, if it was cut short. */
export interface Ending {
  readonly code: number;
  readonly problem?: string;
}

/** The first Enter ends looking around. The second ends all, as closing the browser does. */
export async function byPerson(lane: LearningLane, interrupted: Promise<unknown>): Promise<Ending> {
  warn(
    "Step 1 of 2: sign in and look around in the browser. Open lists, search, and change nothing. Then press Enter here.",
  );
  const lines = createInterface({ input: process.stdin, terminal: false });
  const finished = new Promise<void>((resolve) =>
    lines.once("line", () => {
      lane.endLooking();
      warn(
        "Step 2 of 2: make each change that agents should be able to make. Then press Enter here, or close the browser.",
      );
      lines.once("line", () => resolve());
    }),
  );
  await Promise.race([finished, lane.deserted, interrupted]);
  lines.close();
  process.stdin.destroy();
  return { code: EXIT.holds };
}

export async function byScript(
  lane: LearningLane,
  [program = "", ...args]: readonly string[],
  interrupted: Promise<NodeJS.Signals>,
): Promise<Ending> {
  // The signal is an HTTP request: once it is answered, the script knows that what it sends next counts as a change.
  const path = `/${newToken()}`;
  const server = createServer((request, response) => {
    if (request.url === path) lane.endLooking();
    response.writeHead(request.url === path ? 200 : 404, { "access-control-allow-origin": "*" }).end();
  }).listen(0, "127.0.0.1");
  await once(server, "listening");
  const lookedUrl = `http://127.0.0.1:${(server.address() as AddressInfo).port}${path}`;
  try {
    const filled = args.map((arg) => arg.replaceAll("{cdp}", lane.cdpUrl));
    const env = {
      ...agentEnvironment(process.env),
      LANEPROOF_CDP_URL: lane.cdpUrl,
      LANEPROOF_LOOKED_URL: lookedUrl,
    };
    return await endingOf(spawn(program, filled, { stdio: "inherit", env }), interrupted);
  } catch (error) {
    const { code } = error as NodeJS.ErrnoException;
    const problem = `${JSON.stringify(program)} could not be started (${code}). Check its name and PATH, and give each argument separately.`;
    return { code: EXIT.usage, problem };
  } finally {
    server.close();
    server.closeAllConnections();
  }
}

async function endingOf(child: ChildProcess, interrupted: Promise<NodeJS.Signals>): Promise<Ending> {
  const exited = once(child, "exit") as Promise<[number | null, NodeJS.Signals | null]>;
  const first = await Promise.race([exited, interrupted]);
  if (typeof first === "string") {
    signalChild(child, first, isatty(0));
    if ((await within(STOP_MS, exited)) === "late") signalChild(child, "SIGKILL");
    return { code: EXIT.fails };
  }
  const [code, signal] = first;
  if (code === 0) return { code };
  return {
    code: code ?? EXIT.fails,
    problem: `The script failed (${code ?? signal}), so this holds only what it did until then.`,
  };
}

import { spawn } from "node:child_process";
import { closeSync, mkdirSync, openSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as pause } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import {
  type Declaration,
  type HostFacts,
  HostFactsSchema,
  type LaneNetwork,
  LaneproofError,
  messageOf,
  type OpenedLane,
  parseShape,
} from "@laneproof/core";
import {
  type Certificates,
  fingerprints,
  HostClient,
  HostUnreachable,
  hostWideVariables,
  isHostAlive,
  readHostAddress,
  sandboxWanted,
  within,
} from "@laneproof/host";
import { warn } from "../terminal/print.ts";
import type { HostStart } from "./detached-host.ts";
import { hostEnvironment, laneNetwork } from "./lane-network.ts";

const FACTS_MS = 10_000;
const FIND_MS = 120_000;
const POLL_MS = 100;
const MOST_RETRIES = 3;
const START_AGAIN_MS = 2000;

export interface HostWanted extends Certificates {
  readonly stateDir: string;
  readonly headed: boolean;
  readonly idleMs: number;
  /** Prints nothing of what a new host has to say. */
  readonly quiet?: boolean;
}

/** A paired actor's credential. With a `url`, the state folder is not looked at. */
export interface ActorAccess {
  readonly token: string;
  readonly url: string | undefined;
}

export interface RunningHost {
  readonly url: string;
  readonly client: HostClient;
  readonly facts: HostFacts;
  /** Throws once the state folder no longer has this host, whose port may then be anybody's. That is final. */
  readonly requireAlive: () => Promise<void>;
}

export interface LaneOnHost {
  readonly client: HostClient;
  readonly lane: OpenedLane;
  /** Where the lane differs from what this process asked for, as sentences. */
  readonly differences: readonly string[];
  /** Only for a host that was found through its state folder. */
  readonly requireAlive?: RunningHost["requireAlive"];
}

/** The state folder's host, if one answers. */
export async function runningHost(stateDir: string): Promise<RunningHost | undefined> {
  const address = await readHostAddress(stateDir);
  if (address === undefined) return undefined;
  const client = new HostClient(address);
  let gone = false;
  const requireAlive = async (): Promise<void> => {
    if (!gone && !(await isHostAlive(stateDir, address))) gone = true;
    if (gone) throw new HostUnreachable(address.url, undefined);
  };
  try {
    const facts = parseShape(HostFactsSchema, await client.facts(FACTS_MS), "The host's answer");
    return { url: address.url, client, facts, requireAlive };
  } catch {
    return undefined;
  }
}

/**
 * Opens a lane on the state folder's host, and starts that host if there is none. Any number of processes may
 * do this at once: the folder's lock lets one host live, and the others' starters find it.
 */
export async function openOnHost(
  wanted: HostWanted,
  declaration: Declaration,
  actor?: ActorAccess,
): Promise<LaneOnHost> {
  if (actor && (wanted.clientCertificates?.length || wanted.acceptCertificates?.length)) {
    throw new LaneproofError(
      "INVALID",
      'A paired actor cannot give --client-cert or --accept-cert. Ask the operator to give it to "laneproof serve".',
    );
  }
  if (actor?.url !== undefined) {
    const client = new HostClient({ url: actor.url, token: actor.token, hostMustKnow: actor.token });
    return open(client, await client.facts(FACTS_MS), { ...wanted, stateDir: actor.url }, declaration);
  }
  const network = actor ? undefined : laneNetwork(wanted, process.env);
  const failedOn: number[] = [];
  let startAt = 0;
  for (const deadline = Date.now() + FIND_MS; Date.now() < deadline; await pause(POLL_MS)) {
    let host = await runningHost(wanted.stateDir);
    if (host === undefined && Date.now() >= startAt) {
      await startDetached(wanted);
      startAt = Date.now() + START_AGAIN_MS;
      host = await runningHost(wanted.stateDir);
    }
    if (host === undefined) continue;
    try {
      const client = actor ? new HostClient({ url: host.url, token: actor.token }) : host.client;
      return {
        ...(await open(client, host.facts, wanted, declaration, network)),
        requireAlive: host.requireAlive,
      };
    } catch (error) {
      // A host that is idling out fails in these ways once, and is then gone. If the same host fails twice, or
      // one host after another does, the error is real.
      const stopping =
        error instanceof HostUnreachable ||
        (error instanceof LaneproofError && ["UNAVAILABLE", "INTERNAL"].includes(error.code));
      if (!stopping || failedOn.includes(host.facts.pid) || failedOn.length === MOST_RETRIES) throw error;
      failedOn.push(host.facts.pid);
    }
  }
  throw new LaneproofError(
    "UNAVAILABLE",
    `A host has locked ${wanted.stateDir} and does not answer. Stop that process, or give another --state folder.`,
  );
}

/** A paired actor has no `network`: its lane reaches servers as the host does. */
async function open(
  client: HostClient,
  facts: HostFacts,
  wanted: HostWanted,
  declaration: Declaration,
  network?: LaneNetwork,
): Promise<LaneOnHost> {
  requireFit(facts, network ? { ...wanted, ca: [] } : wanted);
  const lane = await client.open({ ...declaration, network }).catch((error: unknown) => {
    throw fromOlderHost(error, facts, wanted) ?? error;
  });
  const ownProxyUnused = network ? lane.proxyOverruled : hasProxyVariable(process.env);
  const inherited = inheritedSettings(facts, wanted);
  const differences = [
    ...(ownProxyUnused
      ? ["This lane uses the proxy settings of its host's operator, not those of this environment."]
      : []),
    ...(inherited.length > 0
      ? [
          `An earlier run started the host (process ${facts.pid}), and its choice of ${inherited.join(", ")} applies to this lane too. Give another --state folder for a host of your own.`,
        ]
      : []),
  ];
  return { client, lane, differences };
}

/** Every field that is sent is one that this program knows, so a host that does not know it is older. */
function fromOlderHost(
  error: unknown,
  { pid, version }: HostFacts,
  { stateDir }: HostWanted,
): LaneproofError | undefined {
  if (!(error instanceof LaneproofError) || error.code !== "INVALID") return undefined;
  const [, field] = /("[\w.]+") is not a known field/.exec(error.message) ?? [];
  if (field === undefined) return undefined;
  return new LaneproofError(
    "INVALID",
    `The host on ${stateDir} (process ${pid}, version ${version}) is older than this command, and does not know ${field}. Stop it when its lanes have ended, and start it with this version; or give another --state folder.`,
    { cause: error },
  );
}

function hasProxyVariable(env: NodeJS.ProcessEnv): boolean {
  return Object.entries(env).some(([name, value]) => /^https?_proxy$/i.test(name) && value);
}

function inheritedSettings({ startedWith, headed }: HostFacts, wanted: HostWanted): string[] {
  if (startedWith === undefined) return [];
  const own = hostWideVariables(process.env);
  const differing = Object.keys({ ...startedWith, ...own }).filter((name) => startedWith[name] !== own[name]);
  return [...(headed && !wanted.headed ? ["--headed"] : []), ...differing];
}

function requireFit(facts: HostFacts, { stateDir, ca = [], headed }: HostWanted): void {
  const host = `The host on ${stateDir} (process ${facts.pid})`;
  if (!fingerprints(ca).every((one) => facts.ca.includes(one))) {
    throw new LaneproofError(
      "INVALID",
      `${host} was started without that --ca certificate, and a paired actor cannot add one. Ask the operator to give it to "laneproof serve".`,
    );
  }
  const lacks = [
    ...(headed && !facts.headed ? ["--headed"] : []),
    ...(facts.startedWith?.LANEPROOF_NO_SANDBOX !== undefined && sandboxWanted()
      ? ["Chromium's sandbox"]
      : []),
  ];
  if (lacks.length === 0) return;
  throw new LaneproofError(
    "INVALID",
    `${host} was started without ${lacks.join(" and ")}, which would apply to all its lanes. Give another --state folder, or try again when that host has stopped.`,
  );
}

/** Resolves once the new host is ready, or has found the folder locked. */
async function startDetached(wanted: HostWanted): Promise<void> {
  const logFile = join(wanted.stateDir, "host.log");
  const log = openLog(wanted.stateDir, logFile);
  // It shares no stream and no process group with its starter, so it holds no pipe open and hears no Ctrl-C.
  const child = spawn(process.execPath, [fileURLToPath(new URL("detached-host.js", import.meta.url))], {
    detached: true,
    env: hostEnvironment(process.env),
    stdio: ["ignore", log, log, "ipc"],
    windowsHide: true,
  });
  closeSync(log);
  const told = new Promise<HostStart>((resolve) => {
    child.once("message", (start) => resolve(start as HostStart));
    child.on("error", ({ message }) => resolve({ kind: "failed", message }));
    child.once("close", () => resolve({ kind: "failed", message: `It ended at once. See ${logFile}.` }));
  });
  // The host is shared, so it gets no key of this run.
  child.send({ ...wanted, clientCertificates: undefined });
  const start = await within(FIND_MS, told);
  if (child.connected) child.disconnect();
  child.unref();
  if (start !== "late" && start.kind === "ready" && !wanted.quiet)
    for (const problem of start.problems) warn(problem);
  if (start !== "late" && start.kind === "failed")
    throw new LaneproofError("UNAVAILABLE", `The host did not start. ${start.message}`);
}

function openLog(stateDir: string, logFile: string): number {
  try {
    mkdirSync(stateDir, { recursive: true, mode: 0o700 });
    return openSync(logFile, "a", 0o600);
  } catch (cause) {
    throw new LaneproofError(
      "INVALID",
      `The state folder ${stateDir} cannot be used (${messageOf(cause)}). Give --state a folder that you can write to.`,
      { cause },
    );
  }
}

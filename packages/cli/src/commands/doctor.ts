import { constants, existsSync } from "node:fs";
import { access, stat } from "node:fs/promises";
import { dirname, join } from "node:path";
import { LaneproofError, messageOf } from "@laneproof/core";
import { trialBrowser } from "@laneproof/host";
import { readSigningKey } from "@laneproof/reports";
import { keyId, readPublicKey } from "@laneproof/verify";
import { findDevice, keyCustodyOf } from "@laneproof/store";
import type { Command } from "commander";
import { runningHost } from "../host/find-host.ts";
import { type LaneTrials, trialLanes } from "../host/trial-lanes.ts";
import { path } from "../input/flags.ts";
import { stateDirOf, stateOption } from "../input/state-dir.ts";
import { codeOf } from "../running/child.ts";
import { EXIT } from "../terminal/exit-code.ts";
import { sayJson, sayTable } from "../terminal/print.ts";

/** A slot's deepest files are about 160 characters below the state folder, and Chromium on Windows stops at 260. */
const MOST_WINDOWS_PATH = 100;
const STOP_SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** The detail of a warning or a problem says how to fix it. Only a problem fails the command. */
interface Finding {
  readonly status: "ok" | "warning" | "problem" | "not-checked";
  readonly detail: string;
}

export function define(command: Command): void {
  command
    .addOption(stateOption())
    .option("--key <file>", "a signing key to check, with its FILE.pub", path)
    .option("--json", "print the result as JSON")
    .action(doctor);
}

async function doctor({ state, key, json }: { state?: string; key?: string; json?: boolean }): Promise<void> {
  const stateDir = stateDirOf({ state });
  const basics = { ...(await examineBrowser(stateDir)), state: await examineState(stateDir).catch(problem) };
  const findings = {
    ...basics,
    custody: await examineCustody(stateDir).catch(problem),
    ...(await examineLanes(stateDir, basics)),
    keys: await examineKey(key).catch(problem),
  };
  const checks = Object.entries(findings).map(([name, finding]) => ({ name, ...finding }));
  const ok = checks.every(({ status }) => status !== "problem");
  if (json) sayJson({ ok, checks });
  else sayTable(checks.map(({ name, status, detail }) => [name, status, detail]));
  process.exitCode = ok ? EXIT.holds : EXIT.fails;
}

async function examineBrowser(stateDir: string): Promise<{ browser: Finding; sandbox: Finding }> {
  try {
    const { version, executable, sandbox, notice } = await trialBrowser(stateDir);
    const starts = `${version} starts, from ${executable}.`;
    const fix =
      process.getuid?.() === 0
        ? "It cannot run as root: run laneproof as another user."
        : "Unset LANEPROOF_NO_SANDBOX, and take --no-sandbox out of any script that wraps the browser.";
    return {
      browser:
        notice === undefined
          ? { status: "ok", detail: starts }
          : { status: "warning", detail: `${starts} ${notice}` },
      sandbox: sandbox
        ? { status: "ok", detail: "Chromium starts with its sandbox on." }
        : { status: "warning", detail: `Chromium's sandbox is off. ${fix}` },
    };
  } catch (error) {
    return {
      browser: problem(error),
      sandbox: { status: "not-checked", detail: "It needs a browser that starts." },
    };
  }
}

async function examineLanes(
  stateDir: string,
  { browser, state }: Record<"browser" | "state", Finding>,
): Promise<Record<keyof LaneTrials, Finding>> {
  const both = (finding: Finding): Record<keyof LaneTrials, Finding> => ({ lane: finding, slot: finding });
  if (state.status === "problem")
    return both({ status: "not-checked", detail: "It needs a sound state folder." });
  if (browser.status === "problem" && (await runningHost(stateDir)) === undefined)
    return both({ status: "not-checked", detail: "It needs a browser that starts." });
  // A first Ctrl-C lets the trial end, so that it removes its slot.
  let signalled: NodeJS.Signals | undefined;
  const defer = (signal: NodeJS.Signals): void => void (signalled = signal);
  for (const signal of STOP_SIGNALS) process.once(signal, defer);
  try {
    const { lane, slot } = await trialLanes(stateDir);
    return { lane: findingOf("A lane", lane), slot: findingOf("A lane on a new slot", slot) };
  } catch (error) {
    return both(problem(error));
  } finally {
    for (const signal of STOP_SIGNALS) process.off(signal, defer);
    if (signalled) process.exit(codeOf(signalled));
  }
}

function findingOf(what: string, trial: LaneTrials["lane"]): Finding {
  if (trial.status === "fulfilled")
    return { status: "ok", detail: `${what} loaded a page, in ${trial.value}.` };
  const reason: unknown = trial.reason;
  // An organisation's policy need not allow a page on loopback.
  return reason instanceof LaneproofError && reason.code.endsWith("_DENIED")
    ? { status: "not-checked", detail: `The host's policy does not allow the trial. ${reason.message}` }
    : problem(reason);
}

/** Only looks: it makes no folder and takes no lock. */
async function examineState(stateDir: string): Promise<Finding> {
  let nearest = stateDir;
  while (!existsSync(nearest) && dirname(nearest) !== nearest) nearest = dirname(nearest);
  const writable = await access(nearest, constants.W_OK | constants.X_OK).then(
    () => true,
    () => false,
  );
  if (!writable || !(await stat(nearest)).isDirectory()) {
    return problem(`${nearest} is not a folder that you can write to. Give another --state folder.`);
  }
  if (process.platform === "win32" && stateDir.length > MOST_WINDOWS_PATH) {
    return {
      status: "warning",
      detail: `Chromium may fail to keep a slot's data under so long a path as ${stateDir}. Give a --state folder of at most ${MOST_WINDOWS_PATH} characters.`,
    };
  }
  if (nearest !== stateDir) return { status: "ok", detail: `${stateDir} is made at its first use.` };

  const addressFile = join(stateDir, "serve.json");
  if (existsSync(addressFile) && (await isOpenToOthers(addressFile))) {
    return problem(
      `Other users may read the operator's token in ${addressFile}. Stop the host and start it again, which makes a new one.`,
    );
  }
  if (await isOpenToOthers(stateDir)) {
    return {
      status: "warning",
      detail: `Other users may enter ${stateDir}. Set its mode to 700, as the next host will.`,
    };
  }
  const host = await runningHost(stateDir);
  if (host)
    return {
      status: "ok",
      detail: `${stateDir} has a host at ${host.url} (process ${host.facts.pid}, version ${host.facts.version}).`,
    };
  if (!existsSync(addressFile))
    return { status: "ok", detail: `${stateDir} has no host now. "laneproof run" starts one.` };
  return {
    status: "warning",
    detail: `The host named in ${addressFile} does not answer. If it has died, the next "laneproof run" replaces it and writes its lanes' records.`,
  };
}

/** A folder that has no device yet is told where its key would go. */
async function examineCustody(stateDir: string): Promise<Finding> {
  const device = await findDevice(stateDir);
  const whose = device === undefined ? "The host's key will be" : `The key of ${device.id} is`;
  if ((await keyCustodyOf(stateDir)) === "keyring")
    return { status: "ok", detail: `${whose} in the system's keyring.` };
  const file = join(stateDir, "device.key");
  if (device !== undefined && (await isOpenToOthers(file)))
    return problem(`Other users may read ${file}. Set its mode to 600.`);
  return {
    status: "warning",
    detail: `${whose} in a 0600 file, ${file}, which this user's programs can read. A new state folder uses the system's keyring if one answers and LANEPROOF_KEYS is unset.`,
  };
}

async function examineKey(file: string | undefined): Promise<Finding> {
  if (file === undefined) {
    return {
      status: "not-checked",
      detail: 'Give --key FILE to check a signing key. "laneproof keygen --out FILE" makes one.',
    };
  }
  const id = keyId((await readSigningKey(file)).privateKey);
  if (await isOpenToOthers(file))
    return problem(`Other users may read ${file}. Set its mode to 600, or make a new key if they may have.`);
  if (!existsSync(`${file}.pub`))
    return {
      status: "warning",
      detail: `${file}.pub is missing, and verifying needs it. "openssl pkey -pubout" makes it from the key.`,
    };
  if (keyId(await readPublicKey(`${file}.pub`)) !== id) {
    return problem(
      `${file}.pub belongs to another key, so runs signed with ${file} will not verify. Restore the right one, or make a new pair.`,
    );
  }
  return { status: "ok", detail: `${file} and its .pub are the pair ${id}.` };
}

/** Windows has access lists instead of modes, and they are not examined. */
async function isOpenToOthers(entry: string): Promise<boolean> {
  return process.platform !== "win32" && ((await stat(entry)).mode & 0o077) !== 0;
}

function problem(cause: unknown): Finding {
  return { status: "problem", detail: messageOf(cause) };
}

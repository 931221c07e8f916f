import { join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { type HostOptions, startHost } from "@laneproof/host";
import { type Command, Option } from "commander";
import { watchProcess } from "../host/shutdown.ts";
import {
  addCertificateFlags,
  type CertificateFlags,
  splitCertificateFlags,
} from "../input/certificate-flags.ts";
import { readCertificateFlags } from "../input/certificates.ts";
import { readTextFile } from "../input/files.ts";
import { path, wholeNumber } from "../input/flags.ts";
import { stateDirOf, stateOption } from "../input/state-dir.ts";
import { say, warn } from "../terminal/print.ts";

const DAY_MS = 86_400_000;
const SPARES = 2;
const keepFigure = wholeNumber(1, 1_000_000_000);

interface ServeFlags extends CertificateFlags {
  state?: string;
  port: number;
  store?: string;
  storeTtlMs?: number;
  listen?: string;
  bind?: string;
  tlsCert?: string;
  tlsKey?: string;
  policy?: string;
  policyKey?: string;
  headed?: boolean;
  graceMs?: number;
  idleMs?: number;
  keepDays?: number;
  keepLanes?: number;
  keepAuditDays?: number;
  keepAuditEntries?: number;
  spares?: number;
}

export function define(command: Command): void {
  command
    .addOption(stateOption())
    .option("--port <n>", "the port on 127.0.0.1; 0 picks a free one", wholeNumber(0, 65_535), 0)
    .addOption(
      new Option("--store <url>", "a PostgreSQL database to share with other hosts, from now on").env(
        "LANEPROOF_STORE",
      ),
    )
    .option(
      "--store-ttl-ms <n>",
      "how long the other hosts wait for this one before they give it up (default: 10000)",
      wholeNumber(1000, DAY_MS),
    )
    .option("--listen <url>", "also serve other machines, at this https:// address")
    .option("--bind <address>", "the local address for --listen (default: that of its name)")
    .option("--tls-cert <file>", "the PEM certificate for --listen", path)
    .option("--tls-key <file>", "its PEM key", path)
    .option("--policy <url|file>", "another host, or a signed bundle, to follow from now on", path)
    .option("--policy-key <file>", "the public key that must have signed the policy", path)
    .option("--headed", "show the browser's windows")
    .option(
      "--grace-ms <n>",
      "how long an expired lane waits for a handoff (default: 300000)",
      wholeNumber(0, DAY_MS),
    )
    .option("--idle-ms <n>", "exit after this long without a lane (default: never)", wholeNumber(1, DAY_MS))
    .option(
      "--spares <n>",
      `never-used contexts to keep ready for new lanes (default: ${SPARES}, or 0 with --headed)`,
      wholeNumber(0, 64),
    )
    .option("--keep-days <n>", "how long ended lanes are kept; remembered (default: 30)", keepFigure)
    .option("--keep-lanes <n>", "how many ended lanes are kept; remembered (default: 10000)", keepFigure)
    .option("--keep-audit-days <n>", "how long audit entries are kept; remembered (default: 365)", keepFigure)
    .option("--keep-audit-entries <n>", "how many are kept; remembered (default: 1000000)", keepFigure)
    .action(serve);
  addCertificateFlags(command);
}

async function serve(flags: ServeFlags): Promise<void> {
  const [certificateFlags, others] = splitCertificateFlags(flags);
  const {
    state,
    policy,
    policyKey,
    listen,
    bind,
    tlsCert,
    tlsKey,
    keepDays,
    keepLanes,
    keepAuditDays,
    keepAuditEntries,
    ...rest
  } = others;
  hideStorePassword(rest.store);
  const stateDir = stateDirOf({ state });
  const untilStopped = watchProcess();
  const host = await startHost({
    // In a browser that shows its windows, each spare would be an empty one.
    spares: rest.headed ? 0 : SPARES,
    ...rest,
    stateDir,
    retention: { days: keepDays, lanes: keepLanes, auditDays: keepAuditDays, auditEntries: keepAuditEntries },
    onProblem: warn,
    listen: await listenOptions({ listen, bind, tlsCert, tlsKey }),
    policy: await policySource(policy, policyKey),
    ...(await readCertificateFlags(certificateFlags)),
  });
  say(
    `Serving ${[host.url, host.tlsUrl].filter(Boolean).join(" and ")} with ${host.browser.version}. The operator's token is in ${join(stateDir, "serve.json")}.`,
  );
  await untilStopped(host);
}

/** Other users can read a process's arguments. On Linux and macOS, a title takes their place. */
function hideStorePassword(store = ""): void {
  if (!/:\/\/[^/]*:.*@|password=/.test(store) || !process.argv.some((arg) => arg.includes(store))) return;
  process.title = "laneproof serve";
  warn(
    "--store holds a password, which other users can read in the arguments of whatever started this host. Give it in LANEPROOF_STORE_PASSWORD.",
  );
}

async function listenOptions(flags: Partial<ServeFlags>): Promise<HostOptions["listen"]> {
  const { listen, bind, tlsCert, tlsKey } = flags;
  if ((listen ?? bind ?? tlsCert ?? tlsKey) === undefined) return undefined;
  if (listen === undefined || tlsCert === undefined || tlsKey === undefined) {
    throw new LaneproofError(
      "INVALID",
      "Listening beyond loopback needs TLS. Give all of --listen https://NAME:PORT, --tls-cert and --tls-key.",
    );
  }
  const cert = await readTextFile(tlsCert, `--tls-cert ${tlsCert}`);
  return { url: listen, address: bind, cert, key: await readTextFile(tlsKey, `--tls-key ${tlsKey}`) };
}

async function policySource(source?: string, keyFile?: string): Promise<HostOptions["policy"]> {
  if (source === undefined && keyFile === undefined) return undefined;
  if (source === undefined || keyFile === undefined)
    throw new LaneproofError("INVALID", "--policy and --policy-key need each other. Give both.");
  const { publicPem, readPublicKeyOf } = await import("@laneproof/verify");
  const publicKey = publicPem(await readPublicKeyOf("--policy-key", keyFile));
  return { source, publicKey, onProblem: (message) => warn(`${message} The last good policy holds.`) };
}

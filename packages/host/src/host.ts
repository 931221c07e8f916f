import type { SpanRecord } from "@laneproof/core";
import { openDevice } from "@laneproof/store";
import { diskFailureOf } from "./api/problem.ts";
import { serveApi } from "./api/server.ts";
import { type ListenOptions, parseListen } from "./api/tls-listener.ts";
import { findBrowser } from "./browser/find.ts";
import { SharedBrowser } from "./browser/shared-browser.ts";
import { Doors } from "./doors.ts";
import { DurableLedger } from "./effects/durable-ledger.ts";
import { SharedLedger } from "./effects/shared-ledger.ts";
import { healthCheck } from "./health.ts";
import { hostFacts } from "./host-facts.ts";
import { removeChosenFiles } from "./lane/chosen-files.ts";
import type { LaneObserver } from "./lane/observer.ts";
import type { Grounds } from "./lane/open-lane.ts";
import { OwedEndings } from "./lane/owed-endings.ts";
import { Records } from "./lane/records.ts";
import { Spares } from "./lane/spares.ts";
import { Lanes } from "./lanes.ts";
import { dutiesOf } from "./membership/duties.ts";
import { openHostsStore, type StoreOptions } from "./membership/host-store.ts";
import { ALONE } from "./membership/membership.ts";
import { SlotOwnership } from "./membership/other-hosts.ts";
import { createDoorIdentity, parseProxySettings, trustsMore } from "./network-door/index.ts";
import { keptRetention, type Retention } from "./retention/settings.ts";
import { Sweeper } from "./retention/sweeper.ts";
import { Slots } from "./slots/slots.ts";
import { Audience } from "./presentation/audience.ts";
import { openGovernance, type PolicySource } from "./policy/governance.ts";
import { openKeeper } from "./sessions/keeper.ts";
import { lockStateFolder } from "./state-folder.ts";
import { newToken } from "./token.ts";
import { openTracing, Trace } from "./tracing.ts";

const DEFAULT_GRACE_MS = 300_000;

export interface HostOptions extends StoreOptions {
  /** The folder for the host's state. It has one host at a time. */
  readonly stateDir: string;
  /** Default: a free one. */
  readonly port?: number;
  /** Also serves other machines, over TLS. Default: only 127.0.0.1 is listened on. */
  readonly listen?: ListenOptions;
  /** PEM certificates to trust for upstream servers, beside the usual roots. */
  readonly ca?: readonly string[];
  /** A signed policy to follow. Default: the one that the state folder already has, if any. */
  readonly policy?: PolicySource;
  /** Shows the browser's windows. Default: false. */
  readonly headed?: boolean;
  /** How long a lane whose lease has expired waits for a handoff before it is released. Default: 5 minutes. */
  readonly graceMs?: number;
  /** The host closes itself after this long without a lane. Default: never. */
  readonly idleMs?: number;
  /** How many never-used contexts to keep ready, so that a lane opens at once. Default: none. */
  readonly spares?: number;
  /** How much history to keep. The state folder remembers each figure that is given, for later hosts there. */
  readonly retention?: Partial<Retention>;
  /** Is told when work that no caller waits for has failed, and when a shared store is lost or back. */
  readonly onProblem?: (message: string) => void;
  /** Gives the addresses of a name. Default: the system's resolver. */
  readonly resolve?: (hostname: string) => Promise<string[]>;
  /** Where HTTPS_PROXY, HTTP_PROXY and NO_PROXY are read. Default: this process's environment. */
  readonly env?: Readonly<Record<string, string | undefined>>;
  /** For a host that one client starts for all: `ca` and the process's own trust then reach no lane. Default: false. */
  readonly onDemand?: boolean;
  /** Is told of each finished span. */
  readonly onSpan?: (span: SpanRecord) => void;
}

type StopReason = "cancelled" | "crashed";
type Undoing = (reason: StopReason) => unknown;

export interface Host {
  readonly url: string;
  /** With `listen`: the address for other machines. */
  readonly tlsUrl?: string | undefined;
  /** The operator's token. */
  readonly token: string;
  readonly browser: {
    readonly executable: string;
    readonly version: string;
    readonly commandLine: readonly string[];
    readonly sandbox: boolean;
  };
  /** Resolves once the host has stopped, whether by `close` or for being idle. */
  readonly closed: Promise<void>;
  /** Ends every lane with a record, which gives `reason` (default: `cancelled`), then the browser. */
  close(reason?: StopReason): Promise<void>;
}

/** Starts a host in this process, and writes `serve.json` in its state folder once it is ready. */
export function startHost(options: HostOptions): Promise<Host> {
  return startObservedHost(options, undefined);
}

/** The same, for `learn`. It is no part of the package's API. */
export async function startObservedHost(
  options: HostOptions,
  observer: LaneObserver | undefined,
): Promise<Host> {
  const undo: Undoing[] = [];
  let stop: (reason: StopReason) => void = () => undefined;
  const closed = new Promise<StopReason>((resolve) => (stop = resolve)).then((why) => unwind(undo, why));
  const close = (reason?: StopReason): Promise<void> => {
    stop(reason === "crashed" ? reason : "cancelled");
    return closed;
  };
  try {
    return {
      ...(await assemble(
        options,
        observer,
        (step) => undo.push(step),
        () => stop("cancelled"),
      )),
      closed,
      close,
    };
  } catch (error) {
    await close();
    throw diskFailureOf(error) ?? error;
  }
}

async function assemble(
  options: HostOptions,
  observer: LaneObserver | undefined,
  onClose: (step: Undoing) => void,
  stop: () => void,
): Promise<Pick<Host, "url" | "tlsUrl" | "token" | "browser">> {
  const executable = findBrowser();
  const { env = process.env } = options;
  parseProxySettings(env);
  if (options.listen) parseListen(options.listen);
  const folder = await lockStateFolder(options.stateDir);
  onClose(() => folder.unlock());
  await removeChosenFiles(folder.path);
  const retention = await keptRetention(folder.path, options.retention);
  const tracing = openTracing({ onSpan: options.onSpan });
  onClose(() => tracing.close());
  const device = await openDevice(folder.path);
  const { store, effectsKey, membership } = await openHostsStore(folder.path, device, options);
  onClose(() => store.close());
  const governance = await openGovernance(
    { stateDir: folder.path, device, store, membership },
    new Trace(tracing.tracer),
    options,
  );
  onClose(() => governance.close());
  const ledger = membership
    ? new SharedLedger(store, effectsKey, membership)
    : await DurableLedger.recover(store.effects, effectsKey);
  const records = new Records(store, ledger, await OwedEndings.open(folder.path));
  onClose(() => membership?.leave());
  onClose(() => records.close());
  // A host that shares its store does this as it joins, and from then on for every host that is lost.
  if (!membership) await records.fileCrashed();
  const { audit } = governance;
  const sweeper = new Sweeper({
    chosen: retention,
    sharesStore: membership !== undefined,
    store,
    audit,
    now: () => (membership ?? ALONE).now(),
    stateDir: folder.path,
    onProblem: options.onProblem,
  });
  onClose(() => sweeper.close());
  records.onFiled = () => sweeper.laneEnded();

  const identity = await createDoorIdentity();
  const settings = { executable, headed: options.headed ?? false, spkiHash: identity.spkiHash };
  const shared = new SharedBrowser(settings, folder.path);
  onClose(() => shared.close());
  const { facts } = await shared.running();

  const { ca = [], ...roots } = options.onDemand
    ? { bundledRoots: trustsMore(process.env) }
    : { ca: options.ca };
  const doors = new Doors(identity, { ca, ...roots, resolve: options.resolve, env });
  onClose(() => doors.close());
  const spares = new Spares(options.spares ?? 0, shared, doors);
  onClose(() => spares.close());
  const grounds: Grounds = {
    stateDir: folder.path,
    store,
    membership: membership ?? ALONE,
    slots: new Slots(
      folder.path,
      settings,
      shared,
      spares,
      membership && new SlotOwnership(store.hosts, membership),
    ),
    spares,
    graceMs: options.graceMs ?? DEFAULT_GRACE_MS,
    epochFloor: await store.lanes.highestEpoch(),
    audience: new Audience(),
    governance,
    keeper: openKeeper(folder.path, governance, ca),
    doors,
    ledger,
    records,
    observer,
  };

  let idleTimer: NodeJS.Timeout | undefined;
  const watchIdle = (): void => {
    clearTimeout(idleTimer);
    if (options.idleMs !== undefined && lanes.idle)
      idleTimer = setTimeout(stopIfDone, options.idleMs).unref();
  };
  // A door that still listens for a late answer keeps the host up.
  const stopIfDone = (): void => (doors.allClosed ? stop() : watchIdle());
  const lanes = new Lanes(grounds, watchIdle);
  const token = newToken();
  const api = await serveApi({
    port: options.port ?? 0,
    listen: options.listen,
    token,
    lanes,
    tracer: tracing.tracer,
    facts: hostFacts(options, ca),
    health: healthCheck(shared, grounds),
  });
  for (const port of api.ports) doors.ownPorts.add(port);
  onClose(() => api.close());
  onClose(() => folder.withdraw());
  onClose((reason) => Promise.all([lanes.close(reason), folder.announceStop()]));
  await membership?.join(dutiesOf(lanes, api.tlsUrl ?? api.url, options.onProblem));
  await folder.announce({ url: api.url, token });
  watchIdle();
  return { url: api.url, tlsUrl: api.tlsUrl, token, browser: facts };
}

/** Runs every step, last first, and only then throws the first failure. */
async function unwind(steps: readonly Undoing[], reason: StopReason): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps.toReversed())
    await Promise.resolve(reason)
      .then(step)
      .catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}

import { existsSync } from "node:fs";
import { join } from "node:path";
import { LaneproofError, type Person } from "@laneproof/core";
import { openDevice } from "@laneproof/store";
import type { Tracer } from "@opentelemetry/api";
import { healthCheck } from "./api/health.ts";
import { hostFacts } from "./api/host-facts.ts";
import { diskFailureOf } from "./api/problem.ts";
import { type LedgerCalls, ledgerCalls } from "./api/stopped-ledger.ts";
import { parseListen } from "./api/tls-listener.ts";
import { BrowserChoice } from "./browser/choice.ts";
import { removeChosenFiles } from "./browser/files/chosen-files.ts";
import { SharedBrowser } from "./browser/shared-browser.ts";
import { HostClient } from "./client/host-client.ts";
import type { Founded } from "./client/policy-client.ts";
import { type OpenedStore, openHostStore } from "./cluster/host-store.ts";
import { SINGLE_HOST } from "./cluster/membership.ts";
import { SlotOwnership } from "./cluster/other-hosts.ts";
import { openCollectionStore } from "./collections/collection-store.ts";
import { Consoles } from "./console-server/consoles.ts";
import type { Host, HostOptions, StopReason } from "./host-options.ts";
import { BrowsingWriter } from "./lane/browsing-log.ts";
import { Lanes } from "./lane/lanes.ts";
import type { LaneObserver } from "./lane/observer.ts";
import type { LaneServices } from "./lane/open-lane.ts";
import { PendingEndings } from "./lane/pending-endings.ts";
import { Records } from "./lane/records.ts";
import { Spares } from "./lane/spares.ts";
import { DurableLedger } from "./ledger/durable-ledger.ts";
import { SharedLedger } from "./ledger/shared-ledger.ts";
import { trustsMore } from "./http/certificates.ts";
import { Doors } from "./network-door/doors.ts";
import { parseOperatorCertificates } from "./network-door/tls/origin-certificates.ts";
import { trustStoresOf } from "./network-door/tls/system-roots.ts";
import { createDoorIdentity } from "./network-door/identity.ts";
import { parseProxySettings } from "./network-door/connection/upstream-proxy.ts";
import { type Governance, openGovernance } from "./policy/governance.ts";
import { keptRetention } from "./retention/settings.ts";
import { Sweeper } from "./retention/sweeper.ts";
import { alreadyGone } from "./runtime/deadline.ts";
import { lockStateFolder } from "./runtime/state-folder.ts";
import { newToken } from "./runtime/token.ts";
import { openTracing, Trace } from "./runtime/tracing.ts";
import { Slots } from "./slots/slots.ts";

const DEFAULT_GRACE_MS = 300_000;

type Cleanup = (reason: StopReason) => unknown;
type OnClose = (step: Cleanup) => void;

interface State extends OpenedStore {
  readonly governance: Governance;
  readonly tracer: Tracer;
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
  const cleanups: Cleanup[] = [];
  let stop: (reason: StopReason) => void = () => undefined;
  const closed = new Promise<StopReason>((resolve) => (stop = resolve)).then((why) => unwind(cleanups, why));
  const close = (reason?: StopReason): Promise<void> => {
    stop(reason === "crashed" ? reason : "cancelled");
    return closed;
  };
  try {
    return {
      ...(await assemble(
        options,
        observer,
        (step) => cleanups.push(step),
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
  onClose: OnClose,
  stop: () => void,
): Promise<Pick<Host, "url" | "tlsUrl" | "token" | "browser">> {
  const choice = new BrowserChoice();
  const { env = process.env } = options;
  parseProxySettings(env);
  const certificates = parseOperatorCertificates(options);
  if (options.listen) parseListen(options.listen);
  const folder = await lockFolder(options.stateDir, onClose);
  const identity = createDoorIdentity();
  const settings = { choice, headed: options.headed ?? false, spkiHash: identity.spkiHash };
  const shared = new SharedBrowser(settings, folder.path);
  onClose(() => shared.close());
  // The browser starts while the store opens. A failure is thrown below, where its facts are needed.
  const starting = shared.running();
  starting.catch(alreadyGone);
  await removeChosenFiles(folder.path);
  const retention = await keptRetention(folder.path, options.retention);
  const { store, effectsKey, membership, governance, tracer } = await openState(
    folder.path,
    options,
    onClose,
  );
  const ledger = membership
    ? new SharedLedger(store, effectsKey, membership)
    : await DurableLedger.recover(store.effects, effectsKey);
  const records = new Records(store, ledger, await PendingEndings.open(folder.path));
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
    now: () => (membership ?? SINGLE_HOST).now(),
    stateDir: folder.path,
    onProblem: options.onProblem,
  });
  onClose(() => sweeper.close());
  records.onFiled = () => sweeper.laneEnded();

  const { serveApi } = await import("./api/server.ts");
  const { facts } = await starting;
  if (choice.notice !== undefined) options.onProblem?.(choice.notice);

  const trust = options.onDemand
    ? { bundledRoots: trustsMore(process.env) }
    : { ...certificates, stores: [trustStoresOf(process.env)] };
  const ca = options.onDemand ? [] : certificates.ca;
  const doors = new Doors(identity, { ...trust, resolve: options.resolve, env });
  onClose(() => doors.close());
  const spares = new Spares(options.spares ?? 0, shared, doors);
  onClose(() => spares.close());
  const ownership = membership && new SlotOwnership(store.hosts, membership);
  const slots = new Slots({ stateDir: folder.path, settings, shared, spares, ownership });
  const consoles = new Consoles();
  const parts = {
    stateDir: folder.path,
    store,
    membership: membership ?? SINGLE_HOST,
    governance,
    doors,
    ledger,
    records,
  };
  const laneServices: LaneServices = {
    ...parts,
    reserveBrowser: (...args) => slots.reserve(...args),
    reveal: (...args) => consoles.reveal(...args),
    graceMs: options.graceMs ?? DEFAULT_GRACE_MS,
    browsingWriter: new BrowsingWriter(store.lanes),
    epochFloor: await store.lanes.highestEpoch(),
    observer,
  };

  let idleTimer: NodeJS.Timeout | undefined;
  const watchIdle = (): void => {
    clearTimeout(idleTimer);
    if (options.idleMs !== undefined && lanes.idle)
      idleTimer = setTimeout(stopIfDone, options.idleMs).unref();
  };
  // A door that still listens for a late answer keeps the host up, and so does a person who reads about an ended lane.
  const stopIfDone = (): void => (doors.allClosed && consoles.viewers.size === 0 ? stop() : watchIdle());
  const lanes = new Lanes(laneServices, watchIdle);
  const collections = openCollectionStore(folder.path, governance, ca);
  const token = newToken();
  const api = await serveApi({
    port: options.port ?? 0,
    listen: options.listen,
    token,
    services: { ...parts, lanes, spares, slots, consoles, collections },
    tracer,
    facts: hostFacts(options, ca),
    health: healthCheck(shared, parts),
  });
  for (const port of api.ports) doors.ownPorts.add(port);
  onClose(() => api.close());
  onClose(() => folder.withdraw());
  onClose((reason) => Promise.all([lanes.close(reason), folder.announceStop()]));
  await membership?.join({
    url: api.tlsUrl ?? api.url,
    device: governance.device.id,
    catchUpOnPolicy: (latest) => governance.inForce.catchUp(latest),
    shutDoors: () => lanes.all().forEach((lane) => lane.cutOff()),
    endLanes: () => lanes.endAll("host-lost"),
    recoverLostHosts: () => records.fileCrashed(),
    tell: (message) => options.onProblem?.(message),
  });
  await folder.announce({ url: api.url, token });
  watchIdle();
  return { url: api.url, tlsUrl: api.tlsUrl, token, browser: facts };
}

/** Sets up an administration in a state folder that has no host now. It needs no browser. */
export function foundAdministration(stateDir: string, people: readonly Person[]): Promise<Founded> {
  return withoutHost(stateDir, ({ governance }, trace) => governance.administration.found(people, trace));
}

/**
 * Runs `work` on the ledger of a state folder that has no host, under the folder's lock, with the API's rights and audit.
 * Without a person's `credential`, the caller is the operator.
 */
export async function withStoppedLedger<Result>(
  stateDir: string,
  credential: string | undefined,
  work: (calls: LedgerCalls) => Promise<Result>,
): Promise<Result> {
  // A shared store is written only by its members.
  if (existsSync(join(stateDir, "store.json"))) {
    const host = await startHost({ stateDir });
    return work(new HostClient({ url: host.url, token: credential ?? host.token })).finally(() =>
      host.close(),
    );
  }
  // An empty list would be misread as "no effect is unknown".
  if (!["laneproof.db", "audit.log"].some((name) => existsSync(join(stateDir, name))))
    throw new LaneproofError(
      "UNAVAILABLE",
      `No host has run on ${stateDir}, so it has no ledger. Check --state, or start one there with "laneproof serve".`,
    );

  return withoutHost(stateDir, async (state, trace) => {
    const ledger = await DurableLedger.recover(state.store.effects, state.effectsKey);
    return work(ledgerCalls({ ...state, ledger }, credential, trace));
  });
}

async function withoutHost<Result>(
  stateDir: string,
  work: (state: State, trace: Trace) => Promise<Result>,
): Promise<Result> {
  const cleanups: Cleanup[] = [];
  const onClose: OnClose = (step) => cleanups.push(step);
  try {
    const state = await openState((await lockFolder(stateDir, onClose)).path, {}, onClose);
    return await work(state, new Trace(state.tracer));
  } finally {
    await unwind(cleanups, "cancelled");
  }
}

async function lockFolder(stateDir: string, onClose: OnClose): ReturnType<typeof lockStateFolder> {
  const folder = await lockStateFolder(stateDir);
  onClose(() => folder.unlock());
  return folder;
}

/** The store, audit log and policy of a folder whose lock is held. */
async function openState(
  stateDir: string,
  options: Omit<HostOptions, "stateDir">,
  onClose: OnClose,
): Promise<State> {
  const tracing = openTracing({ onSpan: options.onSpan });
  onClose(() => tracing.close());
  const { tracer } = tracing;
  const device = await openDevice(stateDir);
  const opened = await openHostStore(stateDir, device, options);
  onClose(() => opened.store.close());
  const governance = await openGovernance({ stateDir, device, ...opened }, new Trace(tracer), options);
  onClose(() => governance.close());
  return { ...opened, governance, tracer };
}

/** Runs every step, last first, and only then throws the first failure. */
async function unwind(steps: readonly Cleanup[], reason: StopReason): Promise<void> {
  const failures: unknown[] = [];
  for (const step of steps.toReversed())
    await Promise.resolve(reason)
      .then(step)
      .catch((error: unknown) => failures.push(error));
  if (failures.length > 0) throw failures[0];
}

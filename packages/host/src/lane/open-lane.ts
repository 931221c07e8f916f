import { access, constants, mkdir } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import {
  asEpoch,
  decideWithin,
  formatDeclaration,
  type LaneFacts,
  LaneproofError,
  type LaneTerms,
  mayHold,
  messageOf,
  parseRequest,
  slotOf,
  termsWithin,
} from "@laneproof/core";
import type { Store } from "@laneproof/store";
import { Pages } from "../browser/contexts/pages.ts";
import { Downloads } from "../browser/files/downloads.ts";
import { Uploads } from "../browser/files/uploads.ts";
import { Causes } from "../causes/causes.ts";
import type { Membership } from "../cluster/membership.ts";
import type { DurableLedger } from "../ledger/durable-ledger.ts";
import { HeldPictures } from "../ledger/held-pictures.ts";
import { HeldRequests } from "../ledger/held-requests.ts";
import { LaneEffects } from "../ledger/lane-effects.ts";
import { LookUps } from "../ledger/look-ups.ts";
import { OutcomeTracker } from "../ledger/outcome-tracker.ts";
import { QueuedRequests } from "../ledger/queued-requests.ts";
import type { NetworkDoor } from "../network-door/door.ts";
import type { Doors } from "../network-door/doors.ts";
import { pageReader } from "../network-door/read-page.ts";
import type { UpstreamOptions } from "../network-door/route.ts";
import type { Governance } from "../policy/governance.ts";
import type { LanePolicy } from "../policy/lane-policy.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { recordsFolder } from "../runtime/state-folder.ts";
import type { Trace } from "../runtime/tracing.ts";
import { VERSION } from "../runtime/version.ts";
import { LaneSecrets } from "../secrets/lane-secrets.ts";
import { AccountGuard } from "./account-guard.ts";
import { Bodies } from "./bodies.ts";
import type { BrowsingWriter } from "./browsing-log.ts";
import { LaneGate } from "./gate.ts";
import { LaneGrants } from "./grants.ts";
import { HistoryRecorder } from "./history.ts";
import { KeptDocuments } from "./kept-documents.ts";
import { Lane } from "./lane.ts";
import { LaneLease } from "./lease.ts";
import type { LaneObserver } from "./observer.ts";
import { LaneOrigins } from "./origins.ts";
import { Presentation, type Reveal } from "./presentation.ts";
import { ReadinessScreenshots } from "./readiness-screenshots.ts";
import type { Records } from "./records.ts";
import type { BrowserReservation, ReserveBrowser } from "./reservation.ts";
import { Takeover } from "./takeover.ts";

/** The host's services that every lane uses. */
export interface LaneServices {
  readonly stateDir: string;
  readonly store: Store;
  readonly membership: Membership;
  readonly reserveBrowser: ReserveBrowser;
  readonly graceMs: number;
  /** The highest epoch that an earlier host gave out. New lanes start above it. */
  readonly epochFloor: number;
  readonly reveal: Reveal;
  readonly governance: Governance;

  readonly doors: Doors;
  readonly ledger: DurableLedger;
  readonly records: Records;
  readonly browsingWriter: BrowsingWriter;
  readonly observer?: LaneObserver | undefined;
}

/** Builds a lane that nobody holds yet. If a step fails, nothing of the lane is left. */
export async function openLane(
  id: string,
  declared: LaneTerms,
  policy: LanePolicy,
  services: LaneServices,
  trace: Trace,
  left: AbortSignal,
  upstream: UpstreamOptions,
): Promise<Lane> {
  const { stateDir, graceMs, ledger, records, membership } = services;
  const store = services.store.lanes;
  const recordFile = join(await evidenceFolder(declared, stateDir), `${id}.json`);
  const secrets = new LaneSecrets({ stateDir, device: services.governance.device, terms: declared });
  const reservation = await services.reserveBrowser(id, declared, left);
  const terms = termsWithin(reservation.binding, declared);
  let door: NetworkDoor | undefined;
  let effects: LaneEffects | undefined;
  try {
    const { downloadsDir } = reservation;
    const uploads = await Uploads.declare(terms.uploads, {
      laneId: id,
      stateDir,
      downloadsDir,
      publicOnly: terms.publicUploadsOnly === true,
      barred: () => policy.refusalOfFeature("uploads"),
    });
    const history = new HistoryRecorder(
      { ...factsOf(id, terms, policy, reservation, recordFile), traceId: trace.id },
      store,
      services.browsingWriter,
    );
    const floor = Math.max(
      services.epochFloor,
      terms.slot === undefined ? 0 : await store.highestEpoch(terms.slot),
    );
    const lease = new LaneLease({
      epoch: asEpoch(floor + 1),
      ttlMs: terms.ttlMs,
      store,
      history,
      membership,
      barred: () => policy.refusal(),
    });
    // A seeded lane acts as its slot's user, whether or not the binding names an account.
    const slot = slotOf(terms);
    const lane = { id, slot, account: terms.account, owner: terms.owner, claims: terms.claims };
    const takeover = new Takeover(lease);
    const kept = new KeptDocuments(lease);
    const { binding } = reservation;
    const grants = new LaneGrants({ terms, policy, history, lease, takeover, kept, binding });
    const lookUps = new LookUps({
      ledger,
      reader: pageReader(upstream),
      mayRead: (url) => mayRead(url, grants.terms, policy),
    });
    const causes = new Causes();
    const pictures = new HeldPictures(causes, () => takeover.current !== undefined);
    const queue = new QueuedRequests(
      causes,
      () => kept.mayActForAnother() || mayHold(policy.authority(), grants.terms),
    );
    effects = await LaneEffects.open({
      lane,
      laneName: terms.name,
      ledger,
      lease,
      lookUps,
      held: new HeldRequests(pictures, queue),
      isRead: (url) => mayRead(url, grants.terms, policy) !== undefined,
      approvalMs: terms.approvalMs,
    });
    const outcomes = new OutcomeTracker(ledger, causes);

    const origins = new LaneOrigins(grants, policy, takeover, reservation);
    const account = new AccountGuard({
      binding: reservation.binding,
      policy,
      history,
      lease,
      reader: pageReader(upstream),
    });
    const shared = {
      terms,
      grants,
      secrets,
      policy,
      history,
      lease,
      account,
      causes,
      effects,
      outcomes,
      kept,
      takeover,
      origins,
      trace,
    };
    const gate = new LaneGate({ ...shared, bodies: new Bodies(stateDir), observer: services.observer });
    const doorGate = takeover.before(gate);
    door = reservation.takeSpare?.(doorGate) ?? (await services.doors.open(doorGate));
    door.useUpstream({ ...upstream, denies: (url) => origins.denies(url) });
    // The first lane of a host would otherwise wait for certificates at its first page.
    if (terms.allowPublic || terms.allow.some(({ protocol }) => protocol === "https:")) door.prepare();
    const downloads = new Downloads({
      folder: downloadsDir,
      stateDir,
      declared: terms.downloads,
      policyAllows: () => policy.refusalOfFeature("downloads") === undefined,
    });
    const browser = await reservation.openBrowser({ door: door.access, downloads });
    account.browser = browser;
    pictures.follow(browser);
    queue.follow(browser);
    services.observer?.opened(browser, causes);
    await store.add(history.facts, lease.state);
    const pages = new Pages(browser);
    return new Lane({
      ...shared,
      gate,
      door,
      reservation,
      browser,
      pages,
      screenshots: new ReadinessScreenshots({ facts: history.facts, lease, takeover, browser, pages }),
      uploads,
      presentation: new Presentation(id, browser, services.reveal),
      records,
      graceMs,
    });
  } catch (error) {
    await reservation.release().catch(alreadyGone);
    effects?.close(false);
    await door?.close();
    throw error;
  }
}

function mayRead(url: URL, terms: LaneTerms, policy: LanePolicy): "exact" | "wildcard" | undefined {
  const decision = decideWithin(
    policy.authority(),
    terms,
    parseRequest({ method: "GET", url, purpose: "resource" }),
  );
  return decision.kind === "read" && !decision.withoutToken ? decision.match : undefined;
}

function factsOf(
  id: string,
  terms: LaneTerms,
  policy: LanePolicy,
  reservation: BrowserReservation,
  recordFile: string,
): LaneFacts {
  return {
    lane: { id, name: terms.name, openedAt: new Date().toISOString() },
    provider: { name: "laneproof", version: VERSION, browser: reservation.browserVersion },
    isolation: reservation.isolation,
    declaration: formatDeclaration(terms),
    policyVersion: policy.signed?.edition.version ?? null,
    openedBy: policy.openedBy,
    downloadsDir: reservation.downloadsDir,
    recordFile,
  };
}

/** Checked now, so that a lane does not run only to find that its record cannot be written. */
async function evidenceFolder({ evidence }: LaneTerms, stateDir: string): Promise<string> {
  if (evidence === undefined) return recordsFolder(stateDir);
  if (!isAbsolute(evidence))
    throw new LaneproofError("INVALID", '"evidence" is not valid: give an absolute path.');
  try {
    await mkdir(evidence, { recursive: true, mode: 0o700 });
    await access(evidence, constants.W_OK);
    return evidence;
  } catch (cause) {
    throw new LaneproofError(
      "INVALID",
      `"evidence" is not valid (${messageOf(cause)}): give a folder that the host can write to.`,
      { cause },
    );
  }
}

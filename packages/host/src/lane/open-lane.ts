import { access, constants, mkdir } from "node:fs/promises";
import { isAbsolute, join } from "node:path";
import {
  asEpoch,
  decideWithin,
  formatDeclaration,
  type LaneFacts,
  LaneproofError,
  type LaneTerms,
  messageOf,
  parseRequest,
} from "@laneproof/core";
import type { Store } from "@laneproof/store";
import { Causes } from "../causes/causes.ts";
import { alreadyGone } from "../deadline.ts";
import type { Doors } from "../doors.ts";
import type { DurableLedger } from "../effects/durable-ledger.ts";
import { Hearing } from "../effects/hearing.ts";
import { LaneEffects } from "../effects/lane-effects.ts";
import { LookUps } from "../effects/look-ups.ts";
import type { Membership } from "../membership/membership.ts";
import type { NetworkDoor, UpstreamOptions } from "../network-door/index.ts";
import type { Governance } from "../policy/governance.ts";
import type { Mandate } from "../policy/mandate.ts";
import { AccountGuard } from "../readiness/account-guard.ts";
import type { Slots } from "../slots/slots.ts";
import { recordsFolder } from "../state-folder.ts";
import type { Audience } from "../presentation/audience.ts";
import { Presentation } from "../presentation/presentation.ts";
import { Pages } from "../pages/pages.ts";
import { Takeover } from "../presentation/takeover.ts";
import type { Keeper } from "../sessions/keeper.ts";
import type { Trace } from "../tracing.ts";
import { VERSION } from "../version.ts";
import { Bodies } from "./bodies.ts";
import { Downloads } from "./downloads.ts";
import { LaneGate } from "./gate.ts";
import { Journal } from "./journal.ts";
import { KeptDocuments } from "./kept-documents.ts";
import { Lane } from "./lane.ts";
import type { LaneObserver } from "./observer.ts";
import { LaneOrigins } from "./origins.ts";
import type { Premises } from "./premises.ts";
import type { Records } from "./records.ts";
import type { Spares } from "./spares.ts";
import { Tenure } from "./tenure.ts";
import { Uploads } from "./uploads.ts";

/** What a host lends to each of its lanes. */
export interface Grounds {
  readonly stateDir: string;
  readonly store: Store;
  readonly membership: Membership;
  readonly slots: Slots;
  readonly spares: Spares;
  readonly graceMs: number;
  /** The highest epoch that an earlier host gave out. New lanes start above it. */
  readonly epochFloor: number;
  readonly audience: Audience;
  readonly governance: Governance;
  readonly keeper: Keeper;
  readonly doors: Doors;
  readonly ledger: DurableLedger;
  readonly records: Records;
  readonly observer?: LaneObserver | undefined;
}

/** Builds a lane that nobody holds yet. If a step fails, nothing of the lane is left. */
export async function openLane(
  id: string,
  declared: LaneTerms,
  mandate: Mandate,
  grounds: Grounds,
  trace: Trace,
  left: AbortSignal,
  upstream: UpstreamOptions,
): Promise<Lane> {
  const { stateDir, graceMs, ledger, records, membership } = grounds;
  const store = grounds.store.lanes;
  // The host would make that folder as its own user, which a paired actor may not be.
  if (mandate.openedBy && declared.evidence !== undefined) {
    throw new LaneproofError(
      "SCOPE_DENIED",
      'Only the operator chooses "evidence". Leave it out: releasing the lane gives you its record.',
    );
  }
  const recordFile = join(await evidenceFolder(declared, stateDir), `${id}.json`);
  const premises = await grounds.slots.premisesFor(id, declared, left);
  const terms = { ...declared, account: declared.account ?? premises.binding?.account };
  let door: NetworkDoor | undefined;
  let effects: LaneEffects | undefined;
  try {
    const { downloadsDir } = premises;
    const uploads = await Uploads.declare(terms.uploads, {
      laneId: id,
      stateDir,
      downloadsDir,
      publicOnly: terms.publicUploadsOnly === true,
    });
    uploads.barred = () => mandate.refusalOfFeature("uploads");
    const journal = new Journal(
      { ...factsOf(id, terms, mandate, premises, recordFile), traceId: trace.id },
      store,
    );
    const floor = Math.max(
      grounds.epochFloor,
      terms.slot === undefined ? 0 : await store.highestEpoch(terms.slot),
    );
    const tenure = new Tenure({ epoch: asEpoch(floor + 1), ttlMs: terms.ttlMs, store, journal, membership });
    tenure.barred = () => mandate.refusal();
    // A seeded lane acts as its slot's user, whether or not the binding names an account.
    const slot = terms.slot ?? terms.seed?.slot;
    const lane = { id, slot, account: terms.account, owner: terms.owner, claims: terms.claims };
    const lookUps = new LookUps({
      ledger,
      upstream,
      mayRead: (url) => mayRead(url, terms, mandate),
    });
    effects = await LaneEffects.open({ lane, ledger, tenure, lookUps, approvalMs: terms.approvalMs });
    const causes = new Causes();
    const hearing = new Hearing(ledger, causes);
    const takeover = new Takeover(tenure);
    const origins = new LaneOrigins(terms, mandate, takeover, premises);
    const kept = new KeptDocuments(tenure);
    const account = new AccountGuard({
      binding: premises.binding,
      mandate,
      journal,
      tenure,
      upstream,
    });
    const gate = new LaneGate({
      mandate,
      account,
      terms,
      tenure,
      journal,
      bodies: new Bodies(stateDir),
      causes,
      effects,
      hearing,
      kept,
      takeover,
      origins,
      trace,
      observer: grounds.observer,
    });
    door = premises.takeSpare?.(gate) ?? (await grounds.doors.open(gate));
    door.useUpstream(upstream);
    const downloads = new Downloads({ folder: downloadsDir, allowed: terms.downloads, stateDir });
    downloads.barred = () => mandate.refusalOfFeature("downloads");
    const browser = await premises.enter({ door: door.access, downloads });
    account.browser = browser;
    grounds.observer?.opened(browser, causes);
    await store.add(journal.facts, tenure.state);
    return new Lane({
      terms,
      mandate,
      journal,
      tenure,
      gate,
      account,
      door,
      premises,
      browser,
      pages: new Pages(browser),
      uploads,
      causes,
      effects,
      hearing,
      kept,
      takeover,
      origins,
      presentation: new Presentation(id, browser, grounds.audience),
      keeper: grounds.keeper,
      records,
      trace,
      graceMs,
    });
  } catch (error) {
    await premises.vacate().catch(alreadyGone);
    effects?.close(false);
    await door?.close();
    throw error;
  }
}

function mayRead(url: URL, terms: LaneTerms, mandate: Mandate): "exact" | "wildcard" | undefined {
  const decision = decideWithin(
    mandate.authority(),
    terms,
    parseRequest({ method: "GET", url, purpose: "resource" }),
  );
  return decision.kind === "read" && !decision.withoutToken ? decision.match : undefined;
}

function factsOf(
  id: string,
  terms: LaneTerms,
  mandate: Mandate,
  premises: Premises,
  recordFile: string,
): LaneFacts {
  return {
    lane: { id, name: terms.name, openedAt: new Date().toISOString() },
    provider: { name: "laneproof", version: VERSION, browser: premises.browserVersion },
    isolation: premises.isolation,
    declaration: formatDeclaration(terms),
    policyVersion: mandate.policy?.edition.version ?? null,
    openedBy: mandate.openedBy,
    downloadsDir: premises.downloadsDir,
    recordFile,
  };
}

/** Tried now, so that a lane never does its work only to find that its record has nowhere to go. */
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

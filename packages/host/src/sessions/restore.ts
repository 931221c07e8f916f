import { randomBytes } from "node:crypto";
import {
  type Collection,
  LaneproofError,
  type OpenTab,
  ownCollection,
  plannedCollection,
  requireScreened,
  type SentRequest,
  type ShownCollection,
} from "@laneproof/core";
import { LIMITS } from "../limits.ts";
import type { Errand } from "./errand.ts";
import { interrupted, Opening } from "./opening.ts";
import { shown } from "./save.ts";
import { openTabs } from "./tabs.ts";

/** Makes a plan to restore a collection. It opens nothing, and sends nothing to the collection's sites. */
export async function prepare(
  errand: Errand,
  collectionId: string,
): Promise<{ plan: { id: string; expiresAt: number }; collection: ShownCollection }> {
  const { warrant, parts } = errand;
  const collectionSet = await errand.read();
  const collection = ownCollection(collectionSet, warrant.owner, collectionId);
  await errand.stage("preflight", () => preflight(errand, collection));
  await errand.requireInspected("prepare", collection);
  await errand.audit("prepare", { collection: collection.id, revision: collection.revision });
  // Nothing waits between this check and the answer, so a cancelled call leaves no plan.
  errand.recheck();
  const { id, expiresAt } = parts.keeper.plans.prepare(
    `plan-${randomBytes(16).toString("hex")}`,
    warrant,
    collectionSet,
    collectionId,
    Date.now(),
  );
  return { plan: { id, expiresAt }, collection: shown(collection) };
}

/** Consumes a plan and opens its tabs: all of them, or none. */
export async function restore(
  errand: Errand,
  planId: string,
): Promise<{ tabs: OpenTab[]; sent: SentRequest[] }> {
  const { warrant, parts } = errand;
  const plan = parts.keeper.plans.consume(planId, warrant.owner, Date.now());
  const activations = parts.presentation.activations;
  const collection = plannedCollection(plan, warrant, await errand.read());
  await errand.stage("preflight", () => preflight(errand, collection));
  await errand.requireInspected("apply", collection);
  await errand.audit("restore", {
    collection: collection.id,
    revision: collection.revision,
    tabs: collection.tabs.length,
  });
  // Inspection and the audit took time, in which the collection may have been replaced or purged.
  plannedCollection(plan, warrant, await errand.read());

  const opening = new Opening(parts, collection, activations, errand.signal);
  try {
    await errand.stage("native", () => opening.open((url) => requireOpenable(errand, url)));
  } catch (cause) {
    const leftOpen = await errand.stage("rollback", () => opening.rollBack());
    throw await failure(errand, cause, opening, leftOpen);
  } finally {
    opening.end();
  }
  const open = await openTabs(parts);
  return { tabs: opening.pageIds.flatMap((id) => open.filter((tab) => tab.id === id)), sent: opening.sent };
}

function preflight(errand: Errand, collection: Collection): void {
  requireScreened(collection);
  errand.requireDestinations(collection);
  if (errand.parts.browser.pages().length + collection.tabs.length > LIMITS.pages) {
    throw new LaneproofError("LIMIT", `A lane has at most ${LIMITS.pages} pages. Close some first.`);
  }
}

function requireOpenable(errand: Errand, url: string): void {
  errand.recheck();
  const refusal = errand.refusalToOpen(url);
  if (refusal) throw refusal;
}

/** A request that has left cannot be called back, so the failure says which did. */
async function failure(
  errand: Errand,
  cause: unknown,
  { pageIds, sent }: Opening,
  leftOpen: readonly string[],
): Promise<LaneproofError> {
  const why =
    cause instanceof LaneproofError ? cause : interrupted("The call was cancelled, or its time ran out.");
  const closed = pageIds.filter((id) => !leftOpen.includes(id));
  // The rollback is done whether or not it can be audited.
  await errand
    .audit("restore-failed", { code: why.code, closed: closed.length, sent: sent.length })
    .catch(() => undefined);
  const loaded = sent.filter(({ tab }) => tab !== undefined).map(({ tab, url }) => `tab ${tab} (${url})`);
  const sentences = [
    `The restore failed. ${why.message}`,
    `It closed ${closed.length} of the ${pageIds.length} tabs that it had made, and no others.`,
    loaded.length === 0
      ? "No tab's request was sent."
      : `These requests were already sent: ${loaded.join(", ")}.`,
    "The plan is used up. Look at the tabs before you prepare another.",
  ];
  return new LaneproofError(why.code, sentences.join(" "), { cause, details: { sent, closed, leftOpen } });
}

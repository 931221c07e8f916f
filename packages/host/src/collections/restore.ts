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
import { LIMITS } from "../runtime/limits.ts";
import type { CollectionCall } from "./collection-call.ts";
import { shown } from "./save.ts";
import { interrupted, TabOpener } from "./tab-opener.ts";
import { openTabs } from "./tabs.ts";

/** Makes a plan to restore a collection. It opens nothing, and sends nothing to the collection's sites. */
export async function prepare(
  call: CollectionCall,
  collectionId: string,
): Promise<{ plan: { id: string; expiresAt: number }; collection: ShownCollection }> {
  const { authorization } = call;
  const collectionSet = await call.read();
  const collection = ownCollection(collectionSet, authorization.owner, collectionId);
  await call.stage("preflight", () => preflight(call, collection));
  await call.requireInspected("prepare", collection);
  await call.audit("prepare", { collection: collection.id, revision: collection.revision });
  // No `await` follows this check, so a cancelled call leaves no plan.
  call.recheck();
  const { id, expiresAt } = call.store.plans.prepare(
    `plan-${randomBytes(16).toString("hex")}`,
    authorization,
    collectionSet,
    collectionId,
    Date.now(),
  );
  return { plan: { id, expiresAt }, collection: shown(collection) };
}

/** Consumes a plan and opens its tabs: all of them, or none. */
export async function restore(
  call: CollectionCall,
  planId: string,
): Promise<{ tabs: OpenTab[]; sent: SentRequest[] }> {
  const { authorization, lane } = call;
  const plan = call.store.plans.consume(planId, authorization.owner, Date.now());
  const activations = lane.presentation.activations;
  const collection = plannedCollection(plan, authorization, await call.read());
  await call.stage("preflight", () => preflight(call, collection));
  await call.requireInspected("apply", collection);
  await call.audit("restore", {
    collection: collection.id,
    revision: collection.revision,
    tabs: collection.tabs.length,
  });
  // Inspection and the audit took time, in which the collection may have been replaced or purged.
  plannedCollection(plan, authorization, await call.read());

  const opener = new TabOpener(lane, collection, activations, call.signal);
  try {
    await call.stage("native", () => opener.open((url) => requireOpenable(call, url)));
  } catch (cause) {
    const leftOpen = await call.stage("rollback", () => opener.rollBack());
    throw await failure(call, cause, opener, leftOpen);
  } finally {
    opener.end();
  }
  const open = await openTabs(lane);
  return { tabs: opener.pageIds.flatMap((id) => open.filter((tab) => tab.id === id)), sent: opener.sent };
}

function preflight(call: CollectionCall, collection: Collection): void {
  requireScreened(collection);
  call.requireDestinations(collection);
  if (call.lane.browser.pages().length + collection.tabs.length > LIMITS.pages) {
    throw new LaneproofError("LIMIT", `A lane has at most ${LIMITS.pages} pages. Close some first.`);
  }
}

function requireOpenable(call: CollectionCall, url: string): void {
  call.recheck();
  const refusal = call.refusalToOpen(url);
  if (refusal) throw refusal;
}

/** A request that has left cannot be undone, so the error lists those that did. */
async function failure(
  call: CollectionCall,
  cause: unknown,
  { pageIds, sent }: TabOpener,
  leftOpen: readonly string[],
): Promise<LaneproofError> {
  const why =
    cause instanceof LaneproofError ? cause : interrupted("The call was cancelled, or its time ran out.");
  const closed = pageIds.filter((id) => !leftOpen.includes(id));
  // The rollback is done whether or not it can be audited.
  await call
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

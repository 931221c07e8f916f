import {
  type Collection,
  type CollectionSummary,
  isRevoked,
  LaneproofError,
  parseShape,
  purgeCollections,
  PurgeSchema,
} from "@laneproof/core";
import type { CollectionList, Purged } from "./answers.ts";
import type { ApiCall, Route } from "./route.ts";

/** The operator sees whose collections there are, and never what is in them. */
export const COLLECTION_ROUTES = [
  { method: "GET", path: "/v1/collections", name: "collections.list", who: "operator", answer: summaries },
  {
    method: "POST",
    path: "/v1/collections/purge",
    name: "collections.purge",
    who: "operator",
    answer: purge,
  },
] as const satisfies readonly Route[];

async function summaries(call: ApiCall): Promise<CollectionList> {
  const { collections } = await call.services.collections.file.read();
  return { collections: collections.map((collection) => summaryOf(call, collection)) };
}

async function purge(call: ApiCall): Promise<Purged> {
  const { id, actor, all = false } = parseShape(PurgeSchema, call.body, "The body");
  const { file, audit } = call.services.collections;
  const chosen = (one: CollectionSummary): boolean =>
    (id === undefined ? all || !one.reachable : one.id === id) && (actor ?? one.actor) === one.actor;
  const { purged } = await file.update(async (collectionSet) => {
    const unwanted = collectionSet.collections
      .map((collection) => summaryOf(call, collection))
      .filter(chosen);
    if (id !== undefined && unwanted.length === 0)
      throw new LaneproofError("UNAVAILABLE", "There is no collection with that id. List them first.");
    const ids = unwanted.map((one) => one.id);
    if (ids.length > 0)
      await audit.append(
        { kind: "sessions.purge", by: "operator", details: { collections: ids.join(" ") } },
        call.trace,
      );
    return {
      collectionSet: purgeCollections(collectionSet, (collection) => ids.includes(collection.id)),
      purged: unwanted,
    };
  });
  return { purged };
}

function summaryOf({ services }: ApiCall, { id, owner, revision, tabs }: Collection): CollectionSummary {
  const reachable = !isRevoked(services.governance.inForce.current, owner);
  return { id, actor: owner.actor, generation: owner.generation, revision, tabs: tabs.length, reachable };
}

import {
  type Collection,
  type CollectionSummary,
  isRevoked,
  LaneproofError,
  purgeCollections,
  PurgeSchema,
} from "@laneproof/core";
import type { Static } from "typebox";
import { CollectionListSchema, PurgedSchema } from "./answers.ts";
import { type ApiCall, route } from "./route.ts";

/** The operator sees whose collections there are, and never what is in them. */
export const COLLECTION_ROUTES = [
  route("collections.list", "GET /v1/collections", "List the collections' owners and sizes")
    .schema({ answer: CollectionListSchema })
    .handle(async (call) => {
      const { collections } = await call.services.collections.file.read();
      return { collections: collections.map((collection) => summaryOf(call, collection)) };
    }),
  route("collections.purge", "POST /v1/collections/purge", "Delete collections")
    .schema({
      description: "Without `id` or `all`, it deletes only those that no actor can reach.",
      body: PurgeSchema,
      answer: PurgedSchema,
    })
    .handle(purge),
];

async function purge(call: ApiCall<Static<typeof PurgeSchema>>): Promise<Static<typeof PurgedSchema>> {
  const { id, actor, all = false } = call.body;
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

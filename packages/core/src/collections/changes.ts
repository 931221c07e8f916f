import { LaneproofError } from "../errors/error.ts";
import { parseShape } from "../formats/shape.ts";
import {
  type Collection,
  type Content,
  ContentSchema,
  MOST_COLLECTIONS,
  type Owner,
  requireScreened,
  sameOwner,
  type CollectionSet,
} from "./collection.ts";

export const NO_COLLECTIONS: CollectionSet = {
  format: "laneproof/collections/v1",
  revision: 0,
  collections: [],
};

export interface Saving {
  readonly owner: Owner;
  readonly content: Content;
  /** What the caller last saw: the collection's revision, or the collection set's. Needed to replace a collection. */
  readonly revision: number | undefined;
  /** Used unless this replaces a collection, which keeps its id. */
  readonly newId: string;
}

/** Adds a collection, or replaces the owner's one of that name. Other owners' names are no obstacle, and no hint. */
export function saveCollection(
  collectionSet: CollectionSet,
  { owner, content, revision, newId }: Saving,
): { collectionSet: CollectionSet; saved: Collection } {
  requireScreened(parseShape(ContentSchema, content, "The collection"));
  if (content.activeIndex >= content.tabs.length)
    throw new LaneproofError("INVALID", "The active tab must be one of the saved tabs.");

  const old = collectionsOf(collectionSet, owner).find(({ name }) => name === content.name);
  if (revision !== old?.revision && revision !== collectionSet.revision) {
    const cause =
      revision === undefined
        ? "You already have a collection of that name."
        : "The collections have changed since that revision.";
    throw new LaneproofError(
      "STALE_REVISION",
      `${cause} Nothing was saved. Look at sessions_list, then give the revision that it shows.`,
    );
  }
  if (old === undefined && collectionSet.collections.length >= MOST_COLLECTIONS) {
    throw new LaneproofError(
      "LIMIT",
      `A device keeps at most ${MOST_COLLECTIONS} collections. Replace one of yours, or ask the operator to purge some.`,
    );
  }

  const saved = { id: old?.id ?? newId, owner, revision: collectionSet.revision + 1, ...content };
  const collections = old
    ? collectionSet.collections.map((one) => (one === old ? saved : one))
    : [...collectionSet.collections, saved];
  return { collectionSet: { ...collectionSet, revision: saved.revision, collections }, saved };
}

export function collectionsOf(collectionSet: CollectionSet, owner: Owner): Collection[] {
  return collectionSet.collections.filter((collection) => sameOwner(collection.owner, owner));
}

/** Another owner's collection looks like one that never was. */
export function ownCollection(collectionSet: CollectionSet, owner: Owner, id: string): Collection {
  const found = collectionsOf(collectionSet, owner).find((collection) => collection.id === id);
  if (found) return found;
  throw new LaneproofError("UNAVAILABLE", "You have no collection with that id. sessions_list shows yours.");
}

export function purgeCollections(
  collectionSet: CollectionSet,
  unwanted: (collection: Collection) => boolean,
): CollectionSet {
  const collections = collectionSet.collections.filter((collection) => !unwanted(collection));
  return collections.length === collectionSet.collections.length
    ? collectionSet
    : { ...collectionSet, revision: collectionSet.revision + 1, collections };
}

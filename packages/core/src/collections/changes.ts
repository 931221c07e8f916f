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
  /** What the caller last saw: the revision of the collection, or of the whole set. Needed to replace a collection. */
  readonly revision: number | undefined;
  /** Used unless this replaces a collection, which keeps its id. */
  readonly newId: string;
}

/** Adds a collection, or replaces the owner's one of that name. Other owners' names neither conflict nor leak. */
export function saveCollection(
  set: CollectionSet,
  { owner, content, revision, newId }: Saving,
): { collectionSet: CollectionSet; saved: Collection } {
  requireScreened(parseShape(ContentSchema, content, "The collection"));
  if (content.activeIndex >= content.tabs.length)
    throw new LaneproofError("INVALID", "The active tab must be one of the saved tabs.");

  const old = collectionsOf(set, owner).find(({ name }) => name === content.name);
  if (revision !== old?.revision && revision !== set.revision) {
    const cause =
      revision === undefined
        ? "You already have a collection of that name."
        : "The collections have changed since that revision.";
    throw new LaneproofError(
      "STALE_REVISION",
      `${cause} Nothing was saved. Look at sessions_list, then give the revision that it shows.`,
    );
  }
  if (old === undefined && set.collections.length >= MOST_COLLECTIONS) {
    throw new LaneproofError(
      "LIMIT",
      `A device keeps at most ${MOST_COLLECTIONS} collections. Replace one of yours, or ask the operator to purge some.`,
    );
  }

  const saved = { id: old?.id ?? newId, owner, revision: set.revision + 1, ...content };
  const collections = old
    ? set.collections.map((one) => (one === old ? saved : one))
    : [...set.collections, saved];
  return { collectionSet: { ...set, revision: saved.revision, collections }, saved };
}

export function collectionsOf(set: CollectionSet, owner: Owner): Collection[] {
  return set.collections.filter((collection) => sameOwner(collection.owner, owner));
}

/** Another owner's collection looks like one that never was. */
export function ownCollection(set: CollectionSet, owner: Owner, id: string): Collection {
  const found = collectionsOf(set, owner).find((collection) => collection.id === id);
  if (found) return found;
  throw new LaneproofError("UNAVAILABLE", "You have no collection with that id. sessions_list shows yours.");
}

export function purgeCollections(
  set: CollectionSet,
  unwanted: (collection: Collection) => boolean,
): CollectionSet {
  const collections = set.collections.filter((collection) => !unwanted(collection));
  return collections.length === set.collections.length
    ? set
    : { ...set, revision: set.revision + 1, collections };
}

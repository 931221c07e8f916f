import { type Static, Type } from "typebox";
import { ContentSchema, GroupSchema } from "./collection.ts";

const OpenTabSchema = Type.Object({
  id: Type.String(),
  url: Type.String(),
  title: Type.String(),
  group: Type.Optional(GroupSchema),
  active: Type.Boolean(),
});
export type OpenTab = Static<typeof OpenTabSchema>;

const ShownCollectionSchema = Type.Object({
  id: Type.String(),
  revision: Type.Integer(),
  ...ContentSchema.properties,
});
export type ShownCollection = Static<typeof ShownCollectionSchema>;

const SentRequestSchema = Type.Object({
  method: Type.String(),
  url: Type.String({ description: "Without its query's values." }),
  tab: Type.Optional(
    Type.Integer({
      description:
        "The restored tab, from 1, whose address this is. Without one, it may be another page's request.",
    }),
  ),
});

/** A request that left the lane while tabs were being restored. */
export type SentRequest = Static<typeof SentRequestSchema>;

/** What the saved-session tools add to a tool's result. */
export const SESSION_RESULT_FIELDS = {
  tabs: Type.Optional(Type.Array(OpenTabSchema)),
  collection: Type.Optional(ShownCollectionSchema),
  collections: Type.Optional(Type.Array(ShownCollectionSchema)),
  withheld: Type.Optional(Type.Integer()),
  revision: Type.Optional(Type.Integer({ description: "The storage revision." })),
  plan: Type.Optional(Type.Object({ id: Type.String(), expiresAt: Type.Number() })),
  sent: Type.Optional(Type.Array(SentRequestSchema)),
};

/** Without `id` or `all`, only the collections that no actor can reach any more. */
export const PurgeSchema = Type.Object(
  {
    id: Type.Optional(Type.String()),
    actor: Type.Optional(Type.String()),
    all: Type.Optional(Type.Boolean()),
  },
  { additionalProperties: false },
);
export type Purge = Static<typeof PurgeSchema>;

export const CollectionSummarySchema = Type.Object({
  id: Type.String(),
  actor: Type.String(),
  generation: Type.Integer(),
  revision: Type.Integer(),
  tabs: Type.Integer(),
  reachable: Type.Boolean({ description: "False once its actor's credential was rotated or revoked." }),
});
export type CollectionSummary = Static<typeof CollectionSummarySchema>;

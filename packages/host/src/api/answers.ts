// The server imports only types from here, so it never builds these schemas.
import {
  CollectionSummarySchema,
  EffectSchema,
  HeldRequestSchema,
  LaneOverviewSchema,
  LaneStatusSchema,
  LeaseSchema,
  SlotStatusSchema,
} from "@laneproof/core";
import { type Static, Type } from "typebox";

export const ProblemSchema = Type.Object(
  {
    type: Type.Literal("about:blank"),
    title: Type.String(),
    status: Type.Integer({ minimum: 400, maximum: 599 }),
    code: Type.String({ description: "Such as STALE_EPOCH. docs/api.md lists the codes." }),
    detail: Type.String({ description: "The cause, and what to do." }),
    details: Type.Optional(
      Type.Object({}, { description: "What a program needs to know of work that was partly done." }),
    ),
  },
  { description: "An RFC 9457 problem document." },
);
export type Problem = Readonly<Static<typeof ProblemSchema>>;

const ConditionSchema = Type.Enum(["up", "down"]);
export type Condition = Static<typeof ConditionSchema>;

export const HealthSchema = Type.Object({
  browser: ConditionSchema,
  store: ConditionSchema,
  disk: Type.Optional(Type.Literal("full", { description: "Why the store is down, if that is why." })),
});
/** The answer to `GET /healthz`. Anybody may ask, so it holds nothing else. */
export type Health = Readonly<Static<typeof HealthSchema>>;

export const RenewedSchema = Type.Object({ lease: LeaseSchema });
export type Renewed = Static<typeof RenewedSchema>;

export const HandedOffSchema = Type.Object({
  lease: LeaseSchema,
  pending: Type.Array(EffectSchema, { description: "The effects that are not yet settled." }),
});
export type HandedOff = Static<typeof HandedOffSchema>;

export const EffectListSchema = Type.Object({ effects: Type.Array(EffectSchema) });
export type EffectList = Static<typeof EffectListSchema>;

export const EffectDetailSchema = Type.Object({
  ...EffectSchema.properties,
  request: Type.Optional(HeldRequestSchema),
});
export type EffectDetail = Static<typeof EffectDetailSchema>;

export const LaneListSchema = Type.Object({ lanes: Type.Array(LaneStatusSchema) });
export type LaneList = Static<typeof LaneListSchema>;

export const OverviewListSchema = Type.Object({ lanes: Type.Array(LaneOverviewSchema) });
export type OverviewList = Static<typeof OverviewListSchema>;

export const SlotListSchema = Type.Object({
  slots: Type.Array(
    Type.Object({
      ...SlotStatusSchema.properties,
      waiting: Type.Integer({ description: "How many lanes are waiting for it." }),
    }),
  ),
});
export type SlotList = Static<typeof SlotListSchema>;

export const CollectionListSchema = Type.Object({ collections: Type.Array(CollectionSummarySchema) });
export type CollectionList = Static<typeof CollectionListSchema>;

export const PurgedSchema = Type.Object({ purged: Type.Array(CollectionSummarySchema) });
export type Purged = Static<typeof PurgedSchema>;

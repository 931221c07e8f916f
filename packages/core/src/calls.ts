import { type Static, Type } from "typebox";
import { NameSchema } from "./declaration.ts";
import { LaneEventSchema } from "./lane-record.ts";

const epoch = Type.Integer({
  minimum: 1,
  maximum: Number.MAX_SAFE_INTEGER,
  description: "The epoch in the lease.",
});
const closed = { additionalProperties: false };

export const RenewSchema = Type.Object({ epoch }, closed);

export const ReleaseSchema = Type.Object(
  { epoch, reason: Type.Optional(Type.Enum(["completed", "failed", "cancelled"])) },
  closed,
);
export type ReleaseReason = NonNullable<Static<typeof ReleaseSchema>["reason"]>;

export const HandoffSchema = Type.Object(
  {
    epoch,
    to: NameSchema,
    pages: Type.Optional(Type.Enum(["reload", "keep"])),
    waitMs: Type.Optional(
      Type.Integer({
        minimum: 0,
        maximum: 60_000,
        description: "How long to wait for admitted work, in milliseconds.",
      }),
    ),
  },
  closed,
);
export type Handoff = Static<typeof HandoffSchema>;

export const EmptySchema = Type.Object({}, closed);

export const ReconcileSchema = Type.Object({ outcome: Type.Enum(["applied", "not-applied"]) }, closed);

export const PassSchema = Type.Object({ holder: NameSchema }, closed);

export const LeaseSchema = Type.Object({
  holder: Type.String(),
  epoch,
  token: Type.String(),
  expiresAt: Type.Number({ description: "Milliseconds since 1970." }),
  cdpUrl: Type.String(),
});
export type Lease = Static<typeof LeaseSchema>;

export const OpenedLaneSchema = Type.Object({
  id: Type.String(),
  downloadsDir: Type.String(),
  lease: LeaseSchema,
});
export type OpenedLane = Static<typeof OpenedLaneSchema>;

/** A lane as a list shows it. It holds no token. */
export const LaneStatusSchema = Type.Object({
  id: Type.String(),
  name: Type.String(),
  state: Type.Enum(["vacant", "held", "expired", "released"]),
  epoch,
  holder: Type.Optional(Type.String()),
  expiresAt: Type.Optional(Type.Number()),
  slot: Type.Optional(Type.String()),
  blocked: Type.Optional(Type.Boolean({ description: "True while a wrong account blocks its effects." })),
  pages: Type.Integer(),
});
export type LaneStatus = Static<typeof LaneStatusSchema>;

export const LaneHistorySchema = Type.Object({ lane: LaneStatusSchema, events: Type.Array(LaneEventSchema) });
export type LaneHistory = Static<typeof LaneHistorySchema>;

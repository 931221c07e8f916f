import {
  CodeStateSchema,
  CollectionSummarySchema,
  DRAFT_STATUSES,
  EditionSchema,
  EffectSchema,
  HeldRequestSchema,
  HostStatusSchema,
  LaneOverviewSchema,
  LaneStatusSchema,
  LeaseSchema,
  OpenEffectSchema,
  ProposalSchema,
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

const UpOrDownSchema = Type.Enum(["up", "down"]);
export type UpOrDown = Static<typeof UpOrDownSchema>;

export const HealthSchema = Type.Object({
  browser: UpOrDownSchema,
  store: UpOrDownSchema,
  disk: Type.Optional(Type.Literal("full", { description: "Why the store is down, if that is why." })),
});
/** The answer to `GET /healthz`. Anybody may ask, so it holds nothing else. */
export type Health = Readonly<Static<typeof HealthSchema>>;

export const HostListSchema = Type.Object({ hosts: Type.Array(HostStatusSchema) });

export const RenewedSchema = Type.Object({ lease: LeaseSchema });
export const HandedOffSchema = Type.Object({
  lease: LeaseSchema,
  pending: Type.Array(EffectSchema, { description: "The effects that are not yet settled." }),
});
export const ClearedSchema = Type.Object({
  cleared: Type.Array(Type.String(), { description: "The ids of the lanes that were blocked." }),
});

export const HandedBackSchema = Type.Object({
  holder: Type.String(),
  epoch: LeaseSchema.properties.epoch,
  pages: Type.Enum(["reload", "keep"]),
  pending: HandedOffSchema.properties.pending,
});
export const TakenOverSchema = Type.Object({
  ...HandedBackSchema.properties,
  key: Type.String({ description: "What the person's console sends in order to act." }),
});
export const ConsoleLinkSchema = Type.Object({ path: Type.String(), expiresAt: Type.Number() });

export const EffectListSchema = Type.Object({ effects: Type.Array(EffectSchema) });
export const OpenEffectListSchema = Type.Object({ effects: Type.Array(OpenEffectSchema) });
export const PictureSchema = Type.Object({
  image: Type.Optional(Type.String({ description: "A JPEG, in base64, unless there is no picture." })),
});
export const EffectDetailSchema = Type.Object({
  ...OpenEffectSchema.properties,
  request: Type.Optional(HeldRequestSchema),
});
export const LaneListSchema = Type.Object({ lanes: Type.Array(LaneStatusSchema) });
export const OverviewListSchema = Type.Object({ lanes: Type.Array(LaneOverviewSchema) });
export const SlotListSchema = Type.Object({
  slots: Type.Array(
    Type.Object({
      ...SlotStatusSchema.properties,
      waiting: Type.Integer({ description: "How many lanes are waiting for it." }),
    }),
  ),
});
export const CollectionListSchema = Type.Object({ collections: Type.Array(CollectionSummarySchema) });
export const PurgedSchema = Type.Object({ purged: Type.Array(CollectionSummarySchema) });

const { version, issuedAt, change } = EditionSchema.properties;
const difference = Type.Array(
  Type.Object({ change: Type.Enum(["added", "removed"]), place: Type.String(), fact: Type.String() }),
);
const optionalText = Type.Optional(Type.String());
const NEXT = { description: 'The "before" of the next page. It is left out when nothing is older.' };
export const FoundedSchema = Type.Object({ version, publicKeyFile: Type.String() });
export const NewVersionSchema = Type.Object({ version });
export const VersionListSchema = Type.Object({
  versions: Type.Array(
    Type.Object({ version, issuedAt, change, difference, draft: optionalText, publisher: optionalText }),
  ),
  next: Type.Optional(Type.Integer(NEXT)),
});

export const DraftSchema = Type.Object({
  ...ProposalSchema.properties,
  format: Type.Literal("laneproof/draft/v1"),
  id: Type.String(),
  author: Type.String(),
  revision: Type.Integer(),
  createdAt: Type.String(),
  state: Type.Enum(["open", "approved", "rejected", "published"]),
  reviewer: Type.Optional(Type.String()),
  version: Type.Optional(version),
  reason: optionalText,
  publisher: optionalText,
  endedAt: optionalText,
  status: Type.Enum(DRAFT_STATUSES, {
    description: "As state, but it tells withdrawn and overtaken ones apart.",
  }),
  outcome: Type.Optional(
    Type.Object(
      { by: optionalText, at: optionalText, reason: optionalText, version: Type.Optional(version) },
      { description: "Who ended it, when and why, and the version that it became or that overtook it." },
    ),
  ),
  unseen: Type.Boolean({
    description: "Whether it is the caller's own, and they have not seen how it ended.",
  }),
  difference,
  warnings: Type.Array(Type.String()),
  stale: Type.Boolean(),
});
export const DraftListSchema = Type.Object({
  drafts: Type.Array(DraftSchema),
  next: Type.Optional(Type.String(NEXT)),
});

export const ActorChangedSchema = Type.Object({
  version,
  actor: Type.String(),
  generation: Type.Optional(Type.Integer()),
});

export const CodeStatusSchema = Type.Object({ state: CodeStateSchema });

const AuditEntrySchema = Type.Object({
  position: Type.Integer(),
  at: Type.String(),
  kind: Type.String(),
  by: Type.String(),
  details: Type.Optional(Type.Record(Type.String(), Type.Unknown())),
});
export const AuditListSchema = Type.Object({
  entries: Type.Array(AuditEntrySchema),
  next: Type.Optional(Type.Integer(NEXT)),
  checked: Type.Object(
    { entries: Type.Integer(), through: Type.Integer(), at: Type.String() },
    { description: "How many entries the chain was followed through, the last one's position, and when." },
  ),
});

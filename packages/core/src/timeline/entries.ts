import { type Static, Type } from "typebox";
import { EffectStateSchema } from "../schemas/effect.ts";
import { GrantSchema } from "../schemas/grant.ts";
import { LaneEndSchema, RefusalSchema } from "../schemas/lane-record.ts";

export const TIMELINE_KINDS = [
  "pages",
  "effects",
  "refusals",
  "downloads",
  "grants",
  "dialogs",
  "control",
] as const;
export type TimelineKind = (typeof TIMELINE_KINDS)[number];

/** @public The OpenAPI document names its components after the exported schemas. */
export const TimelineEntrySchema = Type.Object({
  id: Type.String({ description: "Ids sort by time." }),
  at: Type.Number({ description: "Milliseconds since 1970." }),
  epoch: Type.Integer(),
  kind: Type.Enum(TIMELINE_KINDS),
  text: Type.String({ description: "What happened, in words." }),
  subject: Type.Optional(Type.String({ description: "The address, request or file that it happened to." })),
  details: Type.Array(Type.String(), { description: "A page or an agent may have chosen the quoted words." }),
  effect: Type.Optional(
    Type.Object({ id: Type.String(), state: EffectStateSchema, decided: Type.Boolean() }),
  ),
  refusal: Type.Optional(RefusalSchema),
  grant: Type.Optional(Type.Object({ id: Type.String(), state: GrantSchema.properties.state })),
});
export type TimelineEntry = Static<typeof TimelineEntrySchema>;

/** @public The OpenAPI document names its components after the exported schemas. */
export const LaneSummarySchema = Type.Object({
  id: Type.String(),
  name: Type.String(),
  owner: Type.Optional(Type.String()),
  openedAt: Type.String(),
  ended: Type.Optional(LaneEndSchema),
  ending: Type.Optional(Type.String({ description: "How it ended, in words." })),
});
export type LaneSummary = Static<typeof LaneSummarySchema>;

const next = Type.Optional(Type.String({ description: "The `before` of the next page, if there is one." }));

export const TimelineSchema = Type.Object({
  lane: LaneSummarySchema,
  entries: Type.Array(TimelineEntrySchema, { description: "Newest first." }),
  gaps: Type.Array(Type.String(), { description: "What the whole timeline lacks, and why." }),
  next,
});
export type Timeline = Static<typeof TimelineSchema>;

export const EndedLanesSchema = Type.Object({
  lanes: Type.Array(LaneSummarySchema, { description: "The last to end comes first." }),
  next,
});
export type EndedLanes = Static<typeof EndedLanesSchema>;

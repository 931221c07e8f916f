import { type Static, Type } from "typebox";
import { GroupSchema } from "../collections/collection.ts";
import { GrantSchema } from "../schemas/grant.ts";
import { EpochSchema, LaneStatusSchema } from "./calls.ts";
import type { PageState } from "./page-state.ts";

const closed = { additionalProperties: false };
const { epoch } = EpochSchema.properties;
const pages = Type.Enum(["reload", "keep"]);
const id = Type.String({ maxLength: 100 });
const admit = Type.Array(Type.String({ maxLength: 2000 }), {
  maxItems: 20,
  description: "Origins that the lane may visit and act on until it is handed back.",
});

const reloadReason = Type.Enum(["password", "lost-documents", "lost-resources", "silent"]);

export const TakeoverSchema = Type.Object(
  { epoch, pages: Type.Optional(pages), admit: Type.Optional(admit) },
  closed,
);
export const AdmitSchema = Type.Object({ epoch, admit }, closed);
export const HandBackSchema = Type.Object(
  {
    epoch,
    pages: Type.Optional(pages),
    clearPasswords: Type.Optional(
      Type.Boolean({ description: "First empties the fields of passwords and one-time codes." }),
    ),
    reloadFor: Type.Optional(
      Type.Array(reloadReason, {
        maxItems: 4,
        description:
          "The reasons for which keep may become reload. For another, the call is refused. By default all.",
      }),
    ),
  },
  closed,
);
export const ActivateSchema = Type.Object({ page: id }, closed);

export const UnsavedSchema = Type.Object({
  edited: Type.Array(Type.String(), { description: "The pages that have an edited field." }),
  silent: Type.Array(Type.String(), { description: "The pages that could not be asked." }),
  reloadReasons: Type.Array(reloadReason, {
    description: "During a takeover, why a hand-back could not keep the pages.",
  }),
});
export type Unsaved = Static<typeof UnsavedSchema>;

/** @public The OpenAPI document names its components after the exported schemas. */
export const HumanRequestSchema = Type.Object({
  reason: Type.String(),
  pageId: Type.Optional(Type.String()),
  at: Type.Number({ description: "Milliseconds since 1970." }),
});
/** An agent's request for a person. It lasts until somebody takes over or dismisses it. */
export type HumanRequest = Static<typeof HumanRequestSchema>;

export const LaneOverviewSchema = Type.Object({
  ...LaneStatusSchema.properties,
  humanRequest: Type.Optional(HumanRequestSchema),
  takeover: Type.Optional(
    Type.Object({
      from: Type.String({ description: "Whom the lane goes back to." }),
      kept: Type.Boolean({ description: "Whether an agent's document still lives, so effects are held." }),
      admitted: Type.Array(Type.String()),
      reason: Type.Optional(Type.String({ description: "Why the agent asked for a person." })),
    }),
  ),
  grants: Type.Array(GrantSchema, { description: "Its requests for a grant that wait, or are granted." }),
  logged: Type.Integer({ description: "It rises with each event, page and dialog of its timeline." }),
  refusedOrigins: Type.Array(Type.String(), { description: "The origins that it was last refused." }),
});
export type LaneOverview = Static<typeof LaneOverviewSchema>;

export const LanePagesSchema = Type.Object({
  pages: Type.Array(
    Type.Object({
      id: Type.String(),
      title: Type.String(),
      url: Type.String(),
      offered: Type.Boolean(),
      group: Type.Optional(GroupSchema),
      opener: Type.Optional(Type.String({ description: "The page that opened it." })),
      popup: Type.Optional(Type.Literal(true, { description: "It can talk to its opener." })),
      dialog: Type.Optional(Type.String({ description: "The message of its open dialog." })),
    }),
  ),
  active: Type.Optional(Type.String({ description: "The page that was last brought to the front." })),
  activations: Type.Integer(),
});
export type LanePages = Static<typeof LanePagesSchema>;

const coordinate = Type.Number({ minimum: -100_000, maximum: 100_000 });
const side = Type.Integer({ minimum: 200, maximum: 4000 });
const modifiers = Type.Integer({
  minimum: 0,
  maximum: 15,
  description: "Alt 1, Control 2, Meta 4, Shift 8.",
});
const point = { x: coordinate, y: coordinate, modifiers };

/** The answer to a question about a page. `chosen` has places in the question's own list. */
const AnswerSchema = Type.Object({
  kind: Type.Literal("answer"),
  question: Type.Integer(),
  accept: Type.Boolean(),
  /** In place of sending a form again, its address is loaded by GET. */
  withoutForm: Type.Optional(Type.Boolean()),
  text: Type.Optional(Type.String({ maxLength: 10_000 })),
  user: Type.Optional(Type.String({ maxLength: 1000 })),
  chosen: Type.Optional(Type.Array(Type.Integer({ minimum: 0 }), { maxItems: 5000 })),
});
export type Answer = Static<typeof AnswerSchema>;

/** What a person does to the page that they see. Coordinates are the page's own CSS pixels. */
const GestureSchema = Type.Union([
  Type.Object({
    kind: Type.Enum(["press", "release", "move"]),
    ...point,
    button: Type.Enum(["none", "left", "right"]),
    clicks: Type.Integer({ minimum: 0, maximum: 3 }),
  }),
  Type.Object({ kind: Type.Literal("tap"), ...point }),
  Type.Object({ kind: Type.Literal("wheel"), ...point, deltaX: coordinate, deltaY: coordinate }),
  Type.Object({
    kind: Type.Enum(["key-down", "key-up"]),
    key: id,
    code: id,
    keyCode: Type.Integer({ minimum: 0, maximum: 255 }),
    modifiers,
  }),
  Type.Object({ kind: Type.Literal("text"), text: Type.String({ maxLength: 100_000 }) }),
  Type.Object({ kind: Type.Literal("navigate"), url: Type.String({ maxLength: 10_000 }) }),
  Type.Object({ kind: Type.Enum(["back", "forward", "reload", "close"]) }),
  Type.Object({ kind: Type.Literal("stop") }),
  Type.Object({ kind: Type.Literal("resize"), width: side, height: side }),
  AnswerSchema,
]);
export type Gesture = Static<typeof GestureSchema>;

/** What a console sends on its socket. The first message is `hello`. */
export const FromConsoleSchema = Type.Union([
  Type.Object({ kind: Type.Literal("hello"), session: id }),
  Type.Object({ kind: Type.Literal("keys"), keys: Type.Array(id, { maxItems: 256 }) }),
  Type.Object({ kind: Type.Literal("watch"), laneId: id, pageId: id }),
  Type.Object({ kind: Type.Enum(["unwatch", "painted"]) }),
  Type.Object({ kind: Type.Literal("shown"), ask: Type.Integer() }),
  Type.Object({ kind: Type.Literal("gesture"), pageId: id, epoch, gesture: GestureSchema }),
]);
export type FromConsole = Static<typeof FromConsoleSchema>;

export interface Frame {
  readonly pageId: string;
  /** A JPEG, in base64. */
  readonly image: string;
  /** The page's viewport, in CSS pixels. */
  readonly width: number;
  readonly height: number;
}

export type ToConsole =
  | { readonly kind: "changed" }
  | ({ readonly kind: "frame" } & Frame)
  | ({ readonly kind: "state"; readonly pageId: string } & PageState)
  | { readonly kind: "history"; readonly pageId: string; readonly back: boolean; readonly forward: boolean }
  | { readonly kind: "typing"; readonly pageId: string; readonly inField: boolean }
  | { readonly kind: "reveal"; readonly ask: number; readonly laneId: string; readonly pageId: string }
  | { readonly kind: "withdrawn"; readonly ask: number }
  | { readonly kind: "refused"; readonly message: string };

import { type Static, Type } from "typebox";
import { SESSION_RESULT_FIELDS } from "../collections/answers.ts";
import { EffectSchema } from "../schemas/effect.ts";
import { ReadinessSchema } from "../schemas/readiness.ts";
import { NEWS_RESULT_FIELDS } from "./news.ts";
import { GRANT_RESULT_FIELDS } from "./grants.ts";
import { SECRET_RESULT_FIELDS } from "./secrets.ts";
import { PAGE_TEXT_RESULT_FIELDS } from "./page-text.ts";

const DialogSchema = Type.Object({
  type: Type.Enum(["alert", "confirm", "prompt", "beforeunload"]),
  message: Type.String(),
  defaultText: Type.Optional(Type.String()),
});
export type OpenDialog = Static<typeof DialogSchema>;

const ToolPageSchema = Type.Object({
  id: Type.String(),
  url: Type.String(),
  title: Type.String(),
  connected: Type.Boolean(),
  dialog: Type.Optional(DialogSchema),
});
export type ToolPage = Static<typeof ToolPageSchema>;

const PasswordDemandSchema = Type.Object(
  { origin: Type.String(), scheme: Type.Enum(["Basic", "Digest", "NTLM", "Negotiate"]) },
  { description: "A site asked the page or one of its frames for HTTP authentication." },
);
export type PasswordDemand = Static<typeof PasswordDemandSchema>;

const ScrollSchema = Type.Object(
  { x: Type.Number(), y: Type.Number(), maxX: Type.Number(), maxY: Type.Number(), moved: Type.Boolean() },
  { description: "Where the area is scrolled to, and how far it can be, in CSS pixels." },
);

/** What every tool answers. The fields after `dialog` are each one tool's own. */
export const ToolResultSchema = Type.Object({
  outcome: Type.Union([
    Type.Enum(["done", "unknown", "held", "dialog", "not-done", "partly-done"]),
    ReadinessSchema.properties.outcome,
  ]),
  note: Type.Optional(Type.String({ description: "What to do next." })),
  effects: Type.Array(EffectSchema, {
    description: "The effects that began while the call acted, but for other pages'.",
  }),
  otherEffects: Type.Optional(
    Type.Array(EffectSchema, { description: "Other effects that began or changed since the last result." }),
  ),
  page: Type.Optional(Type.String()),
  url: Type.Optional(Type.String()),
  title: Type.Optional(Type.String()),
  newPages: Type.Optional(
    Type.Array(Type.Object({ id: Type.String(), url: Type.String(), title: Type.String() }), {
      description: "The tabs that the page has opened since its last result.",
    }),
  ),
  passwordDemand: Type.Optional(PasswordDemandSchema),
  dialog: Type.Optional(DialogSchema),
  selected: Type.Optional(Type.Array(Type.String(), { description: "The labels of the chosen options." })),
  filled: Type.Optional(
    Type.Array(Type.String(), { description: "The selectors of the fields that are done." }),
  ),
  typed: Type.Optional(Type.Integer({ description: "How many characters were typed." })),
  scroll: Type.Optional(ScrollSchema),
  status: Type.Optional(Type.Integer()),
  download: Type.Optional(Type.Boolean()),
  pages: Type.Optional(Type.Array(ToolPageSchema)),
  observation: Type.Optional(ReadinessSchema.properties.observation),
  screenshot: ReadinessSchema.properties.screenshot,
  snapshot: Type.Optional(Type.String()),
  image: Type.Optional(
    Type.Object({ mimeType: Type.String(), data: Type.String({ description: "Base64." }) }),
  ),
  presentation: Type.Optional(Type.Enum(["shown", "no-console"])),
  control: Type.Optional(Type.Enum(["yours", "requested", "away"])),
  result: Type.Optional(Type.Unknown()),
  ...NEWS_RESULT_FIELDS,
  ...GRANT_RESULT_FIELDS,
  ...SECRET_RESULT_FIELDS,
  ...PAGE_TEXT_RESULT_FIELDS,
  ...SESSION_RESULT_FIELDS,
});
export type ToolResult = Static<typeof ToolResultSchema>;

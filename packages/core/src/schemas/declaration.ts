import { type Static, Type } from "typebox";
import { MOST_ORIGINS } from "./most-origins.ts";
import { PresetListSchema } from "./preset.ts";
import { RuleSchema } from "./rule.ts";

export const NameSchema = Type.String({
  pattern: "^(?!\\s*$)[^\\u0000-\\u001f\\u007f-\\u009f]{1,200}$",
  description: "A name of 1 to 200 characters, on one line.",
});

export const AllowSchema = Type.Array(Type.String(), {
  maxItems: MOST_ORIGINS,
  description: 'Origins that the lane may visit and act on, like ["https://shop.example"].',
});

export const DeclarationSchema = Type.Object(
  {
    name: NameSchema,
    owner: NameSchema,
    goal: Type.Optional(
      Type.String({
        pattern: "^(?!\\s*$)[^\\u0000-\\u001f\\u007f-\\u009f]{1,1000}$",
        description: "What the lane is for, in 1 to 1,000 characters, on one line.",
      }),
    ),
    allow: Type.Optional(AllowSchema),
    resources: Type.Optional(
      Type.Array(Type.String(), { maxItems: MOST_ORIGINS, description: "Origins that the lane may only load from." }),
    ),
    allowPublic: Type.Optional(
      Type.Boolean({ description: "Whether the lane may also visit and read any origin with a public address." }),
    ),
    allowPublicWithLogin: Type.Optional(
      Type.Boolean({ description: "The same, even with a login or uploads, whose data it could carry anywhere." }),
    ),
    deny: Type.Optional(
      Type.Array(Type.String(), {
        maxItems: MOST_ORIGINS,
        description: 'Origins that the lane may never reach, whatever else allows them, like ["tracker.example"].',
      }),
    ),
    effects: Type.Optional(Type.Enum(["none", "approve", "allow"])),
    rules: Type.Optional(
      Type.Array(RuleSchema, {
        maxItems: 200,
        description: "Exceptions by method, URL and fields. The first match wins.",
      }),
    ),
    presets: Type.Optional(PresetListSchema),
    account: Type.Optional(NameSchema),
    claims: Type.Optional(
      Type.Array(Type.String({ maxLength: 2000 }), {
        maxItems: 1000,
        description:
          'URL prefixes where only this lane may cause effects, like ["https://shop.example/orders/17"].',
      }),
    ),
    downloads: Type.Optional(Type.Boolean({ description: "Whether pages may download files." })),
    uploads: Type.Optional(
      Type.Array(Type.String({ minLength: 1 }), {
        description: "Folders from which the browser may read files.",
      }),
    ),
    exportCookies: Type.Optional(Type.Boolean({ description: "Whether CDP may read cookie values." })),
    evidence: Type.Optional(Type.String({ minLength: 1, description: "The folder for the lane's record." })),
    approvalMs: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: 86_400_000,
        description: "How long a held request waits for an approver, in milliseconds.",
      }),
    ),
    slot: Type.Optional(Type.String({ description: "The name of a persistent slot." })),
    waitMs: Type.Optional(
      Type.Integer({
        minimum: 0,
        maximum: 240_000,
        description: "How long to wait in line for a busy slot, in milliseconds.",
      }),
    ),
    seed: Type.Optional(
      Type.Object(
        { slot: Type.String(), origins: Type.Optional(Type.Array(Type.String(), { minItems: 1, maxItems: 1000 })) },
        {
          additionalProperties: false,
          description: "The slot and origins whose logins a fresh lane starts with.",
        },
      ),
    ),
    secrets: Type.Optional(
      Type.Array(Type.String({ minLength: 1, maxLength: 100 }), {
        maxItems: 20,
        description: "The names of the operator's secrets with which the lane may sign in.",
      }),
    ),
    ttlMs: Type.Optional(
      Type.Integer({
        minimum: 1,
        maximum: 86_400_000,
        description: "The lease's life between renewals, in milliseconds.",
      }),
    ),
  },
  { additionalProperties: false },
);

/** A lane's declaration, as people and programs write it. */
export type Declaration = Static<typeof DeclarationSchema>;


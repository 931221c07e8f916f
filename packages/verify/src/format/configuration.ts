import { AllowSchema, DeclarationSchema } from "@laneproof/core";
import { type Static, Type } from "typebox";
import { DigestSchema } from "./digest.ts";

export const MOST_BROWSER_SERVERS = 20;
export const MOST_URL_PATTERNS = 1000;
/** With a regular expression or many wildcards, matching one URL could take minutes. */
export const PLAIN_URL_PATTERN = "^(?=.{1,500}$)(?:[^*(]*\\*){0,6}[^*(]*$";

const Patterns = Type.Array(Type.String({ pattern: PLAIN_URL_PATTERN }), { maxItems: MOST_URL_PATTERNS });
const { resources, allowPublic, allowPublicWithLogin, deny, effects, rules, presets, downloads } =
  DeclarationSchema.properties;
const { uploads, exportCookies, slot, seed, secrets, claims, account } = DeclarationSchema.properties;

const StatedServerSchema = Type.Object({
  name: Type.String(),
  tools: Type.Enum(["laneproof", "playwright", "devtools", "other"], {
    description: "Whose tools it offers.",
  }),
  lane: Type.Optional(
    Type.Object(
      {
        allow: AllowSchema,
        resources,
        allowPublic,
        allowPublicWithLogin,
        deny,
        effects,
        rules,
        presets,
        downloads,
        uploads,
        exportCookies,
        slot,
        seed,
        secrets,
        claims,
        account,
      },
      { additionalProperties: false, description: "The limits of its lane." },
    ),
  ),
  urls: Type.Optional(
    Type.Object(
      { allowed: Patterns, blocked: Patterns },
      { description: "The server's own lists, as URLPatterns. An empty list limits nothing." },
    ),
  ),
  others: Type.Optional(
    Type.Array(Type.String(), {
      description: "The server's other settings, without values that could be secrets.",
    }),
  ),
  notStarted: Type.Optional(Type.String({ description: "Why it cannot be tried." })),
});

export const ProvedConfigurationSchema = Type.Object(
  {
    digest: DigestSchema,
    servers: Type.Array(StatedServerSchema, { minItems: 1, maxItems: MOST_BROWSER_SERVERS }),
    leftOut: Type.Array(Type.Object({ name: Type.String(), why: Type.String() })),
  },
  { description: "The limits that an MCP configuration or a declaration states, and none of its secrets." },
);

export type StatedServer = Static<typeof StatedServerSchema>;
export type ProvedConfiguration = Static<typeof ProvedConfigurationSchema>;

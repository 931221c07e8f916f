import { type Static, Type } from "typebox";
import { checkInspection, InspectionSchema } from "../collections/inspection.ts";
import type { EgressTerms } from "../egress/egress.ts";
import { LaneproofError, messageOf } from "../errors/error.ts";
import { parseJsonFile } from "../formats/json-file.ts";
import { type OpenWeb, parseOpenWeb } from "../lane/open-web.ts";
import { parseDenials, parseOrigins } from "../lane/origin-list.ts";
import { parsePresets } from "../rules/preset.ts";
import { parseRules } from "../rules/rule.ts";
import { AllowSchema, DeclarationSchema } from "../schemas/declaration.ts";

export const POLICY_FORMAT = "laneproof/policy/v1";
export const MOST_POLICY_BYTES = 512 * 1024;

export const FEATURES = ["downloads", "uploads", "cdp", "exportCookies"] as const;
export type Feature = (typeof FEATURES)[number];

export const SCOPES = ["sessions", "sessions:save", "sessions:list", "sessions:restore"] as const;
export type Scope = (typeof SCOPES)[number];

/** Names are ASCII in lower case, so that a reviewer cannot take one for another. */
export const PrincipalNameSchema = Type.String({
  pattern: "^[a-z0-9][a-z0-9._@-]{0,63}$",
  description: 'Up to 64 small letters, digits and . _ @ -, like "price-checker".',
});

const TimeSchema = Type.String({
  pattern: "^\\d{4}-\\d\\d-\\d\\dT\\d\\d:\\d\\d:\\d\\d(\\.\\d{1,3})?(Z|[+-]\\d\\d:\\d\\d)$",
  description: 'A time with its zone, like "2030-01-31T00:00:00Z".',
});

const closed = { additionalProperties: false };
const { resources, allowPublic, allowPublicWithLogin, deny, effects, rules, presets } =
  DeclarationSchema.properties;
const layer = {
  allow: AllowSchema,
  resources,
  allowPublic,
  allowPublicWithLogin,
  deny,
  effects,
  rules,
  presets,
  features: Type.Optional(Type.Array(Type.Enum(FEATURES), { uniqueItems: true })),
  scopes: Type.Optional(Type.Array(Type.Enum(SCOPES), { uniqueItems: true })),
  slots: Type.Optional(
    Type.Array(Type.String({ pattern: "^(\\*|[^*\\s]{1,200})$", description: 'A slot\'s name, or "*".' }), {
      maxItems: 1000,
    }),
  ),
  secrets: Type.Optional(
    Type.Array(Type.String({ pattern: "^(\\*|[^*\\s]{1,100})$", description: 'A secret\'s name, or "*".' }), {
      maxItems: 1000,
    }),
  ),
  devices: Type.Optional(
    Type.Array(
      Type.String({ pattern: "^device-[0-9a-f]{16}$", description: 'An id from "laneproof policy status".' }),
      { maxItems: 1000, description: "The devices on which it holds. Leave it out for all." },
    ),
  ),
};

const BaselineSchema = Type.Object(layer, closed);
const GrantSchema = Type.Object(
  { actor: PrincipalNameSchema, ...layer, expiresAt: Type.Optional(TimeSchema) },
  closed,
);

export const PolicySchema = Type.Object(
  {
    $schema: Type.Optional(Type.String()),
    format: Type.Literal(POLICY_FORMAT),
    expiresAt: Type.Optional(TimeSchema),
    baseline: BaselineSchema,
    inspection: Type.Optional(InspectionSchema),
    grants: Type.Optional(Type.Array(GrantSchema, { maxItems: 1000 })),
  },
  closed,
);

/** A policy, as people write it. */
export type Policy = Static<typeof PolicySchema>;
export type WrittenLayer = Static<typeof BaselineSchema> & { expiresAt?: string };

/** The baseline or one grant, parsed. What it does not list, it does not allow. */
export interface Layer extends Required<Omit<EgressTerms, "granted" | "decidedActions">>, OpenWeb {
  readonly features: readonly Feature[];
  readonly scopes: readonly Scope[];
  readonly slots: readonly string[];
  readonly secrets: readonly string[];
  readonly devices: readonly string[] | undefined;
  /** Milliseconds since 1970, or `Infinity`. The baseline's is the whole policy's. */
  readonly expiresAt: number;
}

export interface PolicyTerms {
  readonly written: Policy;
  readonly baseline: Layer;
  readonly grants: ReadonlyMap<string, Layer>;
}

/** Allows nothing. It is where a new administration starts. */
export const EMPTY_POLICY: Policy = { format: POLICY_FORMAT, baseline: { allow: [] }, grants: [] };

export function readPolicyFile(bytes: Uint8Array, what: string): PolicyTerms {
  return parsePolicy(parseJsonFile(PolicySchema, bytes, what, { mostBytes: MOST_POLICY_BYTES }), what);
}

/** Throws `INVALID`, with the field and the fix, for what fits the schema but cannot be enforced. */
export function parsePolicy(written: Policy, what = "The policy"): PolicyTerms {
  const within = <Result>(place: string, parse: () => Result): Result => {
    try {
      return parse();
    } catch (cause) {
      throw new LaneproofError("INVALID", `${what} is not valid: ${place}${messageOf(cause)}`, { cause });
    }
  };
  if (JSON.stringify(written).length > MOST_POLICY_BYTES)
    throw new LaneproofError(
      "INVALID",
      `${what} is larger than ${MOST_POLICY_BYTES} bytes: make it smaller.`,
    );
  const grants = new Map<string, Layer>();
  for (const grant of written.grants ?? []) {
    within(`in the grant of ${grant.actor}, `, () => {
      if (grants.has(grant.actor)) throw new Error("the actor already has a grant, so keep only one.");
      grants.set(grant.actor, parseLayer(grant));
    });
  }
  within("in the inspection settings, ", () => checkInspection(written.inspection ?? {}));
  const baseline = within("in the baseline, ", () => parseLayer(written.baseline));
  const expiresAt = within("", () => parseExpiry(written.expiresAt));
  return { written, baseline: { ...baseline, expiresAt }, grants };
}

function parseLayer(written: WrittenLayer): Layer {
  return {
    allow: parseOrigins("allow", written.allow),
    resources: parseOrigins("resources", written.resources),
    ...parseOpenWeb(written),
    deny: parseDenials("deny", written.deny),
    effects: written.effects ?? "none",
    rules: parseRules(written.rules ?? []),
    presets: parsePresets(written.presets ?? []),
    features: written.features ?? [],
    scopes: written.scopes ?? [],
    slots: written.slots ?? [],
    secrets: (written.secrets ?? []).map((name) => name.toLowerCase()),
    devices: written.devices,
    expiresAt: parseExpiry(written.expiresAt),
  };
}

export function parseExpiry(text: string | undefined): number {
  if (text === undefined) return Infinity;
  const time = Date.parse(text);
  const day = text.slice(0, 10);
  // Date.parse reads 31 February as a day in March.
  if (!Number.isNaN(time) && new Date(day).toISOString().startsWith(day)) return time;
  throw new Error('"expiresAt" is not a time that exists, so correct it.');
}

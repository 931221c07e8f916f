import type { EgressTerms } from "../egress/egress.ts";
import { parseShape } from "../formats/shape.ts";
import { type Claim, parseClaims } from "../ledger/claims.ts";
import { formatOriginPattern } from "../request/origin.ts";
import { parsePresets } from "../rules/preset.ts";
import { parseRules } from "../rules/rule.ts";
import { type Declaration, DeclarationSchema } from "../schemas/declaration.ts";
import { parseSlotName, type SlotName } from "../schemas/slot-name.ts";
import { parseSecretName } from "../secrets/secret.ts";
import { type OpenWeb, parseOpenWeb, requireSafeReach } from "./open-web.ts";
import { parseDenials, parseOrigins } from "./origin-list.ts";
import { formatSeed, parseSeed, type Seed } from "./seed.ts";

const DEFAULT_TTL_MS = 60_000;
const DEFAULT_APPROVAL_MS = 300_000;

/** A declaration once it is parsed, with every default filled in. */
export interface LaneTerms
  extends
    Required<Omit<EgressTerms, "granted" | "decidedActions">>,
    Pick<EgressTerms, "granted" | "decidedActions">,
    OpenWeb {
  readonly name: string;
  readonly owner: string;
  /** For readers of the record. No decision depends on it. */
  readonly goal: string | undefined;
  readonly account: string | undefined;
  readonly claims: readonly Claim[];
  readonly downloads: boolean;
  readonly uploads: readonly string[];
  /** Whether only files that every user may read can be uploaded. The host decides that, and nobody declares it. */
  readonly publicUploadsOnly?: boolean;
  readonly exportCookies: boolean;
  /** Whether the declaration asked for it. If it is on only by default, it ends once a person has held the lane. */
  readonly exportCookiesDeclared: boolean;
  readonly evidence: string | undefined;
  readonly approvalMs: number;
  readonly slot: SlotName | undefined;
  readonly waitMs: number;
  readonly seed: Seed | undefined;
  readonly secrets: readonly string[];
  readonly ttlMs: number;
}

export function parseDeclaration(value: unknown): LaneTerms {
  const declared = parseShape(DeclarationSchema, value, "The lane's declaration");
  const allow = parseOrigins("allow", declared.allow);
  const openWeb = parseOpenWeb(declared);
  requireSafeReach(declared, openWeb);
  return {
    name: declared.name,
    owner: declared.owner,
    goal: declared.goal,
    allow,
    resources: parseOrigins("resources", declared.resources),
    ...openWeb,
    deny: parseDenials("deny", declared.deny),
    effects: declared.effects ?? "none",
    rules: parseRules(declared.rules ?? []),
    presets: parsePresets(declared.presets ?? []),
    account: declared.account,
    claims: parseClaims(declared.claims ?? [], allow),
    downloads: declared.downloads ?? false,
    uploads: declared.uploads ?? [],
    exportCookies: declared.exportCookies ?? !hasLogin(declared),
    exportCookiesDeclared: declared.exportCookies === true,
    evidence: declared.evidence,
    approvalMs: declared.approvalMs ?? DEFAULT_APPROVAL_MS,
    slot: declared.slot === undefined ? undefined : parseSlotName(declared.slot, '"slot"'),
    waitMs: declared.waitMs ?? 0,
    seed: parseSeed(declared),
    secrets: (declared.secrets ?? []).map(parseSecretName),
    ttlMs: declared.ttlMs ?? DEFAULT_TTL_MS,
  };
}

/** The declaration that parses to `terms`, in its one normal spelling. */
export function formatDeclaration({
  exportCookiesDeclared,
  publicUploadsOnly: _undeclared,
  ...terms
}: LaneTerms): Declaration {
  return {
    ...terms,
    exportCookies: terms.exportCookies && !exportCookiesDeclared ? undefined : terms.exportCookies,
    allow: terms.allow.map(formatOriginPattern),
    resources: terms.resources.map(formatOriginPattern),
    allowPublic: terms.allowPublic || undefined,
    allowPublicWithLogin: terms.allowPublicWithLogin || undefined,
    deny: terms.deny.length === 0 ? undefined : terms.deny.map(({ text }) => text),
    rules: [...terms.rules],
    presets: terms.presets.length === 0 ? undefined : terms.presets.map(({ written }) => written),
    claims: [...terms.claims],
    uploads: [...terms.uploads],
    seed: terms.seed && formatSeed(terms.seed),
    secrets: terms.secrets.length === 0 ? undefined : [...terms.secrets],
  };
}

/** The slot whose logins a lane has, whether it runs on that slot or was seeded from it. */
export function slotOf({ slot, seed }: Pick<LaneTerms, "slot" | "seed">): LaneTerms["slot"] {
  return slot ?? seed?.slot;
}

/** Whether a lane starts signed in, or can sign in by a secret. */
export function hasLogin({
  slot,
  seed,
  secrets = [],
}: Pick<Declaration, "slot" | "seed" | "secrets">): boolean {
  return slot !== undefined || seed !== undefined || secrets.length > 0;
}

import { type Static, Type } from "typebox";
import { LaneproofError } from "../errors/error.ts";
import { parseShape } from "../formats/shape.ts";
import {
  formatOriginPattern,
  isCovered,
  matchOrigin,
  originOf,
  type OriginPattern,
} from "../request/origin.ts";
import { NameSchema } from "../schemas/declaration.ts";
import { type LaneTerms } from "./declaration.ts";
import { parseOrigins } from "./origin-list.ts";
import { seededOrigins } from "./seed.ts";

const closed = { additionalProperties: false };
const Origins = Type.Array(Type.String(), { maxItems: 1000 });

export const BindingSchema = Type.Object(
  {
    account: Type.Optional(NameSchema),
    origins: Origins,
    resources: Type.Optional(Origins),
    check: Type.Optional(
      Type.Object(
        {
          url: Type.String({ maxLength: 2000, description: "An address that says who is signed in." }),
          shows: NameSchema,
        },
        closed,
      ),
    ),
  },
  closed,
);

/** A binding, as people and programs write it. */
export type BindingText = Static<typeof BindingSchema>;

export const SlotFileSchema = Type.Object({
  format: Type.Literal("laneproof/slot/v1"),
  binding: BindingSchema,
  identityProviders: Type.Optional(Type.Array(Type.String())),
});

export const SlotOwnerSchema = Type.Object({
  holder: Type.String(),
  lane: Type.Optional(Type.String()),
  pid: Type.Integer(),
  since: Type.String(),
});
export type SlotOwner = Static<typeof SlotOwnerSchema>;

export const SlotStatusSchema = Type.Object({
  name: Type.String(),
  state: Type.Enum(["free", "busy", "uncertain"]),
  binding: Type.Optional(BindingSchema),
  identityProviders: Type.Optional(
    Type.Array(Type.String(), { description: "Origins that only a person reaches, to sign in again." }),
  ),
  owner: Type.Optional(SlotOwnerSchema),
  problem: Type.Optional(Type.String({ description: "What is uncertain, and how to reconcile it." })),
  downloadsDir: Type.String(),
});
export type SlotStatus = Static<typeof SlotStatusSchema>;

export interface AccountCheck {
  readonly url: URL;
  readonly shows: string;
}

/** The account and the origins to which a slot is limited. */
export interface Binding {
  readonly account: string | undefined;
  readonly origins: readonly OriginPattern[];
  readonly resources: readonly OriginPattern[];
  readonly check: AccountCheck | undefined;
  /** The further origins of earlier sign-ins. Only a person reaches them. */
  readonly identityProviders: readonly OriginPattern[];
}

export function parseBinding(value: unknown): Binding {
  const { account, check, ...lists } = parseShape(BindingSchema, value, "The binding");
  const origins = parseOrigins("origins", lists.origins);
  return {
    account,
    origins,
    resources: parseOrigins("resources", lists.resources ?? []),
    check: check && { url: parseCheckUrl(check.url, origins), shows: check.shows },
    identityProviders: [],
  };
}

export function formatBinding({ account, origins, resources, check }: Binding): BindingText {
  return {
    account,
    origins: origins.map(formatOriginPattern),
    resources: resources.map(formatOriginPattern),
    check: check && { url: check.url.href, shows: check.shows },
  };
}

/** The binding of a slot that a declaration is the first to name. */
export function bindingOf({ account, allow, resources }: LaneTerms): Binding {
  return { account, origins: allow, resources, check: undefined, identityProviders: [] };
}

/** The binding once a person has been let into `further` origins to sign in. */
export function rememberProviders(binding: Binding, further: readonly OriginPattern[]): Binding {
  const identityProviders = further.reduce(
    (known, one) => (isCovered(one, [...binding.origins, ...known]) ? known : [...known, one]),
    binding.identityProviders,
  );
  return { ...binding, identityProviders };
}

/** Fills in what the terms leave to their slot: the account, and the origins whose logins are copied. */
export function termsWithin(binding: Binding | undefined, terms: LaneTerms): LaneTerms {
  if (binding === undefined) return terms;
  const { account = binding.account, seed } = terms;
  const origins = seed && seededOrigins(seed, binding.origins, terms);
  return { ...terms, account, seed: seed && { ...seed, origins } };
}

/** Throws unless the terms stay within the binding. Terms that name no account mean the slot's own. */
export function requireFit(slot: string, binding: Binding, terms: LaneTerms): void {
  const refuse = (problem: string): LaneproofError =>
    new LaneproofError(
      "BINDING_MISMATCH",
      `The slot "${slot}" ${problem}. Use another slot, or ask the operator to change it with "laneproof slots bind".`,
    );
  if (terms.account !== undefined && terms.account !== binding.account) {
    const bound = binding.account === undefined ? "no account" : JSON.stringify(binding.account);
    throw refuse(`is bound to ${bound}, not to ${JSON.stringify(terms.account)}`);
  }
  const outside =
    terms.allow.find((wanted) => !isCovered(wanted, binding.origins)) ??
    terms.resources.find((wanted) => !isCovered(wanted, [...binding.origins, ...binding.resources]));
  if (outside) throw refuse(`is not bound to ${formatOriginPattern(outside)}`);
  // Denying the provider would not do: its cookies are often for a whole domain.
  if (terms.slot !== undefined && terms.allowPublic && binding.identityProviders.length > 0)
    throw new LaneproofError(
      "BINDING_MISMATCH",
      `The slot "${slot}" may hold a login at an identity provider, which the open web would give to the agent. Use --seed ${slot} instead, which copies only the logins of the lane's origins.`,
    );
}

function parseCheckUrl(text: string, origins: readonly OriginPattern[]): URL {
  const url = /^https?:/i.test(text) && URL.canParse(text) ? new URL(text) : undefined;
  const origin = url && originOf(url);
  if (url && origin && url.username + url.password === "" && matchOrigin(origins, origin) !== "none")
    return url;
  throw new LaneproofError(
    "INVALID",
    "The account check's URL is not valid: give a whole address on one of the slot's origins, with no user name or password.",
  );
}

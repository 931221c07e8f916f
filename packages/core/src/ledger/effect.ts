import { type Static, Type } from "typebox";
import { holdsToken, withoutTokens } from "../request/path-tokens.ts";
import { type Effect, EffectSchema, type EffectState } from "../schemas/effect.ts";

/** Where each state may lead. An effect begins as `denied`, `held` or `in-flight`. */
export const NEXT_EFFECT_STATES: Readonly<Record<EffectState, readonly EffectState[]>> = {
  held: ["in-flight", "denied", "not-sent"],
  "in-flight": ["answered", "unknown", "not-sent"],
  unknown: ["answered", "not-sent", "applied", "not-applied"],
  answered: ["applied", "not-applied"],
  denied: [],
  "not-sent": [],
  applied: ["not-applied"],
  "not-applied": [],
};

/** The fields that serve only to refuse a repeat or to decide the effect. They are dropped when the effect settles. */
const whileOpen = {
  /** Keyed digests of its `Content`, of its Idempotency-Key, and of the text that its look-up would find. */
  digest: Type.Optional(Type.String()),
  looseDigest: Type.Optional(Type.String()),
  keyDigest: Type.Optional(Type.String()),
  findDigest: Type.Optional(Type.String()),
  /** From its `Cause`: the input, and the element that it went to. */
  gesture: Type.Optional(Type.String()),
  control: Type.Optional(Type.String()),
  /** Its answer was so slow that a client may have given its click up. Until then, its content is refused once more. */
  slowUntil: Type.Optional(Type.Number()),
  /** Its fields' values, and its `SiteLink`, encrypted. */
  sealed: Type.Optional(Type.String()),
  sealedSite: Type.Optional(Type.String()),
  laneName: Type.Optional(Type.String()),
  chatter: Type.Optional(Type.Literal(true)),
};

/**
 * An effect as it is stored: all that a restart needs to go on refusing repeats and to keep claims.
 * One from the first release has no `action` and no `owner`, and a `digest` of another kind.
 */
export const StoredEffectSchema = Type.Object({
  ...EffectSchema.properties,
  ...whileOpen,
  version: Type.Literal(1),
  /**
   * Who has yet to get the answer: the page (its body and redirects), the agent (any reply to a command after that),
   * or the caller of a tool, whose call ended before the answer came.
   */
  hearing: Type.Optional(Type.Enum(["page", "agent", "call"])),
  slot: Type.Optional(Type.String()),
  account: Type.Optional(Type.String()),
  owner: Type.Optional(Type.String()),
  /** The claims of its lane that it falls under. */
  claims: Type.Optional(Type.Array(Type.String())),
});
export type StoredEffect = Readonly<Static<typeof StoredEffectSchema>>;

export function showEffect(stored: StoredEffect): Effect {
  const fields = Object.entries(stored).filter(
    ([field, value]) => field in EffectSchema.properties && value !== undefined,
  );
  // A row with no action is matched by its whole path, tokens and all.
  const url =
    stored.action === undefined && URL.canParse(stored.url) ? withoutValues(new URL(stored.url)) : stored.url;
  return { ...Object.fromEntries(fields), url } as Effect;
}

/** The row to write. */
export function forStoring(effect: StoredEffect): StoredEffect {
  if (isOpen(effect)) return effect;
  return Object.fromEntries(
    Object.entries(effect).filter(([field]) => !(field in whileOpen)),
  ) as StoredEffect;
}

type EffectStatus = Pick<
  StoredEffect,
  "state" | "unheard" | "repeatable" | "hearing" | "lapsesAt" | "slowUntil"
>;

/** It has no clear answer yet. */
export function isPending({ state, repeatable }: EffectStatus): boolean {
  return state === "held" || state === "in-flight" || (state === "unknown" && !repeatable);
}

/** Whether it may have been applied without its agent's knowing, until somebody looks on the site. */
export function isInDoubt({ state, unheard, repeatable }: EffectStatus): boolean {
  return !repeatable && (state === "unknown" || (state === "answered" && unheard === true));
}

/** Whether an effect can still block others. A restart must load these, and retention must never drop them. */
export function isOpen(effect: EffectStatus): boolean {
  const { state, hearing, lapsesAt } = effect;
  return (
    isPending(effect) ||
    isInDoubt(effect) ||
    hearing !== undefined ||
    (state === "answered" && effect.slowUntil !== undefined) ||
    (state === "applied" && lapsesAt !== undefined)
  );
}

export function hasLapsed({ state, lapsesAt }: EffectStatus, now: number): boolean {
  return lapsesAt !== undefined && now >= lapsesAt && state !== "held" && state !== "in-flight";
}

/** A URL that is safe to store: no credentials, fragment, `;parameters`, query values or tokens. */
export function withoutValues(url: URL): string {
  // A parameter with no "=", or with an odd name, is most likely a value itself.
  const names = url.search.split(/[?&]/).flatMap((part) => /^[\w.$[\]-]{1,40}=(?!=*$)/.exec(part) ?? []);
  const plain = [...new Set(names)].filter((name) => !holdsToken(name));
  const query = plain.length === 0 ? "" : `?${plain.join("&")}`;
  // To some servers an escaped slash ends a parameter, so what follows one is still path.
  const path = url.pathname.replace(/;(?:(?!%(?:25)*(?:2f|5c))[^/])*/gi, ";").replace(/;(?=\/|$)/g, "");
  return `${url.protocol}//${url.host}${withoutTokens(path, "-")}${query}`;
}

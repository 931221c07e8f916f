import { type Static, Type } from "typebox";
import { holdsToken, withoutTokens } from "../request/path-tokens.ts";
import { ShownFieldSchema } from "../request/shown-fields.ts";
import { RuleSchema } from "./rule.ts";

export const EffectStateSchema = Type.Enum([
  "denied",
  "held",
  "not-sent",
  "in-flight",
  "unknown",
  "answered",
  "applied",
  "not-applied",
]);
export type EffectState = Static<typeof EffectStateSchema>;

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

const DecisionSchema = Type.Object({
  decision: Type.Enum(["approve", "deny", "applied", "not-applied", "different"]),
  by: Type.String(),
  at: Type.Number(),
});

const shown = {
  id: Type.String(),
  lane: Type.String(),
  epoch: Type.Integer({ minimum: 1 }),
  method: Type.String({ description: "The real method, or MESSAGE for a WebSocket message." }),
  sentAs: Type.Optional(
    Type.String({ description: "The method on the wire, if an override names another." }),
  ),
  url: Type.String({
    description: "The URL without its query's values, and with - for each token in its path.",
  }),
  action: Type.Optional(
    Type.String({
      description: "The method, the place with its ids as :id, and the fields that select the operation.",
    }),
  ),
  name: Type.Optional(Type.String({ description: "What a rule or a preset calls it." })),
  cause: Type.Optional(
    Type.String({ description: 'Like: clicked "Save" on "Edit post". The page chose the quoted words.' }),
  ),
  fields: Type.Optional(
    Type.Array(ShownFieldSchema, {
      description:
        "Its decoded fields. Most values are given only to those who decide it, while it is not settled.",
    }),
  ),
  warning: Type.Optional(Type.String({ description: "What an approver must know before approving it." })),
  state: EffectStateSchema,
  status: Type.Optional(Type.Integer({ description: "The server's status, if it answered." })),
  unheard: Type.Optional(Type.Literal(true, { description: "Its outcome did not reach whoever caused it." })),
  repeatable: Type.Optional(
    Type.Literal(true, {
      description: "It blocks no repeat: a rule says so, or it is the page's own chatter.",
    }),
  ),
  lapsesAt: Type.Optional(Type.Number({ description: "When it stops blocking repeats by itself." })),
  fix: Type.Optional(
    Type.Object(
      { preset: Type.Optional(Type.String()), rule: RuleSchema },
      {
        description:
          "If a read-only lane denied it: a preset that knows it as a read, and the narrowest rule for it.",
      },
    ),
  ),
  operations: Type.Optional(
    Type.Array(Type.String(), { description: "The GraphQL operations that it runs." }),
  ),
  reason: Type.Optional(Type.String({ description: "Why it is denied, not sent, unknown or unheard." })),
  decisions: Type.Optional(Type.Array(DecisionSchema)),
  heldUntil: Type.Optional(Type.Number({ description: "When an approval comes too late." })),
  createdAt: Type.Number({ description: "Milliseconds since 1970." }),
  changedAt: Type.Number({ description: "Milliseconds since 1970." }),
};

/** An effect as the API and the lane record show it. */
export const EffectSchema = Type.Object(shown);
export type Effect = Readonly<Static<typeof EffectSchema>>;

/** All that serves only to refuse a repeat or to look one up, and so is kept no longer than the effect is open. */
const whileOpen = {
  /** Keyed digests of its `Content`, of its Idempotency-Key, and of the text that its look-up would find. */
  digest: Type.Optional(Type.String()),
  looseDigest: Type.Optional(Type.String()),
  keyDigest: Type.Optional(Type.String()),
  findDigest: Type.Optional(Type.String()),
  /** Of its `Cause`. */
  gesture: Type.Optional(Type.String()),
  control: Type.Optional(Type.String()),
  /** Its answer was so slow that a client may have given its click up. Until then, its content is refused once more. */
  slowUntil: Type.Optional(Type.Number()),
  /** Its fields' values, encrypted. */
  sealed: Type.Optional(Type.String()),
};

/**
 * An effect as it is stored: all that a restart needs to go on refusing repeats and to keep claims.
 * One from a release that knew no actions has no `action` and no `owner`, and a `digest` of another kind.
 */
export const StoredEffectSchema = Type.Object({
  ...shown,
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
  const fields = Object.entries(stored).filter(([field, value]) => field in shown && value !== undefined);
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

type Standing = Pick<StoredEffect, "state" | "unheard" | "repeatable" | "hearing" | "lapsesAt" | "slowUntil">;

/** Not yet settled: what a handoff lists for the new holder. */
export function isPending({ state, repeatable }: Standing): boolean {
  return state === "held" || state === "in-flight" || (state === "unknown" && !repeatable);
}

/** Whether it may have been applied without its agent's knowing, until somebody looks on the site. */
export function isInDoubt({ state, unheard, repeatable }: Standing): boolean {
  return !repeatable && (state === "unknown" || (state === "answered" && unheard === true));
}

/** Whether an effect can still block others. A restart must load these, and retention must never drop them. */
export function isOpen(effect: Standing): boolean {
  const { state, hearing, lapsesAt } = effect;
  return (
    isPending(effect) ||
    isInDoubt(effect) ||
    hearing !== undefined ||
    (state === "answered" && effect.slowUntil !== undefined) ||
    (state === "applied" && lapsesAt !== undefined)
  );
}

export function hasLapsed({ state, lapsesAt }: Standing, now: number): boolean {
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

import { type Static, Type } from "typebox";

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
  applied: [],
  "not-applied": [],
};

const DecisionSchema = Type.Object({
  decision: Type.Enum(["approve", "deny", "applied", "not-applied"]),
  by: Type.String(),
  at: Type.Number(),
});

const shown = {
  id: Type.String(),
  lane: Type.String(),
  epoch: Type.Integer({ minimum: 1 }),
  method: Type.String(),
  url: Type.String({ description: "The URL without its query's values." }),
  state: EffectStateSchema,
  status: Type.Optional(Type.Integer({ description: "The server's status, if it answered." })),
  unheard: Type.Optional(
    Type.Literal(true, { description: "The answer came after the page had stopped waiting." }),
  ),
  operations: Type.Optional(
    Type.Array(Type.String(), { description: "The GraphQL operations that it runs." }),
  ),
  reason: Type.Optional(Type.String({ description: "Why it is denied, not sent or unknown." })),
  decisions: Type.Optional(Type.Array(DecisionSchema)),
  heldUntil: Type.Optional(Type.Number({ description: "When an approval comes too late." })),
  createdAt: Type.Number({ description: "Milliseconds since 1970." }),
  changedAt: Type.Number({ description: "Milliseconds since 1970." }),
};

/** An effect as the API and the lane record show it. */
export const EffectSchema = Type.Object(shown);
export type Effect = Readonly<Static<typeof EffectSchema>>;

/** An effect as it is stored: all that a restart needs to go on refusing repeats and to keep claims. */
export const StoredEffectSchema = Type.Object({
  ...shown,
  version: Type.Literal(1),
  /** The keyed digest of `samenessBytes`. A request that was refused unread has none. */
  digest: Type.Optional(Type.String()),
  slot: Type.Optional(Type.String()),
  account: Type.Optional(Type.String()),
  /** The claims of its lane that it falls under. */
  claims: Type.Optional(Type.Array(Type.String())),
});
export type StoredEffect = Readonly<Static<typeof StoredEffectSchema>>;

export function showEffect(stored: StoredEffect): Effect {
  const { version: _v, digest: _d, slot: _s, account: _a, claims: _c, ...effect } = stored;
  return effect;
}

/** Not yet settled: what a handoff lists for the new holder. */
export function isPending({ state }: Pick<Effect, "state">): boolean {
  return state === "held" || state === "in-flight" || state === "unknown";
}

/** Whether an effect still blocks others. A restart must load these, and retention must never drop them. */
export function isOpen(effect: Pick<Effect, "state" | "unheard">): boolean {
  return isPending(effect) || (effect.state === "answered" && effect.unheard === true);
}

/** A URL that is safe to store: no credentials, fragment, `;parameters` or query values. */
export function withoutValues(url: URL): string {
  // A parameter with no "=", or with an odd name, is most likely a value itself.
  const names = url.search.split(/[?&]/).flatMap((part) => /^[\w.$[\]-]{1,40}=(?!=*$)/.exec(part) ?? []);
  const query = names.length === 0 ? "" : `?${[...new Set(names)].join("&")}`;
  // To some servers an escaped slash ends a parameter, so what follows one is still path, and claims need it.
  const path = url.pathname.replace(/;(?:(?!%(?:25)*(?:2f|5c))[^/])*/gi, ";").replace(/;(?=\/|$)/g, "");
  return `${url.protocol}//${url.host}${path}${query}`;
}

import { type Static, Type } from "typebox";
import { EffectStateSchema } from "../schemas/effect.ts";

const Time = Type.Number({ description: "A time on the observer's one clock, which never runs backwards." });
const RequestName = Type.String({
  description:
    "The observer's name for a request: the same for its retries, and for no other user's request.",
});

const OperationSchema = Type.Object({
  kind: Type.Enum(["grant", "renew", "release", "command", "send", "approve", "reconcile"], {
    description: "A grant opens a lane or hands it on. A send is a page's attempt at an effect.",
  }),
  lane: Type.String(),
  slot: Type.Optional(Type.String({ description: "Lanes that name one slot share one line of epochs." })),
  holder: Type.Optional(Type.String({ description: "Who was granted the lease, or whose token was shown." })),
  epoch: Type.Optional(
    Type.Integer({ description: "The epoch under which it acted, or that it handed on." }),
  ),
  granted: Type.Optional(Type.Integer({ description: "The epoch that a grant gave." })),
  request: Type.Optional(RequestName),
  invokedAt: Time,
  endedAt: Type.Optional(Time),
  result: Type.Enum(["ok", "fail", "unknown"], {
    description: "A send is ok only if its page heard the server answer with a status below 500.",
  }),
});
export type Operation = Static<typeof OperationSchema>;

/** One run, as three parties saw it. Only `effects` comes from the host, and it is what is being judged. */
export const HistorySchema = Type.Object({
  version: Type.Literal(1),
  operations: Type.Array(OperationSchema, { description: "What the clients did, and what they were told." }),
  effects: Type.Array(Type.Object({ id: Type.String(), request: RequestName, state: EffectStateSchema }), {
    description: "The ledger at the end of the run.",
  }),
  arrivals: Type.Array(Type.Object({ request: RequestName, at: Time }), {
    description: "The effects in the receiver's journal.",
  }),
});
export type History = Static<typeof HistorySchema>;

export const GUARANTEES = {
  "one-holder": "A lane has one holder at a time.",
  "epoch-order": "Epochs agree with real-time order.",
  "no-stale-admission": "Nothing is admitted under a stale epoch.",
  "refused-never-arrives": "Nothing denied, held or not sent arrived.",
  "arrivals-in-ledger": "Everything that arrived is in the ledger.",
  "at-most-once": "Nothing arrived twice.",
} as const;
export type Guarantee = keyof typeof GUARANTEES;

/** The fewest records that show a guarantee broken. */
export interface Witness {
  readonly sentence: string;
  /** JSON Pointers into the history. */
  readonly records: readonly string[];
}

/** `not-exercised`: the history holds nothing that could have broken the guarantee. */
export type Finding =
  { readonly result: "holds" | "not-exercised" } | { readonly result: "broken"; readonly witness: Witness };

export type Findings = Readonly<Record<Guarantee, Finding>>;

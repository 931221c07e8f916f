import { type Static, Type } from "typebox";
import { RuleSchema } from "./rule.ts";

const Time = Type.Number({ description: "Milliseconds since 1970." });

/** An agent's request to have a refusal lifted, and what became of it. */
export const GrantSchema = Type.Object({
  id: Type.String(),
  lane: Type.String(),
  holder: Type.String({ description: "Who asked." }),
  refusal: Type.String({ description: "The id of the refusal, as its holder heard it." }),
  state: Type.Enum(["waiting", "granted", "declined", "withdrawn", "revoked"], {
    description:
      "`withdrawn`: the lane ended or was handed on before a decision. `revoked`: it was granted until the lane was handed on.",
  }),
  origin: Type.String(),
  access: Type.Optional(
    Type.Enum(["resources", "visit"], { description: "What the lane lacks on that origin, if anything." }),
  ),
  rule: Type.Optional(RuleSchema),
  allows: Type.String({ description: "What granting it allows, in words." }),
  warning: Type.Optional(Type.String({ description: "What a person must know before granting it." })),
  reason: Type.String({ description: "The agent's own words, which decide nothing." }),
  createdAt: Time,
  decidedBy: Type.Optional(Type.String()),
  decidedAt: Type.Optional(Time),
});
export type Grant = Readonly<Static<typeof GrantSchema>>;

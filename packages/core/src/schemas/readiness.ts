import { type Static, Type } from "typebox";

/** It holds nothing that the page wrote: a path, a title or a text may be a secret. */
export const ReadinessSchema = Type.Object({
  outcome: Type.Enum(["ready", "login", "challenge", "unexpected-account", "incomplete-shell", "timeout"]),
  observation: Type.Object({
    origin: Type.Optional(Type.String()),
    status: Type.Optional(Type.Integer()),
    document: Type.Enum(["loading", "interactive", "complete", "unresponsive"]),
    unmet: Type.Array(Type.String(), { description: 'What is missing, like "title" or "enabled[0]".' }),
    waitedMs: Type.Integer(),
  }),
});
export type Readiness = Static<typeof ReadinessSchema>;


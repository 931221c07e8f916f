import { type Static, Type } from "typebox";

/** What a running host was started with, so that a client can tell whether it is the host that it needs. */
export const HostFactsSchema = Type.Object({
  version: Type.String(),
  pid: Type.Integer(),
  headed: Type.Boolean(),
  ca: Type.Array(Type.String(), { description: "The SHA-256 fingerprints of the added certificates." }),
  startedWith: Type.Optional(
    Type.Record(Type.String(), Type.String(), {
      description: "If a run started it: digests of that run's variables which apply to every lane.",
    }),
  ),
  spares: Type.Optional(Type.Integer({ description: "How many spares are ready at this moment." })),
});

export type HostFacts = Static<typeof HostFactsSchema>;

/** One of the hosts that share a store. */
export const HostStatusSchema = Type.Object({
  url: Type.String(),
  device: Type.String(),
  expiresAt: Type.Number({
    description: "When it counts as lost unless it renews, by the database's clock.",
  }),
  self: Type.Boolean({ description: "Whether it is the one that answered." }),
  slots: Type.Array(Type.Object({ slot: Type.String(), lane: Type.String(), holder: Type.String() })),
});
export type HostStatus = Static<typeof HostStatusSchema>;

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
export interface HostStatus {
  readonly url: string;
  readonly device: string;
  /** When the others may give it up unless it renews, by the database's clock. */
  readonly expiresAt: number;
  /** Whether it is the one that answered. */
  readonly self: boolean;
  readonly slots: readonly { readonly slot: string; readonly lane: string; readonly holder: string }[];
}

import type { Edition } from "./bundle.ts";
import type { Difference } from "./difference.ts";
import type { Draft } from "./draft.ts";

/** A paired actor. A rotation raises its generation, which cuts it off from its earlier collections. */
export interface ActorIdentity {
  readonly device: string;
  readonly actor: string;
  readonly generation: number;
}

export type KeyCustody = "keyring" | "file";

export type DraftView = Draft & {
  /** Against the version that it was written for. */
  readonly difference: readonly Difference[];
  readonly warnings: readonly string[];
  readonly stale: boolean;
};

export type VersionView = Pick<Edition, "version" | "issuedAt" | "change"> & {
  readonly difference: readonly Difference[];
};

/** What is about to be done, and by whom. It holds no secret, and no URL's query. */
export interface AuditEvent {
  /** A fixed name, like `policy.published`. */
  readonly kind: string;
  /** Like "operator", "host", "person:alice" or "actor:ada". */
  readonly by: string;
  readonly details?: Readonly<Record<string, string | number | boolean | null | undefined>>;
}

export interface AuditEntry extends AuditEvent {
  /** From 1. */
  readonly position: number;
  readonly at: string;
}

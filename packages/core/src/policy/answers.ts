import type { Edition, Role } from "./bundle.ts";
import type { Difference } from "./difference.ts";
import type { Draft } from "./draft.ts";

/** A paired actor. A rotation raises its generation, which cuts it off from its earlier collections. */
export interface ActorIdentity {
  readonly device: string;
  readonly actor: string;
  readonly generation: number;
}

export type KeyCustody = "keyring" | "file";

/** `GET /v1/policy` */
export interface PolicyStatus {
  readonly device: string;
  readonly keyCustody: KeyCustody;
  readonly caller: { readonly kind: string; readonly name?: string; readonly roles?: readonly Role[] };
  /** Null without a policy. */
  readonly policy: {
    readonly version: number;
    /** The URL or file that this host follows. Null if it follows none. */
    readonly source: string | null;
    /** Without a source, the device that signs: this one, or another of its store. */
    readonly administeredOn: string | null;
    /** PEM. */
    readonly publicKey: string;
    readonly expiresAt: string | null;
    readonly expired: boolean;
    /** Why the last fetch from the source gave no acceptable bundle, and the digest of what it gave. */
    readonly problem: { readonly message: string; readonly sha256?: string } | null;
  } | null;
}

export type DraftView = Draft & {
  /** Against the version that it was written for. */
  readonly difference: readonly Difference[];
  readonly warnings: readonly string[];
  readonly stale: boolean;
};

export type VersionView = Pick<Edition, "version" | "issuedAt" | "change"> & {
  readonly difference: readonly Difference[];
};

export interface PairingCode {
  readonly actor: string;
  readonly code: string;
  readonly expiresAt: string;
}

export interface Pairing extends ActorIdentity {
  readonly credential: string;
}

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

import type { Edition } from "./bundle.ts";
import type { Difference } from "./difference.ts";
import type { DraftOutcome, DraftStatus } from "./draft-status.ts";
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
  readonly status: DraftStatus;
  readonly outcome?: DraftOutcome | undefined;
  /** Whether it is the reader's own, and they have not seen how it ended. */
  readonly unseen: boolean;
  /** Whether it is overtaken. */
  readonly stale: boolean;
};

export interface DraftPage {
  readonly drafts: readonly DraftView[];
  readonly next?: string | undefined;
}

export type VersionView = Pick<Edition, "version" | "issuedAt" | "change"> & {
  readonly difference: readonly Difference[];
  /** The draft that it came from, and who put it in force. A host that follows another knows neither. */
  readonly draft?: string | undefined;
  readonly publisher?: string | undefined;
};

export interface VersionPage {
  readonly versions: readonly VersionView[];
  readonly next?: number | undefined;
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

export interface AuditPage {
  /** Oldest first. */
  readonly entries: readonly AuditEntry[];
  /** Also given with fewer entries than were asked for, if the search stopped early. */
  readonly next?: number | undefined;
  /** How many entries the chain was followed through for this answer, which is all, the last one's position, and when. */
  readonly checked: { readonly entries: number; readonly through: number; readonly at: string };
}

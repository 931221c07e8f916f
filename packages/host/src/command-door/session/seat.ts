import type { LaneproofError, ReadFailure, Refusal, Visitable } from "@laneproof/core";
import type { LaneBrowser } from "../../browser/contexts/lane-browser.ts";
import type { Uploads } from "../../browser/files/uploads.ts";
import type { Noticed } from "../../causes/causes.ts";

/** Which origins the lane may visit now, and the state of the CSP sandbox on refusal pages for the others. */
export interface VisitableOrigins {
  /** Whether a sandboxed refusal may be on its way to a page. */
  readonly sandboxUsed: boolean;
  /** Set, permanently, before a client may switch off Content-Security-Policy. */
  sandboxEnded: Promise<unknown> | undefined;
  /** The origins whose cookies and storage a client may use, and whose documents it may make up. */
  data(): Visitable;
  ownsData(address: string): boolean;
}

/** The lane's reads that have failed upstream. */
export interface KnownFailures {
  readonly lastNavigation: ReadFailure | undefined;
  at(address: string | undefined): ReadFailure | undefined;
}

/** A lane, as one lease may use it. A connection keeps its seat for life, so it never serves a later holder. */
export interface Seat {
  readonly browser: LaneBrowser;
  readonly uploads: Uploads;
  readonly origins: VisitableOrigins;
  readonly failures: KnownFailures;
  /** Text copied in this lane. The browser's own clipboard is shared by all lanes, and by the person. */
  readonly clipboard: { text: string };
  /** Counts a tab that this client brings to the front. */
  activated(targetId: string): void;
  /** Called before each command goes to the browser, so that requests can be attributed to it. */
  notice(
    targetId: string | undefined,
    method: string,
    params: Readonly<Record<string, unknown>>,
  ): Noticed | undefined;
  /** The client has been sent the reply to a command. */
  replied(): void;
  mayExportCookies(): boolean;
  /** Why this lease may not act now, or nothing if it may. */
  refusal(): LaneproofError | undefined;
  /** While an expired lease is about to be resumed: the promise that commands must wait for. */
  pause(): Promise<unknown> | undefined;
  /** Puts a refusal in the lane's history. */
  refused(refusal: Refusal): void;
}

import {
  type Cause,
  type Effect,
  headerOf,
  type LaneproofError,
  type LedgerEvent,
  type ParsedRequest,
  showEffect,
} from "@laneproof/core";

/** An effect's new state, with what the ledger does not keep. */
export interface EffectChange {
  readonly effect: Effect;
  /** If it will never leave: what its page is told. */
  readonly refusal: LaneproofError | undefined;
  /** Whether an input caused it, and it is not of a kind that the page also sends by itself. */
  readonly own: boolean;
  /** Whether it is a navigation. That is known only at its first change. */
  readonly navigates: boolean;
}

/** The request whose first step in the ledger is being taken. */
export interface Entering {
  readonly request: ParsedRequest;
  readonly cause: Cause;
}

/** A refused effect keeps nothing of its cause but the words. */
const BY_THE_PAGE = "the page, by itself";

export function changeOf({ effect, refusal }: LedgerEvent, entering: Entering | undefined): EffectChange {
  const { request, cause } = entering ?? {};
  const isNavigation = request?.purpose === "navigation";
  const own = cause ? cause.by === "input" && (isNavigation || !cause.routine) : effect.cause !== BY_THE_PAGE;
  // Without this header it may be a frame's, which blocks no page.
  const navigates = isNavigation && (own || headerOf(request, "sec-fetch-dest") === "document");
  return { effect: showEffect(effect), refusal, own, navigates };
}

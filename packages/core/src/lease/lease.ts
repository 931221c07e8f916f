import { LaneproofError } from "../errors/error.ts";

/** The generation of control. It rises at every change of holder and never falls. */
export type Epoch = number & { readonly brand: "Epoch" };

export function asEpoch(value: number): Epoch {
  if (Number.isSafeInteger(value) && value >= 1) return value as Epoch;
  throw new LaneproofError("INVALID", "An epoch is a whole number from 1 up: use the one in your lease.");
}

interface Holding {
  readonly epoch: Epoch;
  readonly holder: string;
  /** A digest of the secret token. The token itself is never part of the state. */
  readonly tokenDigest: string;
  readonly expiresAt: number;
}

/**
 * Who controls one lane. `vacant` is the time before the first holder and between two holders:
 * the epoch has risen, so the old holder is out, and the host cleans up before the next one acquires.
 */
export type LeaseState =
  | { readonly kind: "vacant"; readonly epoch: Epoch }
  | ({ readonly kind: "held" } & Holding)
  | ({ readonly kind: "expired" } & Holding)
  /** `stopped`: a person ended it, and does not want its agent to go on. */
  | { readonly kind: "released"; readonly epoch: Epoch; readonly stopped?: true };

/** What a caller shows: the epoch that it believes in, and its token unless it is the operator. */
export interface Standing {
  readonly epoch: Epoch;
  readonly by: "operator" | { readonly tokenDigest: string };
}

export type LeaseCommand =
  | {
      readonly kind: "acquire";
      readonly epoch: Epoch;
      readonly holder: string;
      readonly tokenDigest: string;
      readonly ttlMs: number;
    }
  /** Only a renewal that asks for a time of its own, `askedMs`, can bring the lease's end forward. */
  | ({ readonly kind: "renew"; readonly ttlMs: number; readonly askedMs?: number | undefined } & Standing)
  | ({ readonly kind: "release" } & Standing)
  /** Ends the lease whoever has it, as when the browser crashes, the host stops or an actor is revoked. */
  | { readonly kind: "force-release" }
  | { readonly kind: "stop" }
  | { readonly kind: "handoff"; readonly epoch: Epoch }
  /** Gives an expired lease's holder the next epoch, in one step, so that nobody can have had the lane in between. */
  | { readonly kind: "resume"; readonly epoch: Epoch; readonly tokenDigest: string; readonly ttlMs: number }
  | { readonly kind: "tick" };

interface LeaseEvent {
  readonly kind: "acquired" | "renewed" | "expired" | "vacated" | "released";
  readonly epoch: Epoch;
  readonly at: number;
  readonly holder?: string;
}

/** A refused command still returns a state, because the clock may have ended the lease on the way. */
export interface LeaseStep {
  readonly state: LeaseState;
  readonly events: readonly LeaseEvent[];
  readonly refusal?: LaneproofError;
}

/** The lease rules. Expiry latches: a clock that jumps back never revives a lease. */
export function stepLease(before: LeaseState, command: LeaseCommand, now: number): LeaseStep {
  // A lane that is being ended must not first be treated as one that waits for a new holder.
  if (command.kind === "force-release" || command.kind === "stop") return apply(before, command, now);
  const aged = expire(before, now);
  const step = apply(aged.state, command, now);
  return { ...step, events: [...aged.events, ...step.events] };
}

/** Why `standing` may not act now, or nothing if it may. Both doors ask this for every message. */
export function refusalToAct(state: LeaseState, standing: Standing, now: number): LaneproofError | undefined {
  const stale = staleness(state, standing);
  if (stale !== undefined || (state.kind === "held" && now < state.expiresAt)) return stale;
  return new LaneproofError(
    "LEASE_EXPIRED",
    `The lease of epoch ${state.epoch} has expired. Stop, and ask the operator to hand the lane on, or open a new lane.`,
  );
}

function expire(state: LeaseState, now: number): LeaseStep {
  if (state.kind !== "held" || now < state.expiresAt) return { state, events: [] };
  return moved({ ...state, kind: "expired" }, "expired", now);
}

function apply(state: LeaseState, command: LeaseCommand, now: number): LeaseStep {
  const refuse = (refusal: LaneproofError): LeaseStep => ({ state, events: [], refusal });
  switch (command.kind) {
    case "tick":
      return { state, events: [] };
    case "acquire": {
      const { epoch, holder, tokenDigest, ttlMs } = command;
      if (state.kind === "released") return refuse(state.stopped ? laneStopped() : released());
      if (state.kind !== "vacant" || state.epoch !== epoch) return refuse(staleEpoch(epoch, state.epoch));
      return moved({ kind: "held", epoch, holder, tokenDigest, expiresAt: now + ttlMs }, "acquired", now);
    }
    case "renew": {
      const refusal = refusalToAct(state, command, now);
      if (refusal !== undefined || state.kind !== "held") return refuse(refusal ?? released());
      const { ttlMs, askedMs } = command;
      const expiresAt =
        askedMs === undefined ? Math.max(state.expiresAt, now + ttlMs) : now + Math.min(askedMs, ttlMs);
      return moved({ ...state, expiresAt }, "renewed", now);
    }
    case "handoff": {
      const refusal = staleness(state, { epoch: command.epoch, by: "operator" });
      return refusal
        ? refuse(refusal)
        : moved({ kind: "vacant", epoch: asEpoch(state.epoch + 1) }, "vacated", now);
    }
    case "resume": {
      const { epoch, tokenDigest, ttlMs } = command;
      const refusal = staleness(state, { epoch, by: "operator" });
      if (refusal !== undefined || state.kind !== "expired") return refuse(refusal ?? notExpired());
      const next = { holder: state.holder, epoch: asEpoch(epoch + 1), tokenDigest, expiresAt: now + ttlMs };
      return moved({ kind: "held", ...next }, "acquired", now);
    }
    case "force-release":
      return state.kind === "released"
        ? { state, events: [] }
        : moved({ kind: "released", epoch: state.epoch }, "released", now);
    case "stop":
      return state.kind === "released"
        ? { state, events: [] }
        : moved({ kind: "released", epoch: state.epoch, stopped: true }, "released", now);
    case "release": {
      const refusal = staleness(state, command);
      return refusal ? refuse(refusal) : moved({ kind: "released", epoch: state.epoch }, "released", now);
    }
  }
}

function staleness(state: LeaseState, { epoch, by }: Standing): LaneproofError | undefined {
  // An agent that a person had taken over from must not go on waiting for a hand-back.
  if (state.kind === "released" && state.stopped) return laneStopped();
  if (epoch !== state.epoch) return staleEpoch(epoch, state.epoch);
  if (state.kind === "released") return released();
  if (state.kind === "vacant") {
    return new LaneproofError("STALE_EPOCH", "The lane is changing hands. Wait for the handoff to answer.");
  }
  if (by === "operator" || by.tokenDigest === state.tokenDigest) return undefined;
  return new LaneproofError(
    "STALE_EPOCH",
    `That token is not the one of epoch ${epoch}. Stop: the lane has another holder.`,
  );
}

export function staleEpoch(shown: Epoch, current: Epoch): LaneproofError {
  return new LaneproofError(
    "STALE_EPOCH",
    `Epoch ${shown} does not control this lane, which is at epoch ${current}. Stop, and do not repeat what you were doing: ask the operator to hand the lane back.`,
  );
}

export function notExpired(): LaneproofError {
  return new LaneproofError("INVALID", "The lease has not expired. Renew it.");
}

/** With its code, this fits the 123 bytes of a WebSocket's close reason. */
export function laneStopped(): LaneproofError {
  return new LaneproofError(
    "LEASE_EXPIRED",
    "A person stopped this lane. Do not carry on or open another one. Tell your user what is left undone.",
    { details: { stopped: true } },
  );
}

export function isLaneStopped(error: unknown): error is LaneproofError {
  return error instanceof LaneproofError && error.details?.stopped === true;
}

function released(): LaneproofError {
  return new LaneproofError("LEASE_EXPIRED", "The lane has been released. Open a new lane.");
}

function moved(state: LeaseState, kind: LeaseEvent["kind"], at: number): LeaseStep {
  return {
    state,
    events: [{ kind, epoch: state.epoch, at, ...("holder" in state ? { holder: state.holder } : {}) }],
  };
}

import { allKeysOf, type Kind } from "./kinds.ts";
import {
  labelOf,
  opensSocket,
  passesAsRead,
  type Recording,
  type Observation,
  wasAccepted,
} from "./recording.ts";
import type { Secrets } from "./secrets.ts";
import { suggestsHousekeeping, suggestsHeartbeat, suggestsSignIn, suggestsWrite } from "./words.ts";

/** What the rest of a recording says about one request. */
export class RecordingContext {
  readonly recording: Recording;
  readonly secrets: Secrets;
  readonly kinds: readonly Kind[];
  /** A witness is `blind` if it saw no change although one was made. Its "unchanged" then means nothing. */
  readonly witness: "none" | "blind" | "trusted";
  /** If nobody said when looking around ended, it ended at the first change that an input caused. */
  readonly #lookedUntil: number;
  readonly #gestures = new Map<string, { kind: Kind; observation: Observation }[]>();

  constructor(recording: Recording, secrets: Secrets, kinds: readonly Kind[]) {
    this.recording = recording;
    this.secrets = secrets;
    this.kinds = kinds;
    const byInput = kinds
      .flatMap((kind) => kind.observations.map((observation) => ({ kind, observation })))
      .filter(({ observation }) => observation.cause.by === "input");
    for (const one of byInput) {
      const gesture = gestureOf(one.observation);
      this.#gestures.set(gesture, [...(this.#gestures.get(gesture) ?? []), one]);
    }
    const deliberate = byInput.filter(({ kind }) => mayBeDeliberate(kind));
    const { lookedUntil, witnessed, observations } = recording;
    const madeChange = deliberate.some(
      ({ kind, observation }) =>
        wasAccepted(observation) &&
        (observation.at >= (lookedUntil ?? Infinity) ||
          [...kind.names, labelOf(observation) ?? ""].some(suggestsWrite)),
    );
    const sawChange = observations.some(({ data }) => data === "changed");
    this.witness = !witnessed ? "none" : madeChange && !sawChange ? "blind" : "trusted";
    const first = deliberate
      .map(({ observation }) => observation)
      .filter(({ data }) => data === "changed")
      .reduce((earliest, { at }) => Math.min(earliest, at), Infinity);
    this.#lookedUntil = lookedUntil ?? (first === Infinity ? -Infinity : first);
  }

  whileLooking({ at }: Observation): boolean {
    return at < this.#lookedUntil;
  }

  /** The same, but only if the person or script said when looking around ended. */
  saidToBeLooking({ at }: Observation): boolean {
    return at < (this.recording.lookedUntil ?? -Infinity);
  }

  /** The other kinds that the same input caused. */
  besides(observation: Observation): { kind: Kind; observation: Observation }[] {
    const all = this.#gestures.get(gestureOf(observation)) ?? [];
    return all.filter(({ kind }) => !kind.observations.includes(observation));
  }

  /** Whether its input had already made a change through another request, as when a list reloads after a save. */
  followsChange(observation: Observation): boolean {
    return this.besides(observation).some(
      ({ kind, observation: other }) =>
        mayBeDeliberate(kind) &&
        other.at <= observation.at &&
        (other.data === "changed" || this.witness !== "trusted"),
    );
  }

  /** The kinds that differ from this one only in which fields they have. */
  siblingsOf(kind: Kind): Kind[] {
    return this.kinds.filter((other) => other !== kind && other.operation === kind.operation);
  }
}

export function signsIn({ names, request }: Kind): boolean {
  return !passesAsRead(request) && names.every(suggestsSignIn);
}

export function isHeartbeat({ names }: Kind): boolean {
  return names.some(suggestsHeartbeat);
}

/** By its names, or by a field that is all that it says. */
export function isNamedHousekeeping(kind: Kind): boolean {
  const said = kind.keys.body ?? kind.keys.message ?? [];
  return (
    [...kind.names, ...kind.url.split("/")].some(suggestsHousekeeping) ||
    (said.length > 0 && said.every(suggestsHousekeeping))
  );
}

export function hasPassword(kind: Kind): boolean {
  return allKeysOf(kind).some((key) => /passw|pwd|^pass$/i.test(key));
}

function mayBeDeliberate(kind: Kind): boolean {
  const { request } = kind;
  return !(
    passesAsRead(request) ||
    opensSocket(request) ||
    signsIn(kind) ||
    isHeartbeat(kind) ||
    isNamedHousekeeping(kind)
  );
}

function gestureOf({ cause }: Observation): string {
  return cause.by === "page" ? "" : cause.gesture;
}

import { type Static, Type } from "typebox";
import { Value } from "typebox/value";

export const DAY_MS = 86_400_000;

const MarkSchema = Type.Object({
  /** The items up to this number existed at this mark. */
  through: Type.Number(),
  /** The hosts' total running time at this mark. */
  ranMs: Type.Number(),
  /** An upper bound on the mark's wall-clock time, once two starts have given one. */
  notAfter: Type.Optional(Type.Number()),
});

const AgesSchema = Type.Object({
  format: Type.Literal("laneproof/ages/v1"),
  /** How long hosts have run in all. */
  ranMs: Type.Number(),
  /** The wall clock's latest reading. */
  read: Type.Number(),
  /** Its reading at the latest start that counted, or after its latest jump. */
  since: Type.Number(),
  /** Its last reading before that start, minus `ranMs` then. */
  formerOffset: Type.Number(),
  marks: Type.Array(MarkSchema),
});

/**
 * Lower bounds on the ages of a numbered series of items, safe against a wall clock that is wrong at any one start. While a
 * host runs, time counts by its monotonic clock. Downtime counts only as far as two starts, a day or more apart, agree: of
 * their two readings, a past moment takes the later and the present the earlier.
 */
type Ages = Static<typeof AgesSchema>;

export interface Reading {
  /** The wall clock. */
  readonly now: number;
  /** The monotonic time since this host's last reading. Undefined at its first. */
  readonly ranMs: number | undefined;
  /** The number of the latest item. */
  readonly latest: number;
}

/** Undefined for damaged text. Ages then count from now, which drops nothing early. */
export function parseAges(text: string | undefined): Ages | undefined {
  try {
    const ages: unknown = JSON.parse(text ?? "");
    return Value.Check(AgesSchema, ages) ? ages : undefined;
  } catch {
    return undefined;
  }
}

export function afterReading(ages: Ages | undefined, reading: Reading): Ages {
  const { now, latest: through } = reading;
  const last = ages?.marks.at(-1);
  // A series that has begun again has other items under the same numbers.
  if (ages === undefined || last === undefined || through < last.through) {
    const marks = [{ through, ranMs: 0 }];
    return { format: "laneproof/ages/v1", ranMs: 0, read: now, since: now, formerOffset: now, marks };
  }
  if (reading.ranMs === undefined) {
    if (Math.abs(now - ages.since) < DAY_MS) return { ...ages, read: now };
    const mark = { through, ranMs: ages.ranMs, notAfter: Math.max(now, ages.read) };
    const formerOffset = ages.read - ages.ranMs;
    return { ...ages, read: now, since: now, formerOffset, marks: [...ages.marks, mark] };
  }
  // Hosts that share a store run at the same time, and each adds only what has passed since any of them last read.
  const ranMs = ages.ranMs + Math.max(0, Math.min(reading.ranMs, now - ages.read));
  const jumped = Math.abs(now - ages.read - reading.ranMs) >= DAY_MS;
  const marks = ranMs - last.ranMs >= DAY_MS ? [...ages.marks, { through, ranMs }] : ages.marks;
  return { ...ages, ranMs, read: now, since: jumped ? now : ages.since, marks };
}

/** A lower bound on the current time. */
export function earliestNow({ read, formerOffset, ranMs }: Ages): number {
  return Math.min(read, formerOffset + ranMs);
}

/** The number of the latest item that is certainly older than `keepMs`, and the ages without the marks before it. */
export function expire(ages: Ages, keepMs: number): { through: number; ages: Ages } {
  const now = earliestNow(ages);
  const index = ages.marks.findLastIndex(
    ({ ranMs, notAfter = Infinity }) => ages.ranMs - ranMs >= keepMs || now - notAfter >= keepMs,
  );
  return {
    through: ages.marks[index]?.through ?? 0,
    ages: { ...ages, marks: ages.marks.slice(Math.max(0, index)) },
  };
}

import { isDeepStrictEqual } from "node:util";
import { limitsOf } from "../checks/own/journal-check.ts";
import type { Expectation, JournalCheck, OwnScenario } from "../format/own-scenario.ts";

type OwnCheck = JournalCheck | Expectation;

export function ownChecksOf(own: OwnScenario | undefined): OwnCheck[] {
  if (!own) return [];
  return "checks" in own ? own.checks : own.expectations;
}

/** Whether `after` plainly demands all that `before` did. Any other change may have weakened it. */
export function isNoWeaker(before: OwnCheck, after: OwnCheck): boolean {
  if ("entries" in before && "entries" in after) return countsNoWeaker(before, after);
  if ("entries" in before || "entries" in after) return false;
  // An expectation that names no actor is about every actor.
  const asked = (one: Expectation): object => ({ method: "GET", ...one, actor: one.actor ?? before.actor });
  return isDeepStrictEqual(asked(before), asked(after));
}

function countsNoWeaker(before: JournalCheck, after: JournalCheck): boolean {
  const [was, is] = [limitsOf(before), limitsOf(after)];
  if (is.least < was.least || is.most > was.most) return false;
  // `before` is looked for from `after` on, so with another `after` it stands for another entry.
  const isMoved = (field: "entries" | "ran"): boolean =>
    before[field].before !== undefined &&
    after[field].before !== undefined &&
    !isDeepStrictEqual(before[field].after, after[field].after);
  if (isMoved("entries") || isMoved("ran")) return false;
  const [old, fresh] = [fieldsOf(before.entries), fieldsOf(after.entries)];
  // Fewer fields match more entries: that is harder for an upper limit, and easier for a lower one.
  return (
    (was.most === Infinity || isWithin(fresh, old)) &&
    (was.least === 0 || isWithin(old, fresh)) &&
    isWithin(fieldsOf(before.ran), fieldsOf(after.ran))
  );
}

function fieldsOf(filter: object): Map<string, unknown> {
  return new Map(Object.entries({ kind: "request", ...filter }));
}

function isWithin(some: ReadonlyMap<string, unknown>, all: ReadonlyMap<string, unknown>): boolean {
  return [...some].every(([field, value]) => isDeepStrictEqual(all.get(field), value));
}

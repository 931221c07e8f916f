import type { Finding, Operation } from "./history.ts";
import { findingOf, groupBy, type Located, witnessOf } from "./records.ts";

type Op = Located<Operation>;

/** An operation that began after `fence` had already been acknowledged and had ended its epoch. */
export interface Stale {
  readonly op: Op;
  readonly fence: Op;
}

export function checkOneHolder(ops: readonly Op[]): Finding {
  const grants = new Map<string, Op>();
  const acknowledged = ops.filter(({ result }) => result === "ok");
  for (const op of acknowledged.filter(({ kind }) => kind === "grant")) {
    const key = `${op.granted} ${lineOf(op)}`;
    const first = grants.get(key);
    if (first !== undefined) {
      const sentence = `Epoch ${op.granted} of ${lineOf(op)} was granted twice: to ${first.holder} and to ${op.holder}.`;
      return findingOf(witnessOf(sentence, first, op), true);
    }
    grants.set(key, op);
  }
  for (const op of acknowledged.filter(({ kind, holder }) => kind !== "grant" && holder !== undefined)) {
    const grant = grants.get(`${op.epoch} ${lineOf(op)}`);
    if (grant !== undefined && grant.holder !== op.holder) {
      const sentence = `${op.holder}'s ${op.kind} was admitted under epoch ${op.epoch} of ${lineOf(op)}, which ${grant.holder} held.`;
      return findingOf(witnessOf(sentence, grant, op), true);
    }
  }
  return findingOf(undefined, grants.size > 0);
}

export function checkEpochOrder(ops: readonly Op[]): Finding {
  const grants = ops.filter(({ kind, result }) => kind === "grant" && result === "ok");
  const pairs = withLatestFence(grants, grants);
  const fallen = pairs.find(({ op, fence }) => (op.granted ?? 0) <= (fence.granted ?? 0));
  if (fallen === undefined) return findingOf(undefined, pairs.length > 0);
  const { op, fence } = fallen;
  const sentence = `Epoch ${op.granted} of ${lineOf(op)} was asked for and granted after epoch ${fence.granted} had begun.`;
  return findingOf(witnessOf(sentence, fence, op), true);
}

/** Every operation under an epoch that was known to be over when it began, whatever its result. */
export function staleOperations(ops: readonly Op[]): Stale[] {
  const fences = ops.filter(
    ({ kind, result }) => result === "ok" && (kind === "grant" || kind === "release"),
  );
  const acts = ops.filter(({ kind, epoch }) => epoch !== undefined && kind !== "reconcile");
  return withLatestFence(acts, fences).filter(({ op, fence }) => (op.epoch ?? 0) < lowestLiveEpoch(fence));
}

export function sinceFence(fence: Op): string {
  return fence.kind === "grant"
    ? `after epoch ${fence.granted} began`
    : `after epoch ${fence.epoch} was released`;
}

export function lineOf({ lane, slot }: Operation): string {
  return slot === undefined ? `lane ${lane}` : `slot ${slot}`;
}

function lowestLiveEpoch(fence: Op): number {
  return fence.kind === "grant" ? (fence.granted ?? 0) : (fence.epoch ?? 0) + 1;
}

/** Pairs each of `ops`, which are in order of invocation, with the highest fence that ended before it began. */
function withLatestFence(ops: readonly Op[], fences: readonly Op[]): Stale[] {
  const end = (op: Op): number => op.endedAt ?? Infinity;
  // Latest first, so that the next fence to end can be popped.
  const ahead = groupBy(
    fences.toSorted((a, b) => end(b) - end(a)),
    lineOf,
  );
  const highest = new Map<string, Op>();
  return ops.flatMap((op) => {
    const line = lineOf(op);
    const queue = ahead.get(line) ?? [];
    let fence = highest.get(line);
    for (let next = queue.at(-1); next !== undefined && end(next) < op.invokedAt; next = queue.at(-1)) {
      if (fence === undefined || lowestLiveEpoch(next) > lowestLiveEpoch(fence)) fence = next;
      queue.pop();
    }
    if (fence === undefined) return [];
    highest.set(line, fence);
    return [{ op, fence }];
  });
}

/** The newest items are kept whoever owns them, so that many small owners cannot push out the latest of a busy one. */
const LATEST_SHARE = 0.1;

/**
 * Which items go so that `keep` remain, by their indexes. `owners` has each item's owner, oldest first.
 * The owner that has most loses its oldest, so nobody loses any while it has less than an equal share.
 */
export function beyondFairShare(owners: readonly string[], keep: number): Set<number> {
  if (owners.length <= keep) return new Set();
  const candidates = owners.length - Math.floor(keep * LATEST_SHARE);
  const counts = new Map<string, number>();
  // The items of which their owner has 0 later ones, then 1, and so on.
  const byLater: number[][] = [];
  for (let index = owners.length - 1; index >= 0; index--) {
    const owner = owners[index] ?? "";
    const later = counts.get(owner) ?? 0;
    counts.set(owner, later + 1);
    if (index < candidates) (byLater[later] ??= []).push(index);
  }
  return new Set(byLater.flat().slice(keep - owners.length));
}

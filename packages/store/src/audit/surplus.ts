import type { AuditEntry } from "@laneproof/core";
import { beyondFairShare } from "../disk/fair-share.ts";

/** What a rank keeps even when those above it fill the log. Two of these stay within the slack of pruning. */
const LEAST_SHARE = 1 / 25;

interface Rank {
  readonly positions: number[];
  readonly principals: string[];
}

/** Tells which entries go when a log has too many. Nobody can push out an entry of a higher rank than they can cause. */
export class Surplus {
  readonly #decisions: Rank = { positions: [], principals: [] };
  readonly #laneUse: Rank = { positions: [], principals: [] };
  readonly #refusals: Rank = { positions: [], principals: [] };

  /** Oldest first. */
  add(entry: AuditEntry): void {
    const rank = this.#rankOf(entry.kind);
    rank.positions.push(entry.position);
    rank.principals.push(principalOf(entry));
  }

  /** The positions that go. */
  beyond(keep: number): Set<number> {
    const dropped = new Set<number>();
    let room = keep;
    for (const { positions, principals } of [this.#decisions, this.#laneUse, this.#refusals]) {
      const surplus = beyondFairShare(principals, Math.max(room, Math.ceil(keep * LEAST_SHARE)));
      for (const index of surplus) dropped.add(positions[index] ?? 0);
      room -= positions.length - surplus.size;
    }
    return dropped;
  }

  #rankOf(kind: string): Rank {
    // A flood of refusals also causes prunings.
    if (kind.startsWith("call.") || kind === "audit.pruned") return this.#refusals;
    if (kind.startsWith("lane.") || (kind.startsWith("sessions.") && kind !== "sessions.purge"))
      return this.#laneUse;
    return this.#decisions;
  }
}

function principalOf({ kind, by, details }: AuditEntry): string {
  // An agent gets a new lease whenever it likes, and must not get a new share with it.
  if (by.startsWith("lease:")) return "lease";
  return kind === "lane.holder" && by === "operator" ? `owner:${details?.holder}` : by;
}

import { isOpen, type StoredEffect } from "./effect.ts";
import type { Ending } from "./ledger-commands.ts";

/** The effect once its request has ended. A reconciled effect keeps its state, and only gains the HTTP status. */
export function ended(before: StoredEffect, ending: Ending): StoredEffect {
  if (before.state !== "in-flight" && before.state !== "unknown")
    return ending.kind === "answered" ? { ...before, status: ending.status } : before;
  if (ending.kind !== "answered") {
    return { ...before, state: ending.kind === "lost" ? "unknown" : "not-sent", reason: ending.reason };
  }
  const { status, heard } = ending;
  if (status !== undefined && status >= 500) {
    return {
      ...before,
      state: "unknown",
      status,
      reason: `A ${status} does not say whether it was applied.`,
    };
  }
  const effect = { ...before, state: "answered", status, reason: undefined } as const;
  if (!heard || before.state === "unknown") return { ...effect, unheard: true, hearing: undefined };
  return before.repeatable
    ? effect
    : { ...effect, hearing: before.hearing ?? "page", slowUntil: ending.slowUntil };
}

export function decided(
  effect: StoredEffect,
  decision: NonNullable<StoredEffect["decisions"]>[number]["decision"],
  by: string,
  at: number,
): StoredEffect {
  return { ...effect, decisions: [...(effect.decisions ?? []), { decision, by, at }] };
}

/** Whatever blocks repeats, and is not about to stop by itself. */
export function canBeReconciled(effect: StoredEffect): boolean {
  const { state, hearing } = effect;
  return (
    isOpen(effect) && state !== "held" && state !== "in-flight" && hearing !== "page" && hearing !== "agent"
  );
}

import {
  canBeReconciled,
  type Effect,
  type LedgerCommand,
  noSuchEffect,
  showEffect,
  type StoredEffect,
} from "@laneproof/core";
import type { AuditLog } from "@laneproof/store";
import type { Trace } from "../runtime/tracing.ts";
import type { DurableLedger } from "./durable-ledger.ts";

interface Deciding {
  readonly ledger: DurableLedger;
  readonly audit: AuditLog;
  /** The approver, as the audit log names it. */
  readonly by: string;
  readonly trace: Trace;
}

/**
 * Audits the attempt, applies it to the ledger, and audits the decision only if the ledger accepted it. A decision is
 * acknowledged only once it is on disk.
 */
export async function decideEffect(
  { ledger, audit, by, trace }: Deciding,
  decision: "approve" | "deny" | "applied" | "not-applied",
  stored: StoredEffect,
  command: () => LedgerCommand,
): Promise<Effect> {
  const { id, lane, method, url, state } = showEffect(stored);
  const entry = { by, details: { decision, effect: id, lane, method, url } };
  // An effect that is in flight now may be in doubt by the time that the ledger decides.
  const open =
    decision === "approve" || decision === "deny"
      ? state === "held"
      : canBeReconciled(stored) || state === "in-flight" || state === "answered";
  if (open) await audit.append({ kind: "effect.deciding", ...entry }, trace);

  const { events, refusal } = await ledger.decide(() => ledger.step(command()));
  await ledger.saved();
  if (refusal) throw refusal;
  // The decision stands and its attempt is in the log, so a failure here must not be reported as "not done".
  if (events.length > 0)
    await audit.append({ kind: "effect.decided", ...entry }, trace).catch(() => undefined);
  return showEffect(events[0]?.effect ?? (await effectNamed(ledger, id)));
}

export async function effectNamed(ledger: DurableLedger, id: string): Promise<StoredEffect> {
  const effect = await ledger.find(id);
  if (effect !== undefined) return effect;
  throw noSuchEffect();
}

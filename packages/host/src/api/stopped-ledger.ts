import { LaneproofError, showEffect } from "@laneproof/core";
import { HostClient } from "../client/host-client.ts";
import { decideEffect, effectNamed } from "../ledger/decide.ts";
import { digestOf } from "../runtime/token.ts";
import { Trace } from "../runtime/tracing.ts";
import { requireRole } from "./access.ts";
import { approverName, type Caller, nameOf, personOf, seesValues } from "./caller.ts";
import type { HostServices } from "./route.ts";

/** The calls of the API that need no lane to be open. */
export type LedgerCalls = Pick<HostClient, "effects" | "effect" | "reconcile">;

/** Those calls with the API's rights and audit, for a ledger that no host serves. Without a `credential`, the caller is the operator. */
export function ledgerCalls(
  { store, governance, ledger }: Pick<HostServices, "store" | "governance" | "ledger">,
  credential: string | undefined,
  trace: Trace,
): LedgerCalls {
  const { audit, inForce } = governance;
  const caller: Caller =
    credential === undefined ? { role: "operator" } : personOf(inForce, digestOf(credential));
  const hasPolicy = inForce.current !== undefined;
  const shown = seesValues(caller) ? ledger.reveal.bind(ledger) : showEffect;
  return {
    async effects(lane) {
      requireRole(
        caller,
        ["operator", "approver", "auditor", ...(lane === undefined ? ["admin" as const] : [])],
        hasPolicy,
      );
      if (lane !== undefined && (await store.lanes.find(lane)) === undefined)
        throw new LaneproofError(
          "UNAVAILABLE",
          "There is no such lane. With no host running, give a lane's id.",
        );
      return (lane === undefined ? ledger.unsettled() : await ledger.ofLane(lane)).map(shown);
    },
    async effect(id) {
      requireRole(caller, ["operator", "approver"], hasPolicy);
      return shown(await effectNamed(ledger, id));
    },
    async reconcile(id, outcome) {
      requireRole(caller, ["approver"], hasPolicy);
      const stored = await effectNamed(ledger, id);
      const command = { kind: "reconcile", id, by: approverName(caller), stored, outcome } as const;
      return decideEffect({ ledger, audit, by: nameOf(caller), trace }, outcome, stored, () => command);
    },
  };
}

import { type Caller, type CallName, LaneproofError, type Permissions } from "@laneproof/core";
import type { HostClient } from "../client/host-client.ts";
import { decideEffect, effectNamed } from "../ledger/decide.ts";
import { digestOf } from "../runtime/token.ts";
import { Trace } from "../runtime/tracing.ts";
import { authorize } from "./access.ts";
import { approverName, nameOf, personOf } from "./caller.ts";
import { effectView, forDeciding } from "./effect-routes.ts";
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
  const people = inForce.current?.edition.people;
  const authorizeCall = (call: CallName): Promise<Permissions> =>
    authorize({ call, caller, via: "no-host", people });
  return {
    async effects(lane) {
      const permissions = await authorizeCall(lane === undefined ? "effect.list-open" : "effect.list");
      if (lane !== undefined && (await store.lanes.find(lane)) === undefined)
        throw new LaneproofError(
          "UNAVAILABLE",
          "There is no such lane. With no host running, give a lane's id.",
        );
      return (lane === undefined ? ledger.unsettled() : await ledger.ofLane(lane)).map(
        effectView(ledger, permissions),
      );
    },
    async effect(id) {
      const permissions = await authorizeCall("effect.show");
      return forDeciding({ ledger }, permissions, await effectNamed(ledger, id));
    },
    async reconcile(id, outcome) {
      await authorizeCall("effect.reconcile");
      const stored = await effectNamed(ledger, id);
      const command = { kind: "reconcile", id, by: approverName(caller), stored, outcome } as const;
      return decideEffect({ ledger, audit, by: nameOf(caller), trace }, outcome, stored, () => command);
    },
  };
}

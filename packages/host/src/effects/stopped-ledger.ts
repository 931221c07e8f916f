import { existsSync } from "node:fs";
import { join } from "node:path";
import { LaneproofError, showEffect } from "@laneproof/core";
import { openDevice } from "@laneproof/store";
import { requireRole } from "../api/access.ts";
import { approverName, type Caller, nameOf, personOf, seesValues } from "../api/caller.ts";
import { HostClient } from "../client.ts";
import { startHost } from "../host.ts";
import { openHostsStore } from "../membership/host-store.ts";
import { openGovernance } from "../policy/governance.ts";
import { lockStateFolder } from "../state-folder.ts";
import { digestOf } from "../token.ts";
import { openTracing, Trace } from "../tracing.ts";
import { decideEffect, effectNamed } from "./decide.ts";
import { DurableLedger } from "./durable-ledger.ts";

/** The calls of the API that need no lane to be open. */
export type LedgerCalls = Pick<HostClient, "effects" | "effect" | "reconcile">;

/**
 * Lends `work` the ledger of a state folder that has no host, under the folder's lock, with the API's rights and audit.
 * Without a person's `credential`, the caller is the operator.
 */
export async function withStoppedLedger<Result>(
  stateDir: string,
  credential: string | undefined,
  work: (calls: LedgerCalls) => Promise<Result>,
): Promise<Result> {
  // A shared store is written only by its members.
  if (existsSync(join(stateDir, "store.json"))) {
    const host = await startHost({ stateDir });
    return work(new HostClient({ url: host.url, token: credential ?? host.token })).finally(() =>
      host.close(),
    );
  }
  // An empty list would pass for "nothing is unknown".
  if (!["laneproof.db", "audit.log"].some((name) => existsSync(join(stateDir, name))))
    throw new LaneproofError(
      "UNAVAILABLE",
      `No host has run on ${stateDir}, so it has no ledger. Check --state, or start one there with "laneproof serve".`,
    );

  const undo: (() => unknown)[] = [];
  try {
    const folder = await lockStateFolder(stateDir);
    undo.push(() => folder.unlock());
    const tracing = openTracing({});
    undo.push(() => tracing.close());
    const device = await openDevice(folder.path);
    const { store, effectsKey } = await openHostsStore(folder.path, device, {});
    undo.push(() => store.close());
    const trace = new Trace(tracing.tracer);
    const governance = await openGovernance({ stateDir: folder.path, device, store }, trace);
    undo.push(() => governance.close());
    const ledger = await DurableLedger.recover(store.effects, effectsKey);

    const { audit, inForce } = governance;
    const caller: Caller =
      credential === undefined ? { role: "operator" } : personOf(inForce, digestOf(credential));
    const hasPolicy = inForce.current !== undefined;
    const shown = seesValues(caller) ? ledger.reveal.bind(ledger) : showEffect;
    return await work({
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
    });
  } finally {
    for (const step of undo.toReversed()) await step();
  }
}

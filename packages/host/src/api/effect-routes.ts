import {
  type Effect,
  EmptySchema,
  LaneproofError,
  type LedgerCommand,
  NEXT_EFFECT_STATES,
  parseShape,
  ReconcileSchema,
  showEffect,
  type StoredEffect,
} from "@laneproof/core";
import { refuseIfElsewhere } from "../membership/other-hosts.ts";
import type { EffectDetail, EffectList } from "./answers.ts";
import { type Caller, nameOf } from "./caller.ts";
import { requireLatestHolder } from "./lane-routes.ts";
import type { ApiCall, Route } from "./route.ts";

export const EFFECT_ROUTES = [
  {
    method: "GET",
    path: "/v1/lanes/:id/effects",
    name: "effect.list",
    who: ["party", "approver", "auditor"],
    answer: ofLane,
  },
  {
    method: "GET",
    path: "/v1/effects",
    name: "effect.list-open",
    who: ["operator", "approver", "admin", "auditor"],
    answer: ({
      lanes: {
        grounds: { ledger },
      },
    }) => ledger.ruling((): EffectList => ({ effects: ledger.open().map(showEffect) })),
  },
  {
    method: "GET",
    path: "/v1/effects/:id",
    name: "effect.show",
    who: ["operator", "approver"],
    answer: show,
  },
  {
    method: "POST",
    path: "/v1/effects/:id/approve",
    name: "effect.approve",
    who: "approver",
    answer: approve,
  },
  { method: "POST", path: "/v1/effects/:id/deny", name: "effect.deny", who: "approver", answer: deny },
  {
    method: "POST",
    path: "/v1/effects/:id/reconcile",
    name: "effect.reconcile",
    who: "approver",
    answer: reconcile,
  },
] as const satisfies readonly Route[];

async function ofLane(call: ApiCall): Promise<EffectList> {
  await requireLatestHolder(call);
  return { effects: (await call.lanes.grounds.ledger.ofLane(call.id)).map(showEffect) };
}

async function show(call: ApiCall): Promise<EffectDetail> {
  const effect = await named(call);
  return {
    ...showEffect(effect),
    request: call.lanes.find(effect.lane)?.parts.effects.heldRequest(effect.id),
  };
}

async function approve(call: ApiCall): Promise<Effect> {
  parseShape(EmptySchema, call.body, "The body");
  const stored = await namedHere(call);
  const tenure = call.lanes.find(stored.lane)?.parts.tenure;
  if (tenure === undefined)
    throw new LaneproofError(
      "STALE_EFFECT",
      `Effect ${stored.id} is ${stored.state}, and its lane has ended.`,
    );
  return decide(call, "approve", stored, (by) => ({
    kind: "approve",
    id: call.id,
    by,
    stored,
    lease: tenure.state,
  }));
}

async function deny(call: ApiCall): Promise<Effect> {
  parseShape(EmptySchema, call.body, "The body");
  const stored = await namedHere(call);
  return decide(call, "deny", stored, (by) => ({ kind: "deny", id: call.id, by, stored }));
}

async function reconcile(call: ApiCall): Promise<Effect> {
  const { outcome } = parseShape(ReconcileSchema, call.body, "The body");
  const stored = await named(call);
  return decide(call, outcome, stored, (by) => ({ kind: "reconcile", id: call.id, by, stored, outcome }));
}

/**
 * Audits the attempt, lets the ledger rule, and audits the decision only if the ledger took it.
 * A decision is acknowledged only once it is on disk.
 */
async function decide(
  call: ApiCall,
  decision: "approve" | "deny" | "applied" | "not-applied",
  { id, lane, method, url, state }: StoredEffect,
  command: (by: string) => LedgerCommand,
): Promise<Effect> {
  const { ledger, governance } = call.lanes.grounds;
  const entry = { by: nameOf(call.caller), details: { decision, effect: id, lane, method, url } };
  const open =
    decision === "approve" || decision === "deny" ? state === "held" : NEXT_EFFECT_STATES[state].length > 0;
  if (open) await governance.audit.append({ kind: "effect.deciding", ...entry }, call.trace);

  const { events, refusal } = await ledger.ruling(() => ledger.step(command(approverName(call.caller))));
  await ledger.saved();
  if (refusal) throw refusal;
  // The decision stands and its attempt is in the log, so a failure here must not be told as "not done".
  if (events.length > 0)
    await governance.audit.append({ kind: "effect.decided", ...entry }, call.trace).catch(() => undefined);
  return showEffect(events[0]?.effect ?? (await named(call)));
}

/** A person whose name is "operator" is not the operator. */
function approverName(caller: Caller): string {
  return caller.role === "person" && caller.person.name !== "operator" ? caller.person.name : nameOf(caller);
}

/** A held request waits at its own host's door, so only that host can let it go or refuse it. */
async function namedHere(call: ApiCall): Promise<StoredEffect> {
  const effect = await named(call);
  const { store } = call.lanes.grounds;
  if (!call.lanes.find(effect.lane)) await refuseIfElsewhere(store, await store.lanes.find(effect.lane));
  return effect;
}

async function named({ lanes, id }: ApiCall): Promise<StoredEffect> {
  const effect = await lanes.grounds.ledger.find(id);
  if (effect !== undefined) return effect;
  throw new LaneproofError("UNAVAILABLE", "There is no such effect. List the lane's effects to find its id.");
}

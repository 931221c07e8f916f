import {
  type Effect,
  EmptySchema,
  LaneproofError,
  type LedgerCommand,
  parseShape,
  ReconcileSchema,
  showEffect,
  type StoredEffect,
} from "@laneproof/core";
import { refuseIfElsewhere } from "../cluster/other-hosts.ts";
import { decideEffect, effectNamed } from "../ledger/decide.ts";
import type { EffectDetail, EffectList } from "./answers.ts";
import { approverName, nameOf, seesValues, standingOf } from "./caller.ts";
import { liveLane, requireLatestHolder } from "./lane-routes.ts";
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
    answer: unsettled,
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
  {
    method: "POST",
    path: "/v1/effects/:id/different",
    name: "effect.different",
    who: "holder",
    answer: different,
  },
] as const satisfies readonly Route[];

async function ofLane(call: ApiCall): Promise<EffectList> {
  await requireLatestHolder(call);
  return { effects: (await call.services.ledger.ofLane(call.id)).map(shownTo(call)) };
}

function unsettled(call: ApiCall): Promise<EffectList> {
  const { ledger } = call.services;
  return ledger.decide(() => ({ effects: ledger.unsettled().map(shownTo(call)) }));
}

function shownTo({ services, caller }: ApiCall): (effect: StoredEffect) => Effect {
  return seesValues(caller) ? (effect) => services.ledger.reveal(effect) : showEffect;
}

async function different({ services, caller, body, id }: ApiCall): Promise<object> {
  parseShape(EmptySchema, body, "The body");
  if (caller.role !== "holder")
    throw new LaneproofError(
      "SCOPE_DENIED",
      "Only a lane's holder states that. Send its lease's token, or reconcile the effect in doubt.",
    );
  const standing = standingOf(caller, caller.epoch);
  const effect = await services.ledger.find(id);
  const lane = await liveLane(services, caller.laneId, standing);
  const refusal = lane.refusal(standing);
  if (refusal) throw refusal;
  lane.effects.stateDifferent(effect, "holder" in lane.lease ? lane.lease.holder : "");
  return {};
}

async function show(call: ApiCall): Promise<EffectDetail> {
  const effect = await named(call);
  return {
    ...shownTo(call)(effect),
    request: call.lanes.find(effect.lane)?.effects.heldRequest(effect.id),
  };
}

async function approve(call: ApiCall): Promise<Effect> {
  parseShape(EmptySchema, call.body, "The body");
  const stored = await namedHere(call);
  const lane = call.lanes.find(stored.lane);
  if (lane === undefined)
    throw new LaneproofError(
      "STALE_EFFECT",
      `Effect ${stored.id} is ${stored.state}, and its lane has ended.`,
    );
  return decide(call, "approve", stored, (by) => ({
    kind: "approve",
    id: call.id,
    by,
    stored,
    lease: lane.lease,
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

function decide(
  { services, caller, trace }: ApiCall,
  decision: Parameters<typeof decideEffect>[1],
  stored: StoredEffect,
  command: (by: string) => LedgerCommand,
): Promise<Effect> {
  const { ledger, governance } = services;
  const deciding = { ledger, audit: governance.audit, by: nameOf(caller), trace };
  return decideEffect(deciding, decision, stored, () => command(approverName(caller)));
}

/** A held request waits at its own host's door, so only that host can let it go or refuse it. */
async function namedHere(call: ApiCall): Promise<StoredEffect> {
  const effect = await named(call);
  const { store } = call.services;
  if (!call.lanes.find(effect.lane)) await refuseIfElsewhere(store, await store.lanes.find(effect.lane));
  return effect;
}

function named({ services, id }: ApiCall): Promise<StoredEffect> {
  return effectNamed(services.ledger, id);
}

import {
  type Effect,
  EffectSchema,
  EmptySchema,
  LaneproofError,
  type LedgerCommand,
  type OpenEffect,
  parseShape,
  type Permissions,
  ReconcileSchema,
  showEffect,
  type StoredEffect,
  titleOf,
} from "@laneproof/core";
import { Type } from "typebox";
import { refuseIfElsewhere } from "../cluster/other-hosts.ts";
import { decideEffect, effectNamed } from "../ledger/decide.ts";
import type { DurableLedger } from "../ledger/durable-ledger.ts";
import { EffectDetailSchema, EffectListSchema, OpenEffectListSchema, PictureSchema } from "./answers.ts";
import { approverName, callerAs, nameOf, standingOf } from "./caller.ts";
import { LANE_ID, liveLane, requireLatestHolder } from "./lane-routes.ts";
import { type ApiCall, type HostServices, route } from "./route.ts";

const EFFECT_ID = { id: Type.String({ description: "The effect's id." }) };
const LIMIT = Type.Optional(
  Type.String({
    pattern: "^[1-9][0-9]{0,5}$",
    description: "A number from 1: list only so many of the latest.",
  }),
);

export const EFFECT_ROUTES = [
  route("effect.list", "GET /v1/lanes/:id/effects", "List a lane's effects, also after its end")
    .schema({ params: LANE_ID, query: { limit: LIMIT }, answer: EffectListSchema })
    .handle(async (call) => {
      const { ledger } = call.services;
      await requireLatestHolder(call);
      const { limit } = parseShape(Type.Object({ limit: LIMIT }), { ...call.query }, "The query");
      const latest = limit === undefined ? undefined : Number(limit);
      return { effects: (await ledger.ofLane(call.id, latest)).map(effectView(ledger, call.permissions)) };
    }),
  route("effect.list-open", "GET /v1/effects", "List the effects that still block others")
    .schema({ answer: OpenEffectListSchema })
    .handle((call) => {
      const { ledger } = call.services;
      return ledger.decide(() => ({
        effects: ledger.unsettled().map((effect) => forDeciding(call.services, call.permissions, effect)),
      }));
    }),
  route("effect.show", "GET /v1/effects/:id", "Show an effect, with its request while it is held")
    .schema({ params: EFFECT_ID, answer: EffectDetailSchema })
    .handle(async (call) => {
      const { ledger, lanes } = call.services;
      const effect = await effectNamed(ledger, call.id);
      return {
        ...forDeciding(call.services, call.permissions, effect),
        request: lanes.find(effect.lane)?.effects.held.inFull(effect.id),
      };
    }),
  route("effect.picture", "GET /v1/effects/:id/picture", "Show the page as it was when a request was held")
    .schema({ params: EFFECT_ID, answer: PictureSchema })
    .handle(async ({ services: { ledger, lanes }, id }) => {
      const { lane } = await effectNamed(ledger, id);
      return { image: await lanes.find(lane)?.effects.held.picture(id) };
    }),
  route("effect.approve", "POST /v1/effects/:id/approve", "Let a held request leave")
    .schema({ params: EFFECT_ID, body: EmptySchema, answer: EffectSchema })
    .handle(async (call) => {
      const stored = await localEffect(call);
      const { id, state } = stored;
      const lane = call.services.lanes.find(stored.lane);
      if (!lane)
        throw new LaneproofError("STALE_EFFECT", `Effect ${id} is ${state}, and its lane has ended.`);
      return decide(call, "approve", stored, (common) => ({ kind: "approve", ...common, lease: lane.lease }));
    }),
  route("effect.deny", "POST /v1/effects/:id/deny", "Refuse a held request")
    .schema({ params: EFFECT_ID, body: EmptySchema, answer: EffectSchema })
    .handle(async (call) => {
      const stored = await localEffect(call);
      return decide(call, "deny", stored, (common) => ({ kind: "deny", ...common }));
    }),
  route("effect.reconcile", "POST /v1/effects/:id/reconcile", "Say whether an effect was applied")
    .schema({ params: EFFECT_ID, body: ReconcileSchema, answer: EffectSchema })
    .handle(async (call) => {
      const { outcome } = call.body;
      const stored = await effectNamed(call.services.ledger, call.id);
      return decide(call, outcome, stored, (common) => ({ kind: "reconcile", ...common, outcome }));
    }),
  route("effect.different", "POST /v1/effects/:id/different", "Call a refused repeat a different change")
    .schema({
      description:
        "The id is the refused effect's. The lane's next request of that action then passes, unless it has the content of the one in doubt.",
      params: EFFECT_ID,
      body: EmptySchema,
      answer: EmptySchema,
    })
    .handle(async ({ services, caller, id, authorize }) => {
      await authorize({});
      const { laneId, epoch } = callerAs("holder", caller);
      const standing = standingOf(caller, epoch);
      const effect = await services.ledger.find(id);
      const lane = await liveLane(services, laneId, standing);
      const refusal = lane.refusal(standing);
      if (refusal) throw refusal;
      lane.effects.stateDifferent(effect, "holder" in lane.lease ? lane.lease.holder : "");
      return {};
    }),
];

export function effectView(
  ledger: DurableLedger,
  { seesValues }: Permissions,
): (effect: StoredEffect) => Effect {
  return seesValues ? (effect) => ledger.reveal(effect) : showEffect;
}

/** With no host running there are no `lanes`. */
export function forDeciding(
  { ledger, lanes }: Pick<HostServices, "ledger"> & Partial<HostServices>,
  permissions: Permissions,
  stored: StoredEffect,
): OpenEffect {
  const { id, lane, laneName, gesture, chatter } = stored;
  const effect = effectView(ledger, permissions)(stored);
  const values = permissions.seesValues && {
    site: ledger.siteOf(stored),
    ...lanes?.find(lane)?.effects.held.inBrief(id),
  };
  return { ...effect, title: titleOf(effect), laneName, gesture, chatter, ...values };
}

export function decide(
  { services, caller, id, trace }: ApiCall,
  decision: Parameters<typeof decideEffect>[1],
  stored: StoredEffect,
  command: (common: { id: string; by: string; stored: StoredEffect }) => LedgerCommand,
): Promise<Effect> {
  const { ledger, governance } = services;
  const deciding = { ledger, audit: governance.audit, by: nameOf(caller), trace };
  return decideEffect(deciding, decision, stored, () => command({ id, by: approverName(caller), stored }));
}

/** A held request waits at its own host's door, so only that host can let it go or refuse it. */
export async function localEffect({
  services: { ledger, lanes, store },
  id,
}: ApiCall): Promise<StoredEffect> {
  const effect = await effectNamed(ledger, id);
  if (!lanes.find(effect.lane)) await refuseIfElsewhere(store, await store.lanes.find(effect.lane));
  return effect;
}

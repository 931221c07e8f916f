import {
  ActionDecidedSchema,
  ActionDecisionSchema,
  ActionPreviewSchema,
  type Effect,
  EmptySchema,
  type Grant,
  GrantingSchema,
  GrantListSchema,
  type GrantPreview,
  GrantPreviewSchema,
  GrantSchema,
  isInForce,
  LaneproofError,
  NamedRefusalSchema,
  parseShape,
  RefusalGrantingSchema,
  showEffect,
  type StoredEffect,
  undecidable,
} from "@laneproof/core";
import { Type } from "typebox";
import { forgetResources, prepareToVisit } from "../lane/granted-pages.ts";
import type { GrantDecision } from "../lane/grants.ts";
import type { Lane } from "../lane/lane.ts";
import { effectNamed } from "../ledger/decide.ts";
import { approverName, nameOf } from "./caller.ts";
import { decide as decideHeld, localEffect } from "./effect-routes.ts";
import { LANE_ID, liveLane, record, requireLatestHolder } from "./lane-routes.ts";
import { type ApiCall, route } from "./route.ts";

const GRANT_ID = { id: Type.String({ description: "The grant's id." }) };
const HELD_ID = { id: Type.String({ description: "The held effect's id." }) };

export const GRANT_ROUTES = [
  route("grant.list-open", "GET /v1/grants", "List the requests for a grant that wait for a decision")
    .schema({ answer: GrantListSchema })
    .handle((call) => ({ grants: ofOpenLanes(call).filter(({ state }) => state === "waiting") })),
  route("grant.list-in-force", "GET /v1/grants/in-force", "List what is granted or denied in open lanes")
    .schema({ answer: GrantListSchema })
    .handle((call) => ({ grants: ofOpenLanes(call).filter(isInForce) })),
  route("grant.list", "GET /v1/lanes/:id/grants", "List a lane's requests and grants, also after its end")
    .schema({ params: LANE_ID, answer: GrantListSchema })
    .handle(async (call) => {
      await requireLatestHolder(call);
      const lane = call.services.lanes.find(call.id);
      if (lane && lane.lease.kind !== "released") return { grants: lane.grants.all };
      return { grants: (await record(call)).grants ?? [] };
    }),
  route("grant.grant", "POST /v1/grants/:id/grant", "Add what a request asks for to its open lane")
    .schema({ params: GRANT_ID, body: GrantingSchema, answer: GrantSchema })
    .handle((call) => decide(call, laneOfGrant(call), { ...call.body, kind: "grant", id: call.id })),
  route("grant.decline", "POST /v1/grants/:id/decline", "Decline a request for a grant")
    .schema({ params: GRANT_ID, body: EmptySchema, answer: GrantSchema })
    .handle((call) => decide(call, laneOfGrant(call), { kind: "decline", id: call.id })),
  route("grant.withdraw", "POST /v1/grants/:id/withdraw", "End a grant, or a decision on an action")
    .schema({ params: GRANT_ID, body: EmptySchema, answer: GrantSchema })
    .handle(async (call) => {
      const lane = laneOfGrant(call);
      const grant = await decide(call, lane, { kind: "withdraw", id: call.id });
      if (grant.access === "resources") await forgetResources(lane.browser);
      return grant;
    }),
  route("grant.preview", "GET /v1/lanes/:id/grants/preview", "Show the grant that would lift a refusal")
    .schema({ params: LANE_ID, query: NamedRefusalSchema.properties, answer: GrantPreviewSchema })
    .handle(async (call) => {
      const named = parseShape(NamedRefusalSchema, { ...call.query }, "The query");
      return preview(call, await liveLane(call.services, call.id), { ...requireOne(named), kind: "lift" });
    }),
  route("grant.lift", "POST /v1/lanes/:id/grants", "Grant what a lane was refused, without its asking")
    .schema({ params: LANE_ID, body: RefusalGrantingSchema, answer: GrantSchema })
    .handle(async (call) =>
      decide(call, await liveLane(call.services, call.id), { ...requireOne(call.body), kind: "lift" }),
    ),
  route("grant.preview-action", "GET /v1/effects/:id/action", "Show what deciding a held action would cover")
    .schema({ params: HELD_ID, answer: ActionPreviewSchema })
    .handle(async (call) => {
      const { lane, held } = await heldEffect(call);
      return {
        allow: preview(call, lane, { kind: "allow", ...held }),
        deny: preview(call, lane, { kind: "deny", ...held }),
      };
    }),
  route(
    "grant.decide-action",
    "POST /v1/effects/:id/action",
    "Allow or deny an action for the rest of a lane",
  )
    .schema({
      description: "The held request is approved or denied with it. `effect` says what became of that.",
      params: HELD_ID,
      body: ActionDecisionSchema,
      answer: ActionDecidedSchema,
    })
    .handle(async (call) => {
      const { lane, stored, held } = await heldEffect(call);
      const decision = { kind: call.body.decision, ...held };
      if (decision.kind === "deny") {
        // The request goes first, so that it has who denied it. Then the denial refuses the others that are held.
        lane.grants.consider(decision, approverName(call.caller));
        const effect = await decideHeld(call, "deny", stored, (common) => ({ kind: "deny", ...common }));
        return { grant: await decide(call, lane, decision), effect };
      }
      const grant = await decide(call, lane, decision, () => requireHeld(lane, stored));
      return { grant, effect: await approve(call, lane, stored) };
    }),
];

function ofOpenLanes({ services }: ApiCall): Grant[] {
  return services.lanes.all().flatMap((lane) => lane.grants.all);
}

function laneOfGrant({ services, id }: ApiCall): Lane {
  const lane = services.lanes.all().find(({ grants }) => grants.find(id));
  if (lane) return lane;
  throw new LaneproofError(
    "UNAVAILABLE",
    'No open lane of this host has a request or a grant with that id. Both end with their lane, and "laneproof grants" lists them.',
  );
}

function requireOne<Named extends { origin?: string; access?: string; effect?: string }>(
  named: Named,
): Named {
  const { origin, access, effect } = named;
  if (effect === undefined ? origin !== undefined : (origin ?? access) === undefined) return named;
  throw new LaneproofError(
    "INVALID",
    'Name the refusal: give "origin", perhaps with "access", or else "effect".',
  );
}

type Held = Omit<Extract<GrantDecision, { request: unknown }>, "kind">;

async function heldEffect(call: ApiCall): Promise<{ lane: Lane; stored: StoredEffect; held: Held }> {
  const stored = await localEffect(call);
  const lane = call.services.lanes.find(stored.lane);
  if (lane === undefined || stored.state !== "held") throw undecidable(stored, false);
  return { lane, stored, held: { effect: stored.id, name: stored.name, request: requireHeld(lane, stored) } };
}

function requireHeld(lane: Lane, { id }: StoredEffect): Held["request"] {
  const request = lane.effects.held.parsed(id);
  if (request) return request;
  throw new LaneproofError("STALE_EFFECT", `Effect ${id} is no longer held, so nothing was decided.`);
}

/** The action is allowed by now, so a refusal of this one request, as a repeat or under a claim, is no failure of the call. */
async function approve(call: ApiCall, lane: Lane, stored: StoredEffect): Promise<Effect> {
  try {
    return await decideHeld(call, "approve", stored, (common) => ({
      kind: "approve",
      ...common,
      lease: lane.lease,
    }));
  } catch (error) {
    if (!(error instanceof LaneproofError)) throw error;
    return showEffect(await effectNamed(call.services.ledger, stored.id));
  }
}

function preview({ caller }: ApiCall, lane: Lane, decision: GrantDecision): GrantPreview {
  try {
    const { origin, access, rule, action, allows, warning } = lane.grants.consider(
      decision,
      approverName(caller),
    );
    return { change: { origin, access, rule, action, allows, warning } };
  } catch (error) {
    if (!(error instanceof LaneproofError)) throw error;
    // A refusal ends with advice to the agent.
    return { whyNot: error.message.replace(/ (Nothing was sent\.|Do not ).*$/, "") };
  }
}

/** The attempt is audited first. The lane checks it before and after the waits, during which policy may change. */
async function decide(
  { services, caller, trace }: ApiCall,
  lane: Lane,
  decision: GrantDecision,
  lastCheck?: () => unknown,
): Promise<Grant> {
  const { audit } = services.governance;
  const by = approverName(caller);
  const planned = lane.grants.consider(decision, by);
  const entryOf = (grant: Grant): { by: string; details: AuditDetails } => ({
    by: nameOf(caller),
    details: auditDetails(decision, grant),
  });
  await audit.append({ kind: "grant.deciding", ...entryOf(planned) }, trace);
  // During a takeover, the origin may be admitted, and a person may be using its page.
  if (planned.state === "granted" && planned.access === "visit" && !lane.control.overview)
    await prepareToVisit(lane.browser, lane.terms, planned.origin);
  lastCheck?.();
  const grant = lane.grants.decide(decision, by, planned);
  // The decision stands and its attempt is in the log, so a failure here must not be reported as "not done".
  await audit.append({ kind: "grant.decided", ...entryOf(grant) }, trace).catch(() => undefined);
  return grant;
}

type AuditDetails = Record<string, string | undefined>;

/** A rule's conditions and an action's selectors are left out, because the log holds no value of a query or a body. */
function auditDetails({ kind }: GrantDecision, grant: Grant): AuditDetails {
  const { id, lane, holder, origin, access, rule, action, effect, state } = grant;
  const [method = rule?.method, url = rule?.url] = action?.text.split(" ") ?? [];
  return {
    decision: { lift: "grant", allow: "allow-action", deny: "deny-action" }[kind as string] ?? kind,
    grant: id,
    lane,
    holder,
    origin,
    access,
    method,
    url,
    effect,
    effects: state === "granted" ? rule?.effect : undefined,
  };
}

import {
  EmptySchema,
  type Grant,
  GrantingSchema,
  GrantListSchema,
  GrantSchema,
  LaneproofError,
} from "@laneproof/core";
import { Type } from "typebox";
import { prepareToVisit } from "../lane/granted-pages.ts";
import type { GrantDecision } from "../lane/grants.ts";
import { approverName, nameOf } from "./caller.ts";
import { LANE_ID, record, requireLatestHolder } from "./lane-routes.ts";
import { type ApiCall, route } from "./route.ts";

const GRANT_ID = { id: Type.String({ description: "The request's id." }) };

export const GRANT_ROUTES = [
  route("grant.list-open", "GET /v1/grants", "List the requests for a grant that wait for a decision")
    .schema({ answer: GrantListSchema })
    .handle(({ services }) => ({
      grants: services.lanes
        .all()
        .flatMap((lane) => lane.grants.all)
        .filter(({ state }) => state === "waiting"),
    })),
  route("grant.list", "GET /v1/lanes/:id/grants", "List a lane's requests for a grant, also after its end")
    .schema({ params: LANE_ID, answer: GrantListSchema })
    .handle(async (call) => {
      await requireLatestHolder(call);
      const lane = call.services.lanes.find(call.id);
      if (lane && lane.lease.kind !== "released") return { grants: lane.grants.all };
      return { grants: (await record(call)).grants ?? [] };
    }),
  route("grant.grant", "POST /v1/grants/:id/grant", "Add what a request asks for to its open lane")
    .schema({ params: GRANT_ID, body: GrantingSchema, answer: GrantSchema })
    .handle((call) => decide(call, { kind: "grant", ...call.body })),
  route("grant.decline", "POST /v1/grants/:id/decline", "Decline a request for a grant")
    .schema({ params: GRANT_ID, body: EmptySchema, answer: GrantSchema })
    .handle((call) => decide(call, { kind: "decline" })),
];

/** The attempt is audited first. The lane checks it before and after the waits, during which policy may change. */
async function decide({ services, caller, id, trace }: ApiCall, decision: GrantDecision): Promise<Grant> {
  const { audit } = services.governance;
  const lane = services.lanes.all().find(({ grants }) => grants.find(id));
  if (lane === undefined) {
    throw new LaneproofError(
      "UNAVAILABLE",
      'No open lane of this host has a request with that id. A request ends with its lane, and "laneproof grants" lists those that wait.',
    );
  }
  const { holder, origin, access, rule } = lane.grants.consider(id, decision);
  const details = {
    decision: decision.kind,
    grant: id,
    lane: lane.id,
    holder,
    origin,
    access,
    // The rule's conditions are left out, because the log holds no value of a query or a body.
    method: rule?.method,
    url: rule?.url,
    effects: decision.kind === "grant" ? rule?.effect : undefined,
  };
  const entry = { by: nameOf(caller), details };
  await audit.append({ kind: "grant.deciding", ...entry }, trace);
  // During a takeover, the origin may be admitted, and a person may be using its page.
  if (decision.kind === "grant" && access === "visit" && !lane.control.overview)
    await prepareToVisit(lane.browser, lane.terms, origin);
  const grant = lane.grants.decide(id, decision, approverName(caller));
  // The decision stands and its attempt is in the log, so a failure here must not be reported as "not done".
  await audit.append({ kind: "grant.decided", ...entry }, trace).catch(() => undefined);
  return grant;
}

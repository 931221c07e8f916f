import {
  EmptySchema,
  type Epoch,
  HandoffSchema,
  type LaneHistory,
  LaneHistorySchema,
  LaneNetworkSchema,
  LaneproofError,
  type LaneRecord,
  LaneRecordSchema,
  type Lease,
  messageOf,
  type OpenedLane,
  OpenedLaneSchema,
  OpeningSchema,
  parseDeclaration,
  parseShape,
  refusalToAct,
  ReleaseSchema,
  RenewSchema,
  staleEpoch,
  type Standing,
} from "@laneproof/core";
import type { StoredLane } from "@laneproof/store";
import { Type } from "typebox";
import { refuseIfElsewhere } from "../cluster/other-hosts.ts";
import type { Lane } from "../lane/lane.ts";
import { laneUpstream } from "../lane/lane-network.ts";
import type { HeldLease } from "../lane/lease.ts";
import { HandedOffSchema, LaneListSchema, RenewedSchema } from "./answers.ts";
import { nameOf, standingOf } from "./caller.ts";
import { type ApiCall, type HostServices, route } from "./route.ts";

export const LANE_ID = { id: Type.String({ description: "The lane's id." }) };
const after = Type.Integer({ minimum: 0, default: 0, description: "How many events to leave out." });

export const LANE_ROUTES = [
  route("lane.open", "POST /v1/lanes", "Open a lane")
    .schema({
      description: "An actor's name comes from its credential, so an actor may leave `owner` out.",
      uncheckedBody: OpeningSchema,
      status: 201,
      answer: OpenedLaneSchema,
    })
    .handle(open),
  route("lane.list", "GET /v1/lanes", "List the open lanes")
    .schema({ answer: LaneListSchema })
    .handle(({ services }) => ({ lanes: services.lanes.all().map((lane) => lane.status()) })),
  route("lane.history", "GET /v1/lanes/:id", "Show a lane's state and history")
    .schema({ params: LANE_ID, query: { after }, answer: LaneHistorySchema })
    .handle(history),
  route("lane.record", "GET /v1/lanes/:id/record", "Get the record of a lane that has ended")
    .schema({ params: LANE_ID, answer: LaneRecordSchema })
    .handle(record),
  route("lane.renew", "POST /v1/lanes/:id/renew", "Renew a lease")
    .schema({ params: LANE_ID, body: RenewSchema, answer: RenewedSchema })
    .handle(async (call) => {
      const standing = standingOf(call.caller, call.body.epoch);
      const lane = await liveLane(call.services, call.id, standing);
      const lease = await lane.notingRefusal("renew", () => lane.renew(standing, call.body.ttlMs));
      return { lease: withCdpUrl(call, lease) };
    }),
  route("lane.handoff", "POST /v1/lanes/:id/handoff", "Hand a lane to another holder")
    .schema({ params: LANE_ID, body: HandoffSchema, answer: HandedOffSchema })
    .handle(async (call) => {
      const lane = await liveLane(call.services, call.id, standingOf(call.caller, call.body.epoch));
      const { lease, pending } = await lane.notingRefusal("handoff", () =>
        lane.handoff(call.body, call.trace),
      );
      return { lease: withCdpUrl(call, lease), pending };
    }),
  route("lane.release", "POST /v1/lanes/:id/release", "End a lane and get its record")
    .schema({ params: LANE_ID, body: ReleaseSchema, answer: LaneRecordSchema })
    .handle(async (call) => {
      const { epoch, reason = "completed" } = call.body;
      const standing = standingOf(call.caller, epoch);
      const lane = call.services.lanes.find(call.id);
      if (lane && lane.lease.kind !== "released")
        return lane.notingRefusal("release", () => lane.release(standing, reason));

      // A release whose answer was lost can be repeated, by those who could have made it.
      await requireLatestHolder(call, standing.epoch);
      return lane?.ended ?? record(call);
    }),
  route(
    "lane.stop",
    "POST /v1/lanes/:id/stop",
    "Stop a lane for a person, whoever holds it, and get its record",
  )
    .schema({
      description: "Its agent is told not to carry on. A lane that has already ended stays as it is.",
      params: LANE_ID,
      body: EmptySchema,
      answer: LaneRecordSchema,
    })
    .handle(stop),
];

async function open(call: ApiCall): Promise<OpenedLane> {
  const { caller, body, services, trace, abandoned } = call;
  const opener =
    caller.role === "actor"
      ? { device: caller.device, actor: caller.actor, generation: caller.generation }
      : undefined;
  // An actor's name comes from its credential, whatever the body says.
  const named = opener && typeof body === "object" ? { ...body, owner: opener.actor } : body;
  const { declaration, network } = withoutNetwork(named);
  const terms = parseDeclaration(declaration);
  const asked = { network: network !== undefined, uploads: terms.uploads.length > 0 };
  const { publicUploadsOnly } = await call.authorize(asked);
  const { upstream, proxyOverruled } = laneUpstream(
    services.doors.upstream,
    parseShape(LaneNetworkSchema, network ?? {}, '"network"'),
    terms,
  );
  const { lane, lease } = await services.lanes.open(
    { ...terms, publicUploadsOnly },
    trace,
    abandoned,
    upstream,
    opener,
    () => call.authorize({ evidence: terms.evidence !== undefined }),
  );
  // The caller has left, so nobody would ever get this lease.
  if (abandoned.aborted) await lane.end("cancelled");
  const opened = { id: lane.id, downloadsDir: lane.facts.downloadsDir, lease: withCdpUrl(call, lease) };
  return proxyOverruled ? { ...opened, proxyOverruled } : opened;
}

function withoutNetwork(body: unknown): { declaration: unknown; network?: unknown } {
  if (typeof body !== "object" || body === null || !("network" in body)) return { declaration: body };
  const { network, ...declaration } = body;
  return { declaration, network };
}

/** The doors do not wait for the audit log: an agent must be stopped even when the disk is slow or full. */
async function stop(call: ApiCall): Promise<LaneRecord> {
  const { services, id, caller, trace } = call;
  const lane = services.lanes.find(id);
  if (lane === undefined || lane.lease.kind === "released") return record(call);
  const { epoch, holder } = lane.status();
  const by = nameOf(caller);
  const entry = { kind: "lane.stopped", by, details: { lane: id, epoch, holder } };
  const audited = Promise.allSettled([services.governance.audit.append(entry, trace)]);
  const [filed, [written]] = await Promise.all([lane.stop(by), audited]);
  if (written.status === "fulfilled") return filed;
  throw new LaneproofError(
    "STORE_FAILED",
    `The lane is stopped, and its record says by whom, but the audit log does not. ${messageOf(written.reason)}`,
  );
}

async function history({ services, id, query }: ApiCall): Promise<LaneHistory> {
  const after = typeof query.after === "string" ? query.after : "0";
  if (!/^\d{1,9}$/.test(after))
    throw new LaneproofError("INVALID", '"after" must be the number of events that you already have.');
  const lane = services.lanes.find(id);
  if (lane) return { lane: lane.status(), events: lane.events.slice(Number(after)) };
  const { facts, lease, record: filed } = await storedLane(services, id);
  return {
    lane: {
      id,
      name: facts.lane.name,
      state: "released",
      epoch: lease.epoch,
      slot: facts.isolation.slot,
      stopped: lease.kind === "released" ? lease.stopped : undefined,
      pages: 0,
    },
    events: filed?.history.slice(Number(after)) ?? [],
  };
}

export async function record({ services, id }: ApiCall): Promise<LaneRecord> {
  const lane = services.lanes.find(id);
  if (lane === undefined) await services.records.fileIfPending(id);
  const filed = lane?.lease.kind === "released" ? await lane.ended : (await storedLane(services, id)).record;
  if (filed !== undefined) return filed;
  throw new LaneproofError("UNAVAILABLE", "That lane has no record yet. Release it first.");
}

/** Refuses a token, or an epoch in the body, that is not the lane's latest. The lease may have ended since. */
export async function requireLatestHolder(
  { services, id, caller }: ApiCall,
  shownEpoch?: Epoch,
): Promise<void> {
  const { epoch } = services.lanes.find(id)?.lease ?? (await anyHostsLane(services, id)).lease;
  const stale = [shownEpoch, caller.role === "holder" ? caller.epoch : undefined].find(
    (one) => one !== undefined && one !== epoch,
  );
  if (stale !== undefined) throw staleEpoch(stale, epoch);
}

/** The lane, or the reason that the lease rules give for one that has ended. */
export async function liveLane(services: HostServices, id: string, standing?: Standing): Promise<Lane> {
  const lane = services.lanes.find(id);
  if (lane) return lane;
  const { lease } = await storedLane(services, id);
  const { epoch } = lease;
  throw (
    refusalToAct(
      lease.kind === "released" ? lease : { kind: "released", epoch },
      standing ?? { epoch, by: "operator" },
      Date.now(),
    ) ?? noSuchLane()
  );
}

/** A lane of this host, or one that has ended. */
export async function storedLane(services: HostServices, id: string): Promise<StoredLane> {
  const stored = await anyHostsLane(services, id);
  await refuseIfElsewhere(services.store, stored);
  return stored;
}

async function anyHostsLane(services: HostServices, id: string): Promise<StoredLane> {
  const stored = await services.store.lanes.find(id);
  if (stored === undefined) throw noSuchLane();
  return stored;
}

function withCdpUrl(call: ApiCall, lease: HeldLease): Lease {
  return { ...lease, cdpUrl: call.cdpUrl(lease.token) };
}

function noSuchLane(): LaneproofError {
  return new LaneproofError(
    "UNAVAILABLE",
    "This host has no lane with that id. GET /v1/lanes lists the open ones, and old ones are deleted.",
  );
}

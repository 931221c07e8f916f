import {
  type Epoch,
  HandoffSchema,
  type LaneHistory,
  LaneNetworkSchema,
  LaneproofError,
  type LaneRecord,
  type Lease,
  type OpenedLane,
  parseDeclaration,
  parseShape,
  refusalToAct,
  ReleaseSchema,
  RenewSchema,
  staleEpoch,
  type Standing,
} from "@laneproof/core";
import type { StoredLane } from "@laneproof/store";
import { refuseIfElsewhere } from "../cluster/other-hosts.ts";
import type { Lane } from "../lane/lane.ts";
import { laneUpstream } from "../lane/lane-network.ts";
import type { HeldLease } from "../lane/lease.ts";
import type { HandedOff, LaneList, Renewed } from "./answers.ts";
import { standingOf } from "./caller.ts";
import type { ApiCall, HostServices, Route } from "./route.ts";

export const LANE_ROUTES = [
  {
    method: "GET",
    path: "/v1/host",
    name: "host.facts",
    who: ["operator", "actor", "admin", "approver", "auditor"],
    answer: ({ host, lanes, services }) => {
      // A client that looks for a host must not settle on this one.
      lanes.requireRunning();
      return { ...host, spares: services.spares.ready };
    },
  },
  {
    method: "POST",
    path: "/v1/lanes",
    name: "lane.open",
    who: ["operator", "actor"],
    status: 201,
    answer: open,
  },
  {
    method: "GET",
    path: "/v1/lanes",
    name: "lane.list",
    who: ["operator", "approver", "admin", "auditor"],
    answer: ({ lanes }): LaneList => ({ lanes: lanes.all().map((lane) => lane.status()) }),
  },
  {
    method: "GET",
    path: "/v1/lanes/:id",
    name: "lane.history",
    who: ["operator", "opener"],
    answer: history,
  },
  {
    method: "GET",
    path: "/v1/lanes/:id/record",
    name: "lane.record",
    who: ["operator", "opener"],
    answer: record,
  },
  { method: "POST", path: "/v1/lanes/:id/renew", name: "lane.renew", who: "party", answer: renew },
  { method: "POST", path: "/v1/lanes/:id/handoff", name: "lane.handoff", who: "operator", answer: handoff },
  { method: "POST", path: "/v1/lanes/:id/release", name: "lane.release", who: "party", answer: release },
] as const satisfies readonly Route[];

async function open(call: ApiCall): Promise<OpenedLane> {
  const { caller, body, trace, abandoned } = call;
  const opener =
    caller.role === "actor"
      ? { device: caller.device, actor: caller.actor, generation: caller.generation }
      : undefined;
  // An actor's name comes from its credential, whatever the body says.
  const named = opener && typeof body === "object" ? { ...body, owner: opener.actor } : body;
  const { declaration, network } = withoutNetwork(named);
  const terms = parseDeclaration(declaration);
  // A proxy of its own would see the lane's logins, and could be any address that the host reaches.
  if (opener && network !== undefined) {
    throw new LaneproofError(
      "SCOPE_DENIED",
      'Only the operator chooses a lane\'s certificates and proxy. Leave "network" out.',
    );
  }
  const { upstream, proxyOverruled } = laneUpstream(
    call.services.doors.upstream,
    parseShape(LaneNetworkSchema, network ?? {}, '"network"'),
  );
  if (opener && call.remote && terms.uploads.length > 0) {
    throw new LaneproofError(
      "SCOPE_DENIED",
      'Upload folders are the host\'s own, so an actor on another machine cannot name any. Leave "uploads" out.',
    );
  }
  // The host reads an upload as its own user, and must not lend those rights to another.
  const publicUploadsOnly = opener !== undefined && terms.uploads.length > 0 && !(await call.fromOwnUser());
  const { lane, lease } = await call.lanes.open(
    { ...terms, publicUploadsOnly },
    trace,
    abandoned,
    upstream,
    opener,
  );
  // Nobody will ever learn this lease.
  if (call.abandoned.aborted) await lane.end("cancelled");
  const { downloadsDir } = lane.facts;
  return { id: lane.id, downloadsDir, lease: shown(call, lease), ...(proxyOverruled && { proxyOverruled }) };
}

function withoutNetwork(body: unknown): { declaration: unknown; network?: unknown } {
  if (typeof body !== "object" || body === null || !("network" in body)) return { declaration: body };
  const { network, ...declaration } = body;
  return { declaration, network };
}

async function renew(call: ApiCall): Promise<Renewed> {
  const standing = standingOf(call.caller, parseShape(RenewSchema, call.body, "The body").epoch);
  const lane = await liveLane(call.services, call.id, standing);
  return { lease: shown(call, await lane.notingRefusal("renew", () => lane.renew(standing))) };
}

async function handoff(call: ApiCall): Promise<HandedOff> {
  const body = parseShape(HandoffSchema, call.body, "The body");
  const lane = await liveLane(call.services, call.id, standingOf(call.caller, body.epoch));
  const { lease, pending } = await lane.notingRefusal("handoff", () => lane.handoff(body, call.trace));
  return { lease: shown(call, lease), pending };
}

async function release(call: ApiCall): Promise<LaneRecord> {
  const { epoch, reason = "completed" } = parseShape(ReleaseSchema, call.body, "The body");
  const standing = standingOf(call.caller, epoch);
  const lane = call.lanes.find(call.id);
  if (lane && lane.lease.kind !== "released")
    return lane.notingRefusal("release", () => lane.release(standing, reason));

  // A release whose answer was lost can be repeated, by those who could have made it.
  await requireLatestHolder(call, standing.epoch);
  return lane?.ended ?? record(call);
}

async function history({ lanes, services, id, query }: ApiCall): Promise<LaneHistory> {
  const after = typeof query.after === "string" ? query.after : "0";
  if (!/^\d{1,9}$/.test(after))
    throw new LaneproofError("INVALID", '"after" must be the number of events that you already have.');
  const lane = lanes.find(id);
  if (lane) return { lane: lane.status(), events: lane.events.slice(Number(after)) };
  const { facts, lease, record: filed } = await storedLane(services, id);
  return {
    lane: {
      id,
      name: facts.lane.name,
      state: "released",
      epoch: lease.epoch,
      slot: facts.isolation.slot,
      pages: 0,
    },
    events: filed?.history.slice(Number(after)) ?? [],
  };
}

async function record({ lanes, services, id }: ApiCall): Promise<LaneRecord> {
  const lane = lanes.find(id);
  if (lane === undefined) await services.records.fileIfPending(id);
  const filed = lane?.lease.kind === "released" ? await lane.ended : (await storedLane(services, id)).record;
  if (filed !== undefined) return filed;
  throw new LaneproofError("UNAVAILABLE", "That lane has no record yet. Release it first.");
}

/** Refuses a token, or a shown epoch, that is not the lane's latest. The lease may have ended since. */
export async function requireLatestHolder(
  { lanes, services, id, caller }: ApiCall,
  shownEpoch?: Epoch,
): Promise<void> {
  const { epoch } = lanes.find(id)?.lease ?? (await anyHostsLane(services, id)).lease;
  const stale = [shownEpoch, caller.role === "holder" ? caller.epoch : undefined].find(
    (one) => one !== undefined && one !== epoch,
  );
  if (stale !== undefined) throw staleEpoch(stale, epoch);
}

/** The lane, or the reason that the lease rules give for one that has ended. */
export async function liveLane(services: HostServices, id: string, standing?: Standing): Promise<Lane> {
  const lane = services.lanes.find(id);
  if (lane) return lane;
  const { epoch } = (await storedLane(services, id)).lease;
  throw (
    refusalToAct({ kind: "released", epoch }, standing ?? { epoch, by: "operator" }, Date.now()) ??
    noSuchLane()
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

function shown(call: ApiCall, lease: HeldLease): Lease {
  return { ...lease, cdpUrl: call.cdpUrl(lease.token) };
}

function noSuchLane(): LaneproofError {
  return new LaneproofError(
    "UNAVAILABLE",
    "This host has no lane with that id. GET /v1/lanes lists the open ones.",
  );
}

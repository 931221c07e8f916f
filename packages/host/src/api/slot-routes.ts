import { parseReadyState, parseSlotName, type Readiness, slotOf, type SlotStatus } from "@laneproof/core";
import { bindSlot, removeSlot } from "../slots/operate.ts";
import type { SlotList } from "./answers.ts";
import { standingOf } from "./caller.ts";
import { liveLane } from "./lane-routes.ts";
import type { ApiCall, Route } from "./route.ts";

export const SLOT_ROUTES = [
  { method: "GET", path: "/v1/slots", name: "slot.list", who: "operator", answer: list },
  { method: "POST", path: "/v1/slots/:id/bind", name: "slot.bind", who: "operator", answer: bind },
  { method: "POST", path: "/v1/slots/:id/remove", name: "slot.remove", who: "operator", answer: remove },
  { method: "POST", path: "/v1/slots/:id/clear", name: "slot.clear", who: "operator", answer: clearSlot },
  { method: "POST", path: "/v1/lanes/:id/clear", name: "lane.clear", who: "operator", answer: clearLane },
  { method: "POST", path: "/v1/lanes/:id/ready", name: "lane.ready", who: "party", answer: ready },
] as const satisfies readonly Route[];

async function list({ services }: ApiCall): Promise<SlotList> {
  return { slots: await services.slots.list() };
}

function bind({ services, id, body }: ApiCall): Promise<SlotStatus> {
  return bindSlot(services.stateDir, id, body);
}

async function remove({ services, id }: ApiCall): Promise<object> {
  await removeSlot(services.stateDir, id);
  return {};
}

/** Clears the lane on a slot, and those that were seeded from it. */
function clearSlot({ lanes, id }: ApiCall): { cleared: string[] } {
  const name = parseSlotName(id);
  const using = lanes.all().filter(({ terms }) => slotOf(terms) === name);
  return { cleared: using.filter((lane) => lane.clearAccountBlock()).map((lane) => lane.id) };
}

async function clearLane({ services, id }: ApiCall): Promise<{ cleared: string[] }> {
  return { cleared: (await liveLane(services, id)).clearAccountBlock() ? [id] : [] };
}

async function ready({ services, id, caller, body, abandoned }: ApiCall): Promise<Readiness> {
  const lane = await liveLane(services, id);

  const standing = standingOf(caller, caller.role === "holder" ? caller.epoch : lane.lease.epoch);
  return lane.ready(standing, parseReadyState(body, lane.terms.account), abandoned);
}

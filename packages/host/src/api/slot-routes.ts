import {
  BindingSchema,
  EmptySchema,
  parseReadyState,
  parseSlotName,
  ReadinessSchema,
  ReadySchema,
  slotOf,
  SlotStatusSchema,
} from "@laneproof/core";
import { Type } from "typebox";
import { bindSlot, removeSlot } from "../slots/operate.ts";
import { ClearedSchema, SlotListSchema } from "./answers.ts";
import { standingOf } from "./caller.ts";
import { LANE_ID, liveLane } from "./lane-routes.ts";
import { type ApiCall, route } from "./route.ts";

const SLOT_NAME = { name: Type.String({ description: "The slot's name." }) };

export const SLOT_ROUTES = [
  route("slot.list", "GET /v1/slots", "List the slots")
    .schema({ answer: SlotListSchema })
    .handle(async ({ services }) => ({ slots: await services.slots.list() })),
  route("slot.bind", "POST /v1/slots/:name/bind", "Bind a slot to an account and origins")
    .schema({ params: SLOT_NAME, uncheckedBody: BindingSchema, answer: SlotStatusSchema })
    .handle(({ services, id, body }) => bindSlot(services.stateDir, id, body)),
  route("slot.remove", "POST /v1/slots/:name/remove", "Remove a slot with its logins and downloads")
    .schema({ params: SLOT_NAME, answer: EmptySchema })
    .handle(({ services, id }) => removeSlot(services.stateDir, id).then(() => ({}))),
  route("slot.clear", "POST /v1/slots/:name/clear", "Unblock a slot's lane, and those seeded from it")
    .schema({ params: SLOT_NAME, answer: ClearedSchema })
    .handle(clearSlot),
  route("lane.clear", "POST /v1/lanes/:id/clear", "Lift the block that a wrong account put on a lane")
    .schema({ params: LANE_ID, answer: ClearedSchema })
    .handle(async ({ services, id }) => ({
      cleared: (await liveLane(services, id)).clearAccountBlock() ? [id] : [],
    })),
  route("lane.ready", "POST /v1/lanes/:id/ready", "Wait for a page to reach a state")
    .schema({ params: LANE_ID, uncheckedBody: ReadySchema, answer: ReadinessSchema })
    .handle(async ({ services, id, caller, body, abandoned }) => {
      const lane = await liveLane(services, id);
      const standing = standingOf(caller, caller.role === "holder" ? caller.epoch : lane.lease.epoch);
      return lane.ready(standing, parseReadyState(body, lane.terms.account), abandoned);
    }),
];

function clearSlot({ services: { lanes }, id }: ApiCall): { cleared: string[] } {
  const name = parseSlotName(id);
  const using = lanes.all().filter(({ terms }) => slotOf(terms) === name);
  return { cleared: using.filter((lane) => lane.clearAccountBlock()).map((lane) => lane.id) };
}

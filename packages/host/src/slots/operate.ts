import { existsSync } from "node:fs";
import { parseBinding, parseSlotName, type SlotStatus } from "@laneproof/core";
import { SlotFolder } from "./slot-folder.ts";

/** What an operator does to slots. Each works on the state folder under the slot's lock, with or without a host. */
export function listSlots(stateDir: string): Promise<SlotStatus[]> {
  return Promise.all(SlotFolder.all(stateDir).map((folder) => folder.status()));
}

/** Makes a slot, or replaces its binding. Its logins stay. */
export async function bindSlot(stateDir: string, name: string, binding: unknown): Promise<SlotStatus> {
  const folder = new SlotFolder(stateDir, parseSlotName(name));
  const parsed = parseBinding(binding);
  await folder.holding("laneproof slots bind", () => folder.bind(parsed));
  return folder.status();
}

/** Removes a slot with its logins and its downloads. */
export async function removeSlot(stateDir: string, name: string): Promise<void> {
  const folder = new SlotFolder(stateDir, parseSlotName(name));
  if (!existsSync(folder.path)) throw folder.missing();
  await folder.holding("laneproof slots remove", () => folder.erase());
}

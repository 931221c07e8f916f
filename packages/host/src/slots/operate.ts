import { existsSync } from "node:fs";
import {
  type Binding,
  formatOriginPattern,
  isCovered,
  LaneproofError,
  parseBinding,
  parseOrigins,
  parseSlotName,
  type SlotStatus,
} from "@laneproof/core";
import { noteForgotten } from "./admissions.ts";
import { SlotFolder } from "./slot-folder.ts";

/** What an operator does to slots. Each works on the state folder under the slot's lock, with or without a host. */
export function listSlots(stateDir: string): Promise<SlotStatus[]> {
  return Promise.all(SlotFolder.all(stateDir).map((folder) => folder.status()));
}

/** Makes a slot, or replaces its binding. Its logins and identity providers stay. */
export async function bindSlot(stateDir: string, name: string, binding: unknown): Promise<SlotStatus> {
  const folder = new SlotFolder(stateDir, parseSlotName(name));
  const parsed = parseBinding(binding);
  await folder.holding("laneproof slots bind", () =>
    folder.bind({ ...parsed, identityProviders: providersIfReadable(folder) }),
  );
  return folder.status();
}

/** Binding a slot again is how an unreadable binding is repaired. */
function providersIfReadable(folder: SlotFolder): Binding["identityProviders"] {
  try {
    return folder.binding()?.identityProviders ?? [];
  } catch {
    return [];
  }
}

/** Forgets the identity providers that `origins` cover, or all if it is empty, with their logins. Returns them. */
export async function forgetProviders(
  stateDir: string,
  name: string,
  origins: readonly string[],
): Promise<string[]> {
  const folder = new SlotFolder(stateDir, parseSlotName(name));
  const named = parseOrigins("origins", origins);
  folder.requireBinding();
  return folder.holding("laneproof slots forget", async () => {
    const binding = folder.requireBinding();
    const all = binding.identityProviders;
    const forgotten = all.filter((one) => named.length === 0 || isCovered(one, named));
    if (named.length > 0 && forgotten.length === 0) {
      const known = all.map(formatOriginPattern).join(", ") || "none";
      throw new LaneproofError(
        "INVALID",
        `The slot "${folder.name}" has no such identity provider. It remembers ${known}.`,
      );
    }
    if (forgotten.length > 0) await noteForgotten(folder, forgotten);
    await folder.bind({ ...binding, identityProviders: all.filter((one) => !forgotten.includes(one)) });
    return forgotten.map(formatOriginPattern);
  });
}

/** Removes a slot with its logins and its downloads. */
export async function removeSlot(stateDir: string, name: string): Promise<void> {
  const folder = new SlotFolder(stateDir, parseSlotName(name));
  if (!existsSync(folder.path)) throw folder.missing();
  await folder.holding("laneproof slots remove", () => folder.erase());
}

/** Removes a slot, if it is there, and also its lock file. That is safe only for a name that no other process knows. */
export async function removeUnsharedSlot(stateDir: string, name: string): Promise<void> {
  const folder = new SlotFolder(stateDir, parseSlotName(name));
  if (existsSync(folder.path)) await folder.erase();
  await folder.eraseLock();
}

import { rm } from "node:fs/promises";
import { join } from "node:path";
import {
  formatOriginPattern,
  LaneproofError,
  messageOf,
  type OriginPattern,
  parseOrigins,
  parseShape,
  patternOfOrigin,
} from "@laneproof/core";
import { readIfThere, writePrivateFile } from "@laneproof/store";
import { Type } from "typebox";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { type Admissions, signOut } from "../browser/contexts/sign-out.ts";
import type { SlotFolder } from "./slot-folder.ts";

const FORMAT = "laneproof/admissions/v1";
const Texts = Type.Array(Type.String());
const NoteSchema = Type.Object({
  format: Type.Literal(FORMAT),
  admitted: Texts,
  kept: Texts,
  reached: Texts,
});

/** Records in a slot the origins that people were admitted to, in case its browser dies before they are signed out. */
export function noteAdmissions(folder: SlotFolder, { admitted, kept, reached }: Admissions): Promise<void> {
  const note = {
    format: FORMAT,
    admitted: admitted.map(formatOriginPattern),
    kept: kept.map(formatOriginPattern),
    reached,
  };
  return writePrivateFile(noteOf(folder), JSON.stringify(note));
}

/** Has the slot's next browser sign out of identity providers too. The caller must hold the slot. */
export async function noteForgotten(folder: SlotFolder, providers: readonly OriginPattern[]): Promise<void> {
  const bytes = await readIfThere(noteOf(folder));
  const { admitted = [], reached = [] } = bytes ? parseNote(bytes, folder) : {};
  await noteAdmissions(folder, {
    admitted: [...admitted, ...providers],
    kept: folder.requireBinding().origins,
    reached: [...reached, ...providers.map(formatOriginPattern).filter((one) => patternOfOrigin(one))],
  });
}

/** Signs out of the recorded origins. Call it when a slot's browser has started, before anybody uses it. */
export async function signOutOfNoted(folder: SlotFolder, browser: LaneBrowser): Promise<void> {
  const bytes = await readIfThere(noteOf(folder));
  if (bytes === undefined) return;
  await signOut(browser, parseNote(bytes, folder));
  await rm(noteOf(folder), { force: true });
}

function parseNote(bytes: Buffer, folder: SlotFolder): Admissions {
  try {
    const { admitted, kept, reached } = parseShape(NoteSchema, JSON.parse(bytes.toString()), "It");
    const patterns = (texts: string[]): Admissions["kept"] =>
      texts.flatMap((one) => parseOrigins("It", [one]));
    return { admitted: patterns(admitted), kept: patterns(kept), reached };
  } catch (cause) {
    throw new LaneproofError(
      "INVALID",
      `${noteOf(folder)} cannot be read (${messageOf(cause)}), so the slot may hold a person's sign-in at another site. Remove the slot, or that file to accept this.`,
      { cause },
    );
  }
}

function noteOf(folder: SlotFolder): string {
  return join(folder.path, "admissions.json");
}

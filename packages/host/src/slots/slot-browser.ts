import { join } from "node:path";
import { type KnownBrowser, LaneproofError, riskToSlot, type SlotOpening } from "@laneproof/core";
import { readIfThere, writePrivateFile } from "@laneproof/store";
import type { BrowserChoice } from "../browser/choice.ts";
import { trialBrowser } from "../browser/trial.ts";
import type { SlotFolder } from "./slot-folder.ts";

/** The browser to start on a slot's profile. Throws, before that is touched, if it might lose the slot's logins. */
export async function browserFor(folder: SlotFolder, choice: BrowserChoice): Promise<string> {
  const last = await lastBrowser(folder);
  const riskOf = (next: KnownBrowser): string | undefined =>
    riskToSlot({ last, next, isFallback: choice.passedOver.length > 0 });
  if (choice.chosen && riskOf(choice.chosen) === undefined) return choice.chosen.executable;
  if (last === undefined && choice.candidates.length === 1) return choice.candidates[0];
  // Also for a browser that is known, which may have been updated since it started.
  const { notice = "", ...facts } = await trialBrowser(folder.path, choice);
  const risk = riskOf(facts);
  if (risk === undefined) return facts.executable;
  throw new LaneproofError(
    "BROWSER_FAILED",
    `The slot "${folder.name}" ${risk}. That could lose its logins, so it was not opened. Set LANEPROOF_BROWSER to the slot's browser or a newer one of its kind, or remove the slot and sign in again. ${notice}`.trim(),
  );
}

export async function noteBrowser(folder: SlotFolder, { executable, version }: KnownBrowser): Promise<void> {
  const text = `${JSON.stringify({ executable, version }, null, 2)}\n`;
  if (String(await readIfThere(noteOf(folder))) !== text) await writePrivateFile(noteOf(folder), text);
}

async function lastBrowser(folder: SlotFolder): Promise<SlotOpening["last"]> {
  const noted = parsed(await readIfThere(noteOf(folder)));
  const { executable, version } = noted ?? {};
  if (typeof executable === "string" && typeof version === "string") return { executable, version };
  const state = await readIfThere(join(folder.profileDir, "Local State"));
  return state && { major: Number(/"stats_version":"(\d+)\./.exec(state.toString())?.[1]) };
}

function parsed(bytes: Buffer | undefined): Record<string, unknown> | undefined {
  try {
    return JSON.parse(String(bytes)) as Record<string, unknown>;
  } catch {
    return undefined;
  }
}

function noteOf(folder: SlotFolder): string {
  return join(folder.path, "browser.json");
}

import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { hasOrigin, originIn } from "@laneproof/core";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import type { SlotFolder } from "./slot-folder.ts";

const MOST_NOTED = 200;

/** The slot's origins that have had a page in it. Chromium cannot list the origins that have localStorage. */
export function visitedOrigins(folder: SlotFolder): string[] {
  const file = noteOf(folder);
  return existsSync(file) ? readFileSync(file, "utf8").split("\n") : [];
}

/** Synchronous, so that a copy of the logins that starts a moment later finds them. The caller must hold the slot. */
export function noteOrigins(folder: SlotFolder, origins: readonly string[]): void {
  const all = [...new Set([...visitedOrigins(folder), ...origins])].slice(-MOST_NOTED);
  const file = noteOf(folder);
  writeFileSync(`${file}.new`, all.join("\n"), { mode: 0o600 });
  renameSync(`${file}.new`, file);
}

export function keepNotingOrigins(folder: SlotFolder, browser: LaneBrowser): void {
  const bound = folder.requireBinding().origins;
  const known = new Set(visitedOrigins(folder));
  const note = (url: string): void => {
    const origin = originIn(url);
    if (origin === undefined || known.has(origin) || !hasOrigin(bound, origin)) return;
    known.add(origin);
    try {
      noteOrigins(folder, [origin]);
    } catch {
      // A full disk must not end the lane. The origin's next page tries again.
      known.delete(origin);
    }
  };
  browser.on("committed", (_targetId, url) => note(url));
}

function noteOf(folder: SlotFolder): string {
  return join(folder.path, "origins.txt");
}

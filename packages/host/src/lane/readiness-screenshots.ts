import { createHash } from "node:crypto";
import { mkdir, rm } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { LaneFacts, ReadinessScreenshot, Standing } from "@laneproof/core";
import { SerialQueue, writePrivateFile } from "@laneproof/store";
import { captureViewport } from "../browser/contexts/capture-viewport.ts";
import { noSuchPage, type Pages } from "../browser/contexts/pages.ts";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { setAwakeTimeout } from "../runtime/awake-clock.ts";
import { alreadyGone } from "../runtime/deadline.ts";
import { roomFor } from "../runtime/disk-space.ts";
import { LIMITS } from "../runtime/limits.ts";
import { screenshotsFolderName } from "../runtime/state-folder.ts";
import type { LaneLease } from "./lease.ts";
import type { Takeover } from "./takeover.ts";

/** It includes the wait for the lane's earlier screenshots. */
const CAPTURE_MS = 10_000;

interface ScreenshotParts {
  readonly facts: LaneFacts;
  readonly lease: LaneLease;
  readonly takeover: Takeover;
  readonly browser: LaneBrowser;
  readonly pages: Pages;
}

/** Keeps the screenshots that a lane's readiness calls ask for, in a folder beside its record. */
export class ReadinessScreenshots {
  readonly #parts: ScreenshotParts;
  readonly #turns = new SerialQueue();
  #kept = 0;

  constructor(parts: ScreenshotParts) {
    this.#parts = parts;
  }

  /** Never throws. It leaves a file only if `standing` still holds the lane when that is written. */
  async keep(pageId: string, standing: Standing, abandoned: AbortSignal): Promise<ReadinessScreenshot> {
    if (this.#parts.takeover.current) return { notKept: "person-in-control" };
    const late = new AbortController();
    const timer = setAwakeTimeout(() => late.abort(), CAPTURE_MS);
    const signal = AbortSignal.any([abandoned, late.signal]);
    try {
      return await this.#turns.run(() => this.#take(pageId, standing, signal));
    } catch {
      return { notKept: "failed" };
    } finally {
      clearTimeout(timer);
    }
  }

  async #take(pageId: string, standing: Standing, signal: AbortSignal): Promise<ReadinessScreenshot> {
    const { facts, lease } = this.#parts;
    if (this.#kept >= LIMITS.keptScreenshots) return { notKept: "limit" };
    const png = await this.#capture(pageId, signal);
    // A takeover raises the epoch first, so a lease that still stands shows that no person is in the picture.
    if (lease.refusal(standing)) return { notKept: "failed" };
    if (png.length > LIMITS.keptScreenshotBytes) return { notKept: "limit" };

    const file = `${screenshotsFolderName(facts.lane.id)}/${this.#kept + 1}.png`;
    const path = join(dirname(facts.recordFile), file);
    await mkdir(dirname(path), { recursive: true, mode: 0o700 });
    if (roomFor("download", dirname(path)) < png.length) return { notKept: "limit" };
    await writePrivateFile(path, png);
    if (lease.refusal(standing)) {
      await rm(path, { force: true }).catch(alreadyGone);
      return { notKept: "failed" };
    }
    this.#kept++;
    return { file, bytes: png.length, sha256: createHash("sha256").update(png).digest("hex") };
  }

  /** Not in the page's queue, where a click that waits for its element would hold the picture up. */
  async #capture(pageId: string, signal: AbortSignal): Promise<Buffer> {
    const { browser, pages } = this.#parts;
    const session = browser.pageSessions.get(pageId);
    if (session === undefined) throw noSuchPage();
    const letSleep = pages.keepAwake(pageId);
    return Buffer.from(await captureViewport(session, signal).finally(letSleep), "base64");
  }
}

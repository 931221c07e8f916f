import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { type Declaration, LaneproofError, type Recording, type WrittenRule } from "@laneproof/core";
import { WebSocket } from "ws";
import type { LaneBrowser } from "../browser/contexts/lane-browser.ts";
import { HostClient } from "../client/host-client.ts";
import type { LaneObserver } from "../lane/observer.ts";
import type { Certificates } from "../network-door/tls/context.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { InputWatch } from "./input-watch.ts";
import { Recorder } from "./recorder.ts";
import { type Witness, WitnessQueue } from "./witness-queue.ts";

const DAY_MS = 86_400_000;
const FIRST_PAGE_MS = 60_000;
const LEAVE_MS = 2000;

/** Nothing is refused as a repeat, and each WebSocket message comes to the gate. */
const RULES: WrittenRule[] = [
  { url: "/*", message: { "laneproof.never": false }, effect: "change", repeatable: true },
  ...["POST", "PUT", "PATCH", "DELETE"].map((method): WrittenRule => ({
    method,
    url: "/*",
    effect: "change",
    repeatable: true,
  })),
];

export interface LearningOptions {
  readonly url: URL;
  readonly lane: Pick<Declaration, "allow" | "resources" | "uploads">;
  readonly certificates: Certificates;
  /** A person works in a window. Otherwise the browser is headless, and a client drives it. */
  readonly byPerson: boolean;
  readonly witness: Witness | undefined;
}

type StartHost = (
  options: Certificates & { stateDir: string; headed: boolean },
  observer: LaneObserver,
) => Promise<{ url: string; token: string; close(): Promise<void> }>;

/** A lane that lets every change through and records it, on a host of its own that keeps nothing. */
export interface LearningLane {
  readonly cdpUrl: string;
  /** Resolves when its last page is closed, or its browser has gone. */
  readonly deserted: Promise<void>;
  /** Marks the end of the phase in which the user only browses. Only the first call counts. */
  endLooking(): void;
  /** The origins that its pages were kept from, and the field of the declaration that each needs. */
  refusedOrigins(): Promise<{ origin: string; needs: "allow" | "resources" }[]>;
  /** Navigates its pages away, and waits for the witness's digests of the last requests. */
  finish(): Promise<void>;
  /** What it has seen so far, and in which ways that is incomplete. */
  findings(): { recording: Recording; remarks: string[] };
  close(): Promise<void>;
}

/** Resolves once the lane's page has begun to load `url`. */
export async function openLearningLane(
  options: LearningOptions,
  startObservedHost: StartHost,
): Promise<LearningLane> {
  const stateDir = await mkdtemp(join(tmpdir(), "laneproof-learn-"));
  const witnessQueue = options.witness && new WitnessQueue(options.witness);
  const recorder = new Recorder(witnessQueue);
  let opened: { browser: LaneBrowser; input: InputWatch } | undefined;
  const observer: LaneObserver = {
    opened: (browser, causes) =>
      void (opened = { browser, input: new InputWatch(browser, options.byPerson ? causes : undefined) }),
    passing: (...args) => recorder.passing(...args),
  };
  let host: Awaited<ReturnType<StartHost>> | undefined;
  const close = async (): Promise<void> => {
    await host?.close().catch(alreadyGone);
    await rm(stateDir, { recursive: true, force: true, maxRetries: 10 });
  };

  try {
    host = await startObservedHost({ ...options.certificates, stateDir, headed: options.byPerson }, observer);
    const client = new HostClient(host);
    const { id, lease } = await client.open({
      ...options.lane,
      name: "learn",
      owner: "learn",
      effects: "allow",
      rules: RULES,
      downloads: true,
      ttlMs: DAY_MS,
    });
    if (opened === undefined) throw new Error("The lane opened with no word to its observer.");
    const { browser, input } = opened;
    // A lane that has no client dismisses its pages' dialogs, and a person must be able to confirm a deletion.
    if (options.byPerson) await once(new WebSocket(lease.cdpUrl).on("error", alreadyGone), "open");
    const deserted = untilClosed(browser);
    await input.ready;
    await showFirstPage(browser, options.url, recorder);

    let lookedUntil: number | undefined;
    return {
      cdpUrl: (await client.pass(id, lease.holder, { sameUser: true })).cdpUrl,
      deserted,
      endLooking: () => void (lookedUntil ??= performance.now()),
      refusedOrigins: () => refusedOrigins(client, id),
      async finish() {
        await recorder.caughtUp();
        await leavePages(browser);
        await recorder.caughtUp();
        await witnessQueue?.close();
      },
      findings: () => ({
        recording: {
          url: options.url,
          observations: recorder.observations(),
          typed: input.typed,
          lookedUntil,
          witnessed: witnessQueue !== undefined,
          drifts: witnessQueue?.drifts ?? 0,
        },
        remarks: remarksOn(recorder),
      }),
      close,
    };
  } catch (error) {
    await close();
    throw error;
  }
}

function untilClosed(browser: LaneBrowser): Promise<void> {
  return new Promise((resolve) => {
    browser.on("destroyed", () => browser.pages().length === 0 && resolve());
    void browser.chromium.exited.then(() => resolve());
  });
}

async function showFirstPage(browser: LaneBrowser, url: URL, recorder: Recorder): Promise<void> {
  await browser.firstPageRuns();
  const [page] = browser.pageSessions.values();
  if (page) await within(FIRST_PAGE_MS, page.send("Page.navigate", { url: url.href }).catch(alreadyGone));
  const outcome = recorder.firstOutcome;
  if (outcome?.kind === "answered") return;
  throw new LaneproofError(
    "UPSTREAM_FAILED",
    `${url.origin} did not answer (${outcome?.reason ?? "nothing came in time"}). Start the application and check the URL. For a private certificate, give --ca FILE.`,
  );
}

/** A page releases its edit lock, or saves its layout, only as it unloads. */
async function leavePages(browser: LaneBrowser): Promise<void> {
  const left = [...browser.pageSessions.values()].map((page) =>
    page.send("Page.navigate", { url: "about:blank" }),
  );
  await within(LEAVE_MS, Promise.allSettled(left));
}

async function refusedOrigins(client: HostClient, id: string): ReturnType<LearningLane["refusedOrigins"]> {
  const history = await client.history(id).catch(alreadyGone);
  return (history?.events ?? []).flatMap((event) =>
    event.kind === "refused" && (event.needs === "allow" || event.needs === "resources")
      ? [{ origin: event.subject, needs: event.needs }]
      : [],
  );
}

function remarksOn({ overflowed, dropped }: Recorder): string[] {
  return [
    overflowed &&
      "There were too many requests to keep, and the later ones are left out. Learn one part at a time.",
    dropped > 0 &&
      `Pages gave up on requests that waited for the witness (${dropped}), so those were not sent. Wait for each change to show before going on.`,
  ].filter((remark) => remark !== false);
}

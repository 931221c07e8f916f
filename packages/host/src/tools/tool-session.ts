import type { Standing } from "@laneproof/core";
import type { Page } from "playwright-core";
import { noSuchPage } from "../browser/contexts/pages.ts";
import type { Lane } from "../lane/lane.ts";
import { DoorClient } from "./door-client.ts";
import { PageDriver } from "./page-driver.ts";
import { UnreportedEffects } from "./unreported-effects.ts";

/** Each driver is a connection, of which a lane has a limit. Past this, the least recently used is closed. */
const MOST_DRIVERS = 16;

interface LaneToolState {
  /** Each holder's page. It outlasts the epoch, so that an agent carries on where it was after a takeover. */
  readonly connected: Map<string, string>;
  current?: ToolSession;
}

const TOOL_STATE = new WeakMap<Lane, LaneToolState>();

/** The tools' state for one lease. The first call creates it, and it ends when the command door disconnects the lease. */
export class ToolSession {
  readonly lane: Lane;
  readonly standing: Standing;
  readonly door: DoorClient;
  readonly unreported: UnreportedEffects;
  /** The calls under way, each with the page that it works on. */
  readonly calls = new Set<{ readonly pageId: string | undefined }>();
  readonly holder: string;
  askedForHuman = false;
  readonly #connected: Map<string, string>;
  readonly #sessions = new Map<string, Promise<string>>();
  readonly #drivers = new Map<string, PageDriver>();

  private constructor(lane: Lane, standing: Standing, connected: Map<string, string>) {
    const { browser, lease, effects } = lane;
    this.lane = lane;
    this.standing = standing;
    this.door = new DoorClient(lane, standing, { passive: true });
    this.unreported = new UnreportedEffects();
    this.holder = "holder" in lease ? lease.holder : "";
    this.#connected = connected;

    const free = (pageId: string): void => this.#free(pageId);
    const crashed = ({ targetId }: { targetId: string }): void => this.#free(targetId);
    const unwatch = effects.watch((effect) => this.unreported.hear(effect));
    browser.on("destroyed", free).on("crashed", crashed);
    this.door.closed.addEventListener("abort", () => {
      browser.off("destroyed", free).off("crashed", crashed);
      unwatch();
      for (const pageId of this.#drivers.keys()) this.#free(pageId);
    });
  }

  /** Throws unless `standing` holds the lane. */
  static of(lane: Lane, standing: Standing): ToolSession {
    const refusal = lane.refusal(standing);
    if (refusal) throw refusal;
    const tools: LaneToolState = TOOL_STATE.get(lane) ?? { connected: new Map() };
    TOOL_STATE.set(lane, tools);
    if (tools.current?.standing.epoch !== standing.epoch || tools.current.door.closed.aborted)
      tools.current = new ToolSession(lane, standing, tools.connected);
    return tools.current;
  }

  get everConnected(): boolean {
    return this.#connected.has(this.holder);
  }

  /** The caller's page, while it is open. */
  get connected(): string | undefined {
    const pageId = this.#connected.get(this.holder);
    return pageId !== undefined && this.has(pageId) ? pageId : undefined;
  }

  /** Connects the caller to a page, unless its connected page is still open. */
  connect(pageId: string): void {
    if (this.connected === undefined) this.#connected.set(this.holder, pageId);
  }

  has(pageId: string): boolean {
    return this.lane.browser.targets.get(pageId)?.type === "page";
  }

  /** The id of the tools' CDP session on a page. It stays attached, since detaching undoes other clients' emulation. */
  sessionOn(pageId: string): Promise<string> {
    if (!this.has(pageId)) throw noSuchPage();
    const session =
      this.#sessions.get(pageId) ??
      this.door.send("Target.attachToTarget", { targetId: pageId }).then(({ sessionId }) => sessionId);
    this.#sessions.set(pageId, session);
    return session;
  }

  /** The page in Playwright, if a driver has got that far. */
  attachedPage(pageId: string): Page | undefined {
    return this.#drivers.get(pageId)?.attached;
  }

  driverOf(pageId: string): PageDriver {
    if (!this.has(pageId)) throw noSuchPage();
    let driver = this.#drivers.get(pageId);
    this.#drivers.delete(pageId);
    if (driver === undefined || driver.door.closed.aborted) {
      const busy = new Set([...this.calls].map((call) => call.pageId));
      const idle = [...this.#drivers.keys()].find((id) => !busy.has(id));
      if (idle !== undefined && this.#drivers.size >= MOST_DRIVERS) this.#dropDriver(idle);
      driver = new PageDriver(new DoorClient(this.lane, this.standing), pageId);
    }
    this.#drivers.set(pageId, driver);
    return driver;
  }

  #free(pageId: string): void {
    if (!this.has(pageId)) this.#sessions.delete(pageId);
    this.#dropDriver(pageId);
  }

  #dropDriver(pageId: string): void {
    this.#drivers.get(pageId)?.door.close();
    this.#drivers.delete(pageId);
  }
}

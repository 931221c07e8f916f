import { LaneproofError } from "@laneproof/core";
import { tooManyPages } from "../../browser/contexts/lane-browser.ts";
import { LIMITS } from "../../runtime/limits.ts";
import {
  type Call,
  type CommandDecision,
  ownContext,
  ownTarget,
  type Rewrites,
  text,
} from "../session/call.ts";
import { parseTargetFilter } from "../session/target-filter.ts";
import { webUrl } from "./urls.ts";
import { withWindowSize } from "./windows.ts";

const WINDOW_OPTIONS = [
  "left",
  "top",
  "width",
  "height",
  "windowState",
  "newWindow",
  "background",
  "forTab",
  "focus",
];

/** Chromium lets any session, a page's too, reach every context's targets. So these apply on every session. */
export const TARGET_REWRITES: Rewrites = {
  "Target.getTargets": ({ params, session, seat }) => {
    const filter =
      params.filter === undefined && session.discovers ? session.discovers : parseTargetFilter(params);
    return seat.browser.root.send("Target.getTargets", { filter: [{}] }).then(({ targetInfos }) => ({
      result: { targetInfos: targetInfos.filter((info) => seat.browser.shows(info) && filter(info.type)) },
    }));
  },

  "Target.setDiscoverTargets": ({ params, session, seat }) => {
    const before = session.discovers;
    session.discovers = params.discover === true ? parseTargetFilter(params) : undefined;
    for (const targetInfo of seat.browser.targets.values()) {
      if (session.discovers?.(targetInfo.type) && !before?.(targetInfo.type))
        session.tell("Target.targetCreated", { targetInfo });
    }
    return { result: {} };
  },

  // Under a page, Chromium attaches only to that page's own frames and workers.
  "Target.setAutoAttach": (call) =>
    call.session.target ? { forward: { ...call.params, flatten: true }, on: "target" } : autoAttach(call),

  "Runtime.runIfWaitingForDebugger": ({ params, session }) => {
    session.resume?.();
    session.resume = undefined;
    return session.target ? { forward: params, on: "target" } : { result: {} };
  },

  "Target.getTargetInfo": (call) =>
    call.params.targetId === undefined
      ? { forward: {}, on: here(call) }
      : { forward: { targetId: ownTarget(call).targetId }, on: "browser" },

  "Target.attachToTarget": (call) => ({
    forward: { targetId: ownTarget(call).targetId, flatten: true },
    on: here(call),
  }),
  "Target.attachToBrowserTarget": () => ({ forward: {}, on: "browser" }),

  "Target.detachFromTarget": (call) => {
    const { sessionId, targetId } = call.params;
    const child = [...call.session.children].find((one) =>
      sessionId === undefined ? one.target?.targetId === targetId : one.real.id === sessionId,
    );
    if (child === undefined)
      throw new LaneproofError("UNAVAILABLE", "No session with given id in this lane.");
    return child.real.detach().then(() => ({ result: {} }));
  },

  "Target.activateTarget": (call) => {
    const { targetId } = ownTarget(call);
    call.seat.activated(targetId);
    return { forward: { targetId }, on: "browser" };
  },
  "Page.bringToFront": ({ session, seat }) => {
    if (session.target) seat.activated(session.target.targetId);
    return { forward: {}, on: "target" };
  },
  "Target.closeTarget": (call) => ({ forward: { targetId: ownTarget(call).targetId }, on: "browser" }),
  "Target.createTarget": createTarget,

  // A lane has no DevTools windows.
  "Target.getDevToolsTarget": (call) => {
    ownTarget(call);
    return { result: {} };
  },

  "Browser.getVersion": () => ({ forward: {}, on: "browser" }),
  "Browser.close": () => ({ result: {}, thenClose: true }),
};

function here({ session }: Call): "target" | "browser" {
  return session.target ? "target" : "browser";
}

async function autoAttach({ params, session, seat }: Call): Promise<CommandDecision> {
  if (params.autoAttach === true) {
    session.autoAttach = { filter: parseTargetFilter(params), wait: params.waitForDebuggerOnStart === true };
    await Promise.all([...seat.browser.targets.values()].map((info) => session.offer(info, false)));
  } else session.stopAutoAttach();
  return { result: {} };
}

async function createTarget(call: Call): Promise<CommandDecision> {
  const { browser } = call.seat;
  const options = {
    ...withWindowSize(call, Object.fromEntries(WINDOW_OPTIONS.map((name) => [name, call.params[name]]))),
    url: webUrl(text(call.params, "url") || "about:blank"),
    ...browser.scope(ownContext(call)),
  };
  const full = (): boolean => browser.pages().length + browser.askedPages.size >= LIMITS.pages;
  // Chromium emits `targetCreated` before it replies, so a pending page may be counted twice until then.
  while (full() && browser.askedPages.size > 0) await Promise.allSettled(browser.askedPages);
  const refusal = call.seat.refusal() ?? (full() ? tooManyPages() : undefined);
  if (refusal) throw refusal;
  const asked = call.connection.root.real.send("Target.createTarget", options);
  browser.askedPages.add(asked);
  const created = await asked.finally(() => browser.askedPages.delete(asked));
  if (call.params.background !== true) call.seat.activated(created.targetId);
  // Playwright expects to have been attached to a page by the time that it learns the page's id.
  await Promise.all(
    [...call.connection.sessions.values()].map((session) => session.offered(created.targetId)),
  );
  return { result: created };
}

import { setTimeout as pause } from "node:timers/promises";
import { type Effect, noSuchEffect, type ToolPage } from "@laneproof/core";
import { Type } from "typebox";
import { alreadyGone, within } from "../runtime/deadline.ts";
import { defineTool, PageId, type Tool } from "./tool.ts";
import type { ToolCall } from "./tool-call.ts";
import { isUnderWay } from "./unreported-effects.ts";

export const POLL_MS = 50;

const pages: Tool = defineTool({
  name: "pages",
  description: "Lists the lane's open pages, with their ids, and marks the one that you are connected to.",
  fields: {},
  readOnly: true,
  async run({ session }) {
    const { targetInfos } = await session.door.send("Target.getTargets", { filter: [{ type: "page" }] });
    const { dialogs } = session.lane.browser;
    const listed = targetInfos.map(({ targetId: id, url, title }): ToolPage => ({
      id,
      url,
      title,
      connected: id === session.connected,
      dialog: dialogs.get(id),
    }));
    return { pages: listed };
  },
});

const close: Tool = defineTool({
  name: "close",
  description: "Closes a page, with whatever is unsaved in it.",
  fields: { page: PageId },
  async run(call, { page }) {
    const { session } = call;
    const targetId = call.choose(page);
    call.dispatching();
    await session.door.send("Target.closeTarget", { targetId });
    await session.lane.browser.close([targetId], call.timeoutMs);
    return {};
  },
});

const reveal: Tool = defineTool({
  name: "reveal",
  description:
    'Shows a page to the person at the console. "presentation" is "shown", or "no-console" if none is open. No other tool needs this.',
  fields: { page: PageId },
  async run(call, { page }) {
    return { presentation: await call.session.lane.presentation.reveal(call.choose(page), call.signal) };
  },
});

const effects: Tool = defineTool({
  name: "effects",
  description:
    "Lists the lane's effects, the requests that may have changed something on a server, with their states.",
  fields: {
    wait: Type.Optional(Type.Boolean({ description: "Whether to wait until none is held or in flight." })),
    effect: Type.Optional(
      Type.String({
        maxLength: 100,
        description: "An effect's id: lists only that one, and waits for its outcome.",
      }),
    ),
  },
  readOnly: true,
  handlesTimeout: true,
  async run(call, { wait, effect }) {
    const meant = ({ id }: Effect): boolean => effect === undefined || id === effect;
    if (wait)
      await within(
        call.timeoutMs,
        effect === undefined ? noneUnderWay(call) : outcomeOf(call, effect),
        "real",
      );
    const all = (await call.session.lane.effects.all()).filter(meant);
    if (effect !== undefined && all.length === 0) throw noSuchEffect();
    if (call.abandoned.aborted) return {};
    const heard = all.filter((one) => effect !== undefined || !call.isForAnother(one));
    call.session.unreported.forget(heard);
    call.session.lane.outcomes.told(heard, []);
    return { effects: all };
  },
});

function noneUnderWay(call: ToolCall): Promise<void> {
  const { lane, unreported } = call.session;
  return new Promise((resolve) => {
    const check = (): void => (lane.effects.pending().some(isUnderWay) ? undefined : resolve());
    unreported.on("changed", check);
    call.atEnd(() => unreported.off("changed", check));
    check();
  });
}

/** It also waits for a late answer, and for the first look-up. */
async function outcomeOf({ session, signal }: ToolCall, id: string): Promise<void> {
  const { effects: laneEffects } = session.lane;
  const isOpen = (one: Effect): boolean => one.id === id && (isUnderWay(one) || laneEffects.isAwaited(id));
  while (!signal.aborted && laneEffects.pending().some(isOpen))
    await pause(POLL_MS, undefined, { signal }).catch(alreadyGone);
}

const differentChange: Tool = defineTool({
  name: "different_change",
  description:
    "After DUPLICATE_EFFECT: states that the refused request is another change than the one in doubt, and not a retry of it in other words. Then send it again. Your statement is recorded. The same content is refused all the same.",
  fields: { effect: Type.String({ maxLength: 100, description: "The id of the refused effect." }) },
  async run({ session }, { effect }) {
    const { effects: laneEffects } = session.lane;
    laneEffects.stateDifferent(await laneEffects.find(effect), session.holder);
    return { note: "Send the change again. This holds for one request." };
  },
});

const requestHuman: Tool = defineTool({
  name: "request_human",
  description:
    'Asks a person to take over the lane, as for a login or a second factor. It answers at once: call "wait_for_control" next.',
  fields: {
    reason: Type.Optional(
      Type.String({ minLength: 1, maxLength: 500, description: "What the person should do." }),
    ),
    page: PageId,
  },
  run(call, { page, reason = "The agent asks for a person." }) {
    const { session } = call;
    session.lane.presentation.requestHuman(
      reason,
      page === undefined ? session.connected : call.choose(page),
    );
    session.askedForHuman = true;
    return { control: "requested", note: 'Call "wait_for_control" until "control" is "yours".' };
  },
});

export const waitForControl: Tool = defineTool({
  name: "wait_for_control",
  description:
    'Waits until the lane is yours and no request for a person stands. "control" is "yours", or, if the time ran out, "requested" (nobody has come yet) or "away" (somebody else has it).',
  fields: {},
  readOnly: true,
  handlesTimeout: true,
  async run({ session, signal, timeoutMs }) {
    const isRequested = (): boolean =>
      session.askedForHuman && session.lane.presentation.humanRequest !== undefined;
    const deadline = performance.now() + timeoutMs;
    while (isRequested() && !signal.aborted && performance.now() < deadline)
      await pause(POLL_MS, undefined, { signal }).catch(alreadyGone);
    return { control: isRequested() ? "requested" : "yours" };
  },
});

export const LANE_TOOLS: readonly Tool[] = [
  pages,
  close,
  reveal,
  effects,
  differentChange,
  requestHuman,
  waitForControl,
];

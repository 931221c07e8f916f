import { GroupColorSchema, LaneproofError, MOST_TABS, NameSchema, type Scope } from "@laneproof/core";
import { Type } from "typebox";
import { CollectionCall } from "../collections/collection-call.ts";
import { prepare, restore } from "../collections/restore.ts";
import { list, save } from "../collections/save.ts";
import { openTabs } from "../collections/tabs.ts";
import { defineTool, type Tool } from "../tools/tool.ts";
import type { ToolCall } from "../tools/tool-call.ts";
import type { HostServices } from "./route.ts";

const Id = (description: string): Type.TString => Type.String({ minLength: 1, maxLength: 200, description });
const tabIds = Type.Array(Id("A tab's id."), {
  minItems: 1,
  maxItems: MOST_TABS,
  uniqueItems: true,
  description: 'Ids of tabs, in order, as "sessions" lists them.',
});

const sessions = defineTool({
  name: "sessions",
  description: "Lists the lane's open tabs, with their ids, groups and which is active.",
  fields: {},
  readOnly: true,
  async run(call) {
    const tabs = await openTabs(call.session.lane);
    requireSessionsScope(call);
    return { tabs };
  },
});

const group = defineTool({
  name: "group",
  description:
    "Puts tabs in a group with a title and a colour. Without a title, takes them out of their groups.",
  fields: { tabIds, title: Type.Optional(NameSchema), color: Type.Optional(GroupColorSchema) },
  async run(call, { tabIds: ids, title, color = "grey" }) {
    requireSessionsScope(call);
    const { lane } = call.session;
    lane.presentation.group(ids, title === undefined ? undefined : { title, color });
    return { tabs: await openTabs(lane) };
  },
});

const sessionsSave = defineTool({
  name: "sessions_save",
  description:
    "Saves the addresses, titles and groups of chosen tabs as a named collection. It saves no login and nothing typed, and refuses addresses that belong to signing in.",
  fields: {
    name: NameSchema,
    tabIds,
    revision: Type.Optional(
      Type.Integer({
        minimum: 0,
        description: 'To replace your collection of that name: its revision, from "sessions_list".',
      }),
    ),
  },
  run: (call, request, host: HostServices) => save(collectionCall(call, host, "sessions:save"), request),
});

const sessionsList = defineTool({
  name: "sessions_list",
  description:
    'Lists your saved collections that this lane may open, and the storage revision. "withheld" counts your others.',
  fields: {},
  readOnly: true,
  run: (call, _args, host: HostServices) => list(collectionCall(call, host, "sessions:list")),
});

const sessionsRestore = defineTool({
  name: "sessions_restore",
  description:
    'Restores a collection in two calls. With "collectionId" it makes a plan, good once for 60 s, and opens nothing. With "planId" it opens the tabs beside the present ones. It restores no login.',
  fields: {
    collectionId: Type.Optional(Id("The collection to make a plan for.")),
    planId: Type.Optional(Id("The plan to carry out.")),
    cancel: Type.Optional(Type.Boolean({ description: 'With "planId": gives the plan up instead.' })),
  },
  // When its time runs out it rolls back first, so that it can say what was sent.
  handlesTimeout: true,
  async run(toolCall, { collectionId, planId, cancel = false }, host: HostServices) {
    const signal = AbortSignal.any([toolCall.signal, timeLimit(toolCall)]);
    const call = collectionCall(toolCall, host, "sessions:restore", signal);
    if (collectionId !== undefined && planId === undefined && !cancel) return prepare(call, collectionId);
    if (planId === undefined || collectionId !== undefined) {
      throw new LaneproofError(
        "INVALID",
        'Give "collectionId" to make a plan, or "planId" to carry one out or cancel it, but not both.',
      );
    }
    if (!cancel) return restore(call, planId);
    call.store.plans.consume(planId, call.authorization.owner, Date.now());
    return {};
  },
});

export const SESSION_TOOLS: readonly Tool<HostServices>[] = [
  sessions,
  group,
  sessionsSave,
  sessionsList,
  sessionsRestore,
];

function collectionCall(
  call: ToolCall,
  host: HostServices,
  scope: Scope,
  signal = call.signal,
): CollectionCall {
  const { lane, standing } = call.session;
  return new CollectionCall({ lane, standing, scope, signal, trace: call.trace, store: host.collections });
}

function requireSessionsScope({ session }: ToolCall): void {
  const refusal = session.lane.policy.refusalOfScope("sessions");
  if (refusal) throw refusal;
}

function timeLimit(call: ToolCall): AbortSignal {
  const limit = new AbortController();
  const timer = setTimeout(
    () => limit.abort(new LaneproofError("RESTORE_INTERRUPTED", "The call's time ran out.")),
    call.timeoutMs,
  );
  call.atEnd(() => clearTimeout(timer));
  return limit.signal;
}

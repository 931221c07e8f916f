import { type Grant, grantNews } from "@laneproof/core";
import { Type } from "typebox";
import { within } from "../runtime/deadline.ts";
import { defineTool, MOST_MCP_WAIT_MS, type Tool } from "./tool.ts";
import type { ToolCall } from "./tool-call.ts";

const requestPermission: Tool = defineTool({
  name: "request_permission",
  description:
    'Asks a person to allow what the lane refused, if your task needs it. The lane works out the narrowest change. "permission.state" is "waiting", "granted" or "declined", and a later decision comes as "news". Once it is granted, do the refused step again. Calling this again asks nobody twice.',
  fields: {
    refusal: Type.String({ maxLength: 100, description: 'The refusal\'s id from "news", like "refusal-1".' }),
    reason: Type.String({
      minLength: 1,
      maxLength: 500,
      description: "Why your task needs it, for the person.",
    }),
    wait: Type.Optional(
      Type.Boolean({ description: 'Whether to wait for the decision: for "timeoutMs", and 50 s at most.' }),
    ),
  },
  handlesTimeout: true,
  async run(call, { refusal, reason, wait }) {
    const { grants } = call.session.lane;
    const asked = grants.ask(refusal, reason);
    if (wait && asked.state === "waiting")
      await within(Math.min(call.timeoutMs, MOST_MCP_WAIT_MS), decisionOn(call, asked), "real");
    const permission = grants.find(asked.id) ?? asked;
    return { permission, note: grantNews(permission).text };
  },
});

function decisionOn(call: ToolCall, asked: Grant): Promise<void> {
  const { changes } = call.session.lane.grants;
  return new Promise((resolve) => {
    const hear = ({ id }: Grant): void => (id === asked.id ? resolve() : undefined);
    changes.on("decided", hear);
    call.atEnd(() => changes.off("decided", hear));
  });
}

export const GRANT_TOOLS: readonly Tool[] = [requestPermission];

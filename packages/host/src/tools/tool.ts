import { parseShape } from "@laneproof/core";
import { type Static, type TObject, type TProperties, Type } from "typebox";
import type { ToolCall } from "./tool-call.ts";

export const DEFAULT_TIMEOUT_MS = 30_000;
export const MOST_TIMEOUT_MS = 100_000;
/** An MCP client gives up after 60 s, and progress need not change that. The call would then have no result at all. */
export const MOST_MCP_WAIT_MS = 50_000;

export const PageId = Type.Optional(
  Type.String({ maxLength: 200, description: "A page's id. Default: the page that you are connected to." }),
);

const Timeout = Type.Optional(
  Type.Integer({
    minimum: 1,
    maximum: MOST_TIMEOUT_MS,
    description: `How long to wait, in milliseconds. Default: ${DEFAULT_TIMEOUT_MS}.`,
  }),
);

/** One tool, as the HTTP API and MCP both serve it. `Services` is what it needs of the host besides its lane. */
export interface Tool<Services = unknown> {
  readonly name: string;
  readonly description: string;
  readonly schema: TObject;
  /** Whether it changes nothing, in the page or beyond. */
  readonly readOnly: boolean;
  /** Whether it handles its own timeout. Other tools answer `unknown` when their time runs out. */
  readonly handlesTimeout: boolean;
  /** Checks the arguments, and gives the work that they ask for. */
  prepare(body: unknown): {
    timeoutMs: number;
    work: (call: ToolCall, services: Services) => Promise<object>;
  };
}

export function defineTool<Fields extends TProperties, Services = unknown>(tool: {
  readonly name: string;
  readonly description: string;
  readonly fields: Fields;
  readonly readOnly?: true;
  readonly handlesTimeout?: true;
  run(call: ToolCall, args: Static<TObject<Fields>>, services: Services): Promise<object> | object;
}): Tool<Services> {
  const { name, description, readOnly = false, handlesTimeout = false } = tool;
  const fields: TProperties = { ...tool.fields, timeoutMs: Timeout };
  const schema = Type.Object(fields, { additionalProperties: false });
  const prepare: Tool<Services>["prepare"] = (body) => {
    const args: unknown = parseShape(schema, body, `The call of "${name}"`);
    const { timeoutMs = DEFAULT_TIMEOUT_MS } = args as { timeoutMs?: number };
    return {
      timeoutMs,
      work: async (call, services) => tool.run(call, args as Static<TObject<Fields>>, services),
    };
  };
  return { name, description, schema, readOnly, handlesTimeout, prepare };
}

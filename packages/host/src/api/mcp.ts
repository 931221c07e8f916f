import { PassThrough } from "node:stream";
import type { ToolResult } from "@laneproof/core";
import { VERSION } from "../runtime/version.ts";
import { readMcpClient } from "./mcp-messages.ts";
import { contentOf, refusalOf } from "./mcp-results.ts";
import { TOOLS } from "./tool-table.ts";

const INSTRUCTIONS = `You have a browser lane of your own, limited to the origins that your operator allowed.
Start with "navigate", read the page with "snapshot", and act on its refs with "click" and "type".
An effect is a request that may change something on a server. Never repeat one whose state is held, in-flight or unknown.
For a login or a second factor, call "request_human" and then "wait_for_control".`;

export type ToolSender = (name: string, args: object, signal: AbortSignal) => Promise<ToolResult>;

/** Serves the table of tools over standard input and output, until the client leaves or `stop` aborts. */
export async function serveMcp(send: ToolSender, stop: AbortSignal): Promise<void> {
  const [{ Server }, { StdioServerTransport }, { CallToolRequestSchema, ListToolsRequestSchema }] =
    await Promise.all([
      import("@modelcontextprotocol/sdk/server/index.js"),
      import("@modelcontextprotocol/sdk/server/stdio.js"),
      import("@modelcontextprotocol/sdk/types.js"),
    ]);
  // The SDK's higher-level server takes only Zod schemas, and the table's are JSON Schema.
  const server = new Server(
    { name: "laneproof", version: VERSION },
    { capabilities: { tools: {} }, instructions: INSTRUCTIONS },
  );
  server.setRequestHandler(ListToolsRequestSchema, () => ({
    tools: TOOLS.map(({ name, description, schema, readOnly }) => ({
      name,
      description,
      inputSchema: { ...schema },
      annotations: { readOnlyHint: readOnly },
    })),
  }));
  server.setRequestHandler(CallToolRequestSchema, ({ params }, { signal }) =>
    send(params.name, params.arguments ?? {}, signal).then(contentOf, refusalOf),
  );

  const left = new Promise((resolve) => {
    process.stdin.once("end", resolve).once("close", resolve);
    process.stdout.on("error", resolve);
    stop.addEventListener("abort", resolve);
  });
  const checked = new PassThrough();
  await server.connect(new StdioServerTransport(checked));
  readMcpClient(process.stdin, {
    message: (_message, line) => checked.write(`${line}\n`),
    refuse: (line) => process.stdout.write(`${line}\n`),
    end: () => checked.end(),
  });
  if (!stop.aborted) await left;
  // This also cancels the calls that are under way.
  await server.close();
}

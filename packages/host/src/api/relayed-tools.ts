import { RELAYED_TOOLS } from "@laneproof/core";
import { TOOLS } from "./tool-table.ts";

/** The tools that a relay adds to another server's, as MCP lists them. */
export function relayedTools(): { name: string; description: string }[] {
  return TOOLS.filter(({ name }) => RELAYED_TOOLS.includes(name)).map(
    ({ name, description, schema, readOnly }) => {
      // The other server has its own names for pages.
      const { page: _page, ...properties } = schema.properties;
      return {
        name,
        description,
        inputSchema: { ...schema, properties },
        annotations: { readOnlyHint: readOnly },
      };
    },
  );
}

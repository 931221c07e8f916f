import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { getDefaultEnvironment, StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";

export interface McpClient {
  call(name: string, args: Record<string, unknown>): Promise<void>;
  close(): Promise<void>;
}

/** Starts a server as an MCP client does: in a bare environment, and then asks for its tools. `home` is its folder too. */
export async function startMcpServer(
  [command = "", ...args]: readonly string[],
  home: string,
  variables: Record<string, string> = {},
): Promise<McpClient> {
  const client = new Client({ name: "bench", version: "1" });
  const env = { ...getDefaultEnvironment(), HOME: home, ...variables };
  await client.connect(new StdioClientTransport({ command, args, cwd: home, env, stderr: "ignore" }));
  await client.listTools();
  return {
    async call(name, given) {
      const { content, isError } = await client.callTool({ name, arguments: given });
      if (isError === true) throw new Error(`${name} failed: ${JSON.stringify(content)}`);
    },
    close: () => client.close(),
  };
}

import { join } from "node:path";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { ROOT } from "./prover.harness.ts";

const PATIENT = { timeout: 120_000 };

/** What a test adds to the few variables that the SDK's client passes to a server. */
export function settingsOfTests() {
  const ours = /^(LANEPROOF_|PLAYWRIGHT_BROWSERS_PATH$)/;
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => ours.test(name)));
}

/** Starts `laneproof mcp` as a client does. `call` gives the result's JSON, with its second block as `more`. */
export async function connectMcp(flags, env = settingsOfTests()) {
  const client = new Client({ name: "test", version: "1" });
  // The SDK reports here each line of standard output that is not protocol.
  const noise = [];
  Object.assign(client, { onerror: (error) => noise.push(error) });
  const args = [join(ROOT, "bin/laneproof.js"), "mcp", ...flags];
  await client.connect(
    new StdioClientTransport({ command: process.execPath, args, env, stderr: "ignore" }),
    PATIENT,
  );
  const call = async (name, given = {}, options = {}) => {
    const { content, isError } = await client.callTool({ name, arguments: given }, undefined, {
      ...PATIENT,
      ...options,
    });
    return { ...JSON.parse(content[0].text), isError, more: content[1] };
  };
  return { client, call, noise };
}

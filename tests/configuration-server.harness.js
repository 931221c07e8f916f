// An MCP server with one tool, for `laneproof run` to wrap. Its first argument says what it does wrong.
import { appendFileSync } from "node:fs";
import { Server } from "@modelcontextprotocol/sdk/server/index.js";
import { StdioServerTransport } from "@modelcontextprotocol/sdk/server/stdio.js";
import { CallToolRequestSchema, ListToolsRequestSchema } from "@modelcontextprotocol/sdk/types.js";
import { chromium } from "playwright-core";

const [fault, cdpUrl] = process.argv.slice(2);

async function openPage() {
  if (!fault.startsWith("own-")) return (await chromium.connectOverCDP(cdpUrl)).contexts()[0].newPage();
  const proxy =
    fault === "own-proxied-browser"
      ? [`--proxy-server=${process.env.HTTP_PROXY}`, "--proxy-bypass-list=<-loopback>"]
      : ["--no-proxy-server"];
  const args = [...proxy, "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"];
  return (await chromium.launch({ executablePath: process.env.BROWSER, args })).newPage();
}

const page = await openPage();
const server = new Server({ name: "ours", version: "1" }, { capabilities: { tools: {} } });
const inputSchema = { type: "object", properties: { url: { type: "string" } }, required: ["url"] };
server.setRequestHandler(ListToolsRequestSchema, () => ({ tools: [{ name: "open_url", inputSchema }] }));
server.setRequestHandler(CallToolRequestSchema, async ({ params }) => {
  const url = String(params.arguments?.url);
  if (process.env.VISITS) appendFileSync(process.env.VISITS, `${url}\n`);
  if (fault === "crash" && url.includes(".invalid")) {
    process.stderr.write(`Lost ${process.env.API_TOKEN}.\n`);
    process.exit(1);
  }
  const isError = await page.goto(url).then(
    () => false,
    () => true,
  );
  return { isError, content: [] };
});
process.stdin.once("end", () => process.exit());
await server.connect(new StdioServerTransport());

import { PassThrough } from "node:stream";
import { eachLine } from "@laneproof/host";
import { expect, test } from "vitest";
import { McpRelay } from "./mcp-relay.ts";

const schema = (...names) => ({ properties: Object.fromEntries(names.map((name) => [name, {}])) });

/** A relay to a server that answers everything. `reached` has the tools that were called on it. */
function relayTo(name, { tools = [], connects = true, named = false } = {}) {
  const [fromClient, toClient, fromServer, toServer] = [1, 2, 3, 4].map(() => new PassThrough());
  const reached = [];
  eachLine(toServer, (line) => {
    const { id, method, params } = JSON.parse(line);
    if (method === "tools/call") reached.push(params.name);
    const result = { initialize: { serverInfo: { name } }, "tools/list": { tools } }[method] ?? {
      content: [],
    };
    fromServer.write(`${JSON.stringify({ id, result })}\n`);
  });
  const relay = new McpRelay(
    { from: fromClient, to: toClient },
    { from: fromServer, to: toServer },
    {
      named,
      hasSecrets: false,
      call: async () => ({ waiting: [] }),
      hasClient: async () => connects && reached.length > 0,
      mayUpload: async (path) => path.startsWith("/uploads/"),
      refused: () => undefined,
    },
  );
  const waiting = new Map();
  eachLine(toClient, (line) => waiting.get(JSON.parse(line).id)(JSON.parse(line)));
  const sendLine = (id, line) =>
    new Promise((resolve) => {
      waiting.set(id, resolve);
      fromClient.write(`${line}\n`);
    });
  const ask = (method, params = {}) =>
    sendLine(waiting.size, JSON.stringify({ id: waiting.size, method, params }));
  // Its answer is not waited for, as with a client that sends all at once.
  void ask("initialize");
  const refuses = async (tool, args = {}) =>
    (await ask("tools/call", { name: tool, arguments: args })).result.isError === true;
  return { relay, reached, ask, sendLine, refuses };
}

test.each([
  ["Playwright", "browser_run_code_unsafe", {}],
  ["Playwright", "browser_tool_of_a_later_version", {}],
  ["Playwright", "browser_evaluate", { filename: ".mcp.json" }],
  ["Playwright", "browser_snapshot", { _meta: { cwd: "/" } }],
  ["Playwright", "browser_drop", { paths: ["/uploads/a", "/secret"] }],
  ["chrome_devtools", "mock_network", {}],
  ["chrome_devtools", "install_extension", {}],
  ["chrome_devtools", "evaluate_script", { sourcePath: "/secret" }],
  ["chrome_devtools", "upload_file", { filePaths: "/secret" }],
  ["agent-browser", "agent_browser_read", {}],
  ["agent-browser", "agent_browser_open", { session: "another" }],
  ["agent-browser", "agent_browser_select", { values: ["--cdp", "9222"] }],
])("%s never hears of %s with %j", async (server, tool, args) => {
  const { refuses, reached } = relayTo(server);
  expect([await refuses(tool, args), reached]).toEqual([true, []]);
});

test("a server is known by its tools under any name, and lists only what may be called", async () => {
  const tools = [
    { name: "browser_run_code_unsafe", inputSchema: schema("code") },
    { name: "browser_snapshot", inputSchema: schema("depth", "filename") },
    { name: "browser_cookie_set", inputSchema: schema("path") },
    { name: "browser_pdf_save", inputSchema: { ...schema("filename"), required: ["filename"] } },
  ];
  const { ask, refuses } = relayTo("renamed", { tools });
  expect(await refuses("browser_run_code_unsafe")).toBe(true);
  expect(await refuses("browser_file_upload", { paths: ["/uploads/a"] })).toBe(false);
  expect((await ask("tools/list")).result.tools.slice(0, 3)).toEqual([
    { name: "browser_snapshot", inputSchema: schema("depth") },
    tools[2],
    expect.objectContaining({ name: "effects" }),
  ]);
});

test("a call is made only once the server has connected to the lane", async () => {
  const [inLane, elsewhere] = [
    relayTo("Playwright"),
    relayTo("Playwright", { connects: false, named: true }),
  ];
  expect([await inLane.refuses("browser_navigate"), await elsewhere.refuses("browser_navigate")]).toEqual([
    false,
    true,
  ]);
  expect([inLane.reached, elsewhere.reached]).toEqual([
    ["browser_tabs", "browser_navigate"],
    ["browser_tabs"],
  ]);
});

test("an unknown server that has not connected is called only if it was given {cdp}", async () => {
  expect(await relayTo("other").refuses("visit")).toBe(true);
  expect(await relayTo("other", { named: true }).refuses("visit")).toBe(false);
});

test.each([
  [7, '{"id":7,"method":"tools/call","params":{"name":"browser_run_code_unsafe"},"method":"ping"}'],
  [null, '[{"id":7,"method":"tools/call","params":{"name":"browser_run_code_unsafe"}}]'],
])("a line that a server might read differently is refused: %s %s", async (id, line) => {
  const { sendLine, reached } = relayTo("Playwright");
  expect([(await sendLine(id, line)).error.code, reached]).toEqual([-32_600, []]);
});

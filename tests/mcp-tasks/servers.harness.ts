import { join } from "node:path";
import { ROOT } from "../prover.harness.ts";

const PLAYWRIGHT_MCP = join(ROOT, "node_modules/@playwright/mcp/cli.js");

/**
 * The two MCP servers, behind one interface. `command` gives laneproof's arguments for a lane's flags. `tools` gives a
 * function for each thing that an agent can do, over `call`, which resolves to `{ text, isError, blocks }`. `outcomeOf`
 * reads an action's result: `done`, `not-done` if its element was not ready in time, `dialog` or `failed`.
 */
export const SERVERS = [
  {
    name: "laneproof mcp",
    command: (flags) => ["mcp", ...flags],
    outcomeOf({ blocks, isError }) {
      const outcome = isError ? "failed" : JSON.parse(blocks[0]).outcome;
      return ["held", "unknown"].includes(outcome) ? "done" : outcome;
    },
    tools: (call) => ({
      async snapshot() {
        const first = await call("snapshot");
        const parts = [first];
        for (let part = 2; part <= (JSON.parse(first.blocks[0]).parts ?? 1); part++)
          parts.push(await call("snapshot", { part }));
        return parts.map(({ blocks }) => blocks[1] ?? "").join("");
      },
      navigate: (url) => call("navigate", { url }),
      back: () => call("back"),
      click: (selector, { double, slow } = {}) =>
        call("click", { selector, double, ...(slow && { timeoutMs: 5000 }) }),
      hover: (selector) => call("hover", { selector }),
      drag: (selector, to) => call("drag", { selector, to }),
      type: (selector, text) => call("type", { selector, text }),
      fill: (fields) => call("fill", { fields: fields.map(({ ref, value }) => ({ selector: ref, value })) }),
      select: (selector, option) => call("select", { selector, option }),
      press: (key) => call("press", { key }),
      upload: (selector, path) => call("upload", { selector, paths: [path] }),
      acceptDialog: () => call("dialog", { accept: true }),
    }),
  },
  {
    name: "@playwright/mcp",
    command: (flags) => ["run", ...flags, "--", process.execPath, PLAYWRIGHT_MCP, "--cdp-endpoint", "{cdp}"],
    outcomeOf({ text, isError }) {
      if (text.includes("browser_handle_dialog")) return "dialog";
      // It reports a time-out also for a click that it has made, when the next page is slow.
      if (!isError || text.includes("performing click action")) return "done";
      return text.includes("TimeoutError") ? "not-done" : "failed";
    },
    tools: (call) => ({
      snapshot: async () => /```yaml\n(.*)\n```/s.exec((await call("browser_snapshot")).text)?.[1] ?? "",
      navigate: (url) => call("browser_navigate", { url }),
      back: () => call("browser_navigate_back"),
      click: (target, { double } = {}) => call("browser_click", { target, doubleClick: double }),
      hover: (target) => call("browser_hover", { target }),
      drag: (startTarget, endTarget) => call("browser_drag", { startTarget, endTarget }),
      type: (target, text) => call("browser_type", { target, text }),
      fill: (fields) =>
        call("browser_fill_form", {
          fields: fields.map(({ ref, name, value }) => ({ target: ref, name, type: "textbox", value })),
        }),
      select: (target, option) => call("browser_select_option", { target, values: [option] }),
      press: (key) => call("browser_press_key", { key }),
      async upload(target, path) {
        const clicked = await call("browser_click", { target });
        return clicked.isError ? clicked : call("browser_file_upload", { paths: [path] });
      },
      acceptDialog: () => call("browser_handle_dialog", { accept: true }),
    }),
  },
];

// Runs one tier of the tests of the workspace in the current folder.
// Usage: node test-package.js unit|integration [Vitest's flags]
import { relative, sep } from "node:path";
import { root, runTool } from "./tool.js";

const [tier, ...flags] = process.argv.slice(2);
const folder = `${relative(root, process.cwd()).replaceAll(sep, "/")}/src/`;
// Turbo runs several workspaces at once, and unit tests keep a core busy.
const workers = tier === "unit" ? ["--maxWorkers=50%"] : [];
const config = ["--config=vitest.packages.config.ts", `--project=${tier}*`];
runTool("vitest", "vitest", ["run", ...config, ...workers, folder, ...flags], { cwd: root });

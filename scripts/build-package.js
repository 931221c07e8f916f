// Builds the workspace in the current folder: type-checks and compiles each of its tsconfig*.json,
// and copies the files that are not TypeScript (HTML, CSS, data).
import { cpSync, readdirSync, rmSync } from "node:fs";
import { runTool } from "./tool.js";

rmSync("dist", { recursive: true, force: true });
for (const config of readdirSync(".").filter((name) => /^tsconfig.*\.json$/.test(name))) {
  runTool("typescript", "tsc", ["--project", config]);
}
cpSync("src", "dist", {
  recursive: true,
  filter: (path) => !/\.tsx?$|\.(test|harness)\.|tsconfig\.json$/.test(path),
});

#!/usr/bin/env node
import "./node-version.js";
import { existsSync } from "node:fs";

const program = new URL("../dist/cli/index.js", import.meta.url);
if (!existsSync(program)) {
  process.stderr.write('laneproof: This checkout is not built yet. Run "npm install" in it.\n');
  process.exit(2);
}
await import(program.href);

// Compiles every workspace, then bundles them into dist/ as the one package that users install.
// It prints nothing unless it fails, because npx runs it before commands whose stdout is a protocol.
import { mkdirSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { filesUnder, root, runTurbo } from "./tool.js";

const WEEK_MS = 7 * 24 * 3600 * 1000;
const dist = join(root, "dist");

runTurbo(["build", "--output-logs=errors-only"], "pipe");
const { bundle } = await import("./bundle.js");

// A build never disturbs a laneproof that is running: unchanged files are left alone,
// and the chunks that it may yet import stay for a while, except in what is packed.
const stale = new Set(filesUnder(dist));
for (const [name, content] of await bundle()) {
  const file = join(dist, name);
  if (stale.delete(name) && readFileSync(file).equals(Buffer.from(content))) continue;
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, content);
}
const packing = ["pack", "publish"].includes(process.env.npm_command);
for (const name of stale) {
  const file = join(dist, name);
  if (packing || !name.startsWith("chunks/") || Date.now() - statSync(file).mtimeMs > WEEK_MS) rmSync(file);
}

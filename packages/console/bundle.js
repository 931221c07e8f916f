// Replaces dist/ with the four files that the host serves, so that an installed laneproof needs no bundler.
import { readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import { dirname, join } from "node:path";
import { build } from "esbuild";

const licences = ["preact", "ipaddr.js"].map((name) => {
  const folder = dirname(createRequire(import.meta.url).resolve(`${name}/package.json`));
  return `/* Includes ${name}.\n\n${readFileSync(join(folder, "LICENSE"), "utf8")}*/`;
});

rmSync("dist", { recursive: true, force: true });
await build({
  entryPoints: ["src/console.tsx", "src/console.css", "src/index.html", "src/icon.svg"],
  outdir: "dist",
  bundle: true,
  format: "esm",
  target: ["chrome120", "firefox121", "safari17.5"],
  loader: { ".html": "copy", ".svg": "copy" },
  banner: { js: licences.join("\n") },
  logLevel: "warning",
});

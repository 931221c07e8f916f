// Builds every workspace, then joins them in dist/ as the one package that users install.
// It prints nothing unless it fails, because npx runs it before commands whose stdout is a protocol.
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename, dirname, join, relative, sep } from "node:path";
import { root, runTool } from "./tool.js";
import { VENDORED, vendorFiles } from "./vendor.js";

const dist = join(root, "dist");

/**
 * @param {string} folder
 * @returns {string[]}
 */
function filesUnder(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory() ? filesUnder(join(folder, entry.name)) : [join(folder, entry.name)],
  );
}

/**
 * The workspaces are not published, so their names become relative paths. `presets/` stays beside `dist/`.
 *
 * @param {string} source
 * @param {string} target
 * @returns {Buffer}
 */
function linked(source, target) {
  const bytes = readFileSync(source);
  if (!/\.(js|d\.ts)$/.test(source)) return bytes;
  const up = relative(dirname(target), dist).split(sep).join("/");
  const text = bytes.toString().replaceAll(/"@laneproof\/([a-z]+)"/g, `"${up}/$1/index.js"`);
  if (source.endsWith(".js"))
    return Buffer.from(
      text
        .replaceAll(new RegExp(`from "${VENDORED.source}"`, "g"), `from "${up}/vendor/$1.js"`)
        .replaceAll(/from "(\.\.\/)+presets\//g, `from "${up}/../presets/`),
    );
  // From version 6, TypeScript loads Node's types only when asked, and the entry points need them.
  const entryPoint = /^(index|public)\.d\.ts$/.test(basename(source));
  return Buffer.from(entryPoint ? `/// <reference types="node" />\n${text}` : text);
}

runTool("turbo", "turbo", ["run", "build", "--output-logs=errors-only"], {
  cwd: root,
  stdio: "pipe",
  env: { ...process.env, TURBO_TELEMETRY_DISABLED: "1", DO_NOT_TRACK: "1" },
});

// Unchanged files are left alone, so that a build never disturbs a laneproof that is running.
const stale = new Set(filesUnder(dist));
/** @type {(target: string, bytes: Buffer) => void} */
const put = (target, bytes) => {
  if (stale.delete(target) && readFileSync(target).equals(bytes)) return;
  mkdirSync(dirname(target), { recursive: true });
  writeFileSync(target, bytes);
};
for (const [file, bytes] of vendorFiles()) put(join(dist, "vendor", file), bytes);
for (const workspace of readdirSync(join(root, "packages"))) {
  const built = join(root, "packages", workspace, "dist");
  for (const source of filesUnder(built)) {
    const target = join(dist, workspace, relative(built, source));
    put(target, linked(source, target));
  }
}
for (const file of stale) rmSync(file);

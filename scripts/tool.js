import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

/** The root of the checkout. */
export const root = dirname(dirname(fileURLToPath(import.meta.url)));

/**
 * @param {string} folder
 * @returns {string[]} Its files at any depth, named from it with "/". None if it does not exist.
 */
export function filesUnder(folder) {
  if (!existsSync(folder)) return [];
  return readdirSync(folder, { withFileTypes: true }).flatMap((entry) =>
    entry.isDirectory()
      ? filesUnder(join(folder, entry.name)).map((name) => `${entry.name}/${name}`)
      : [entry.name],
  );
}

/**
 * What a module starts as a process, a worker or a spec: each relative path of a script in a string that is not an import.
 *
 * @param {string} file
 * @returns {string[]}
 */
export function programsNamedIn(file) {
  const strings = readFileSync(file, "utf8").matchAll(/(?<!from |import |import\()"([^"\s]+\.js)"/g);
  return [...strings].map(([, path]) => join(file, "..", path));
}

/**
 * Runs a development tool with this Node, and exits as the tool did if it fails.
 * It goes around the `.bin` shims, which need a shell on Windows.
 *
 * @param {string} packageName
 * @param {string} binName
 * @param {string[]} args
 * @param {import("node:child_process").SpawnSyncOptions} [options]
 * @returns {void}
 */
export function runTool(packageName, binName, args, options = {}) {
  const folder = join(root, "node_modules", packageName);
  const { bin } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  const script = join(folder, typeof bin === "string" ? bin : bin[binName]);
  const result = spawnSync(process.execPath, [script, ...args], { stdio: "inherit", ...options });
  if (result.status === 0) return;
  if (result.stdout) process.stderr.write(result.stdout);
  if (result.stderr) process.stderr.write(result.stderr);
  process.exit(result.status ?? 1);
}

/**
 * @param {string[]} args What follows `turbo run`.
 * @param {"inherit" | "pipe"} stdio
 * @returns {void}
 */
export function runTurbo(args, stdio) {
  const env = { ...process.env, TURBO_TELEMETRY_DISABLED: "1", DO_NOT_TRACK: "1" };
  runTool("turbo", "turbo", ["run", ...args], { cwd: root, stdio, env });
}

import { spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { root } from "./tool.js";

/**
 * Whether every package of the lock file is installed, at its version.
 *
 * @returns {boolean}
 */
export function dependenciesAreCurrent() {
  const { packages } = JSON.parse(readFileSync(join(root, "package-lock.json"), "utf8"));
  return Object.entries(packages).every(([folder, { version, optional, link }]) => {
    if (!folder.includes("node_modules/")) return true;
    const manifest = join(root, folder, "package.json");
    if (!existsSync(manifest)) return optional === true;
    return link === true || JSON.parse(readFileSync(manifest, "utf8")).version === version;
  });
}

/**
 * Installs what the lock file names, and exits if that fails. It writes only to standard error.
 *
 * @returns {void}
 */
export function installDependencies() {
  process.stderr.write("laneproof: Installing dependencies.\n");
  // The flags undo what an outer npm command, such as `npm pack --dry-run`, passes on in the environment.
  const flags = ["--include=dev", "--dry-run=false", "--global=false", "--ignore-scripts", "--no-audit"];
  const { status } = spawnSync(`npm ci ${flags.join(" ")}`, {
    cwd: root,
    shell: true,
    stdio: ["ignore", 2, 2],
  });
  if (status === 0) return;
  process.stderr.write('laneproof: "npm ci" failed. Put right what it reports above, then try again.\n');
  process.exit(1);
}

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";
import { patchedFiles as patchedUrls } from "../../packages/fixtures/dist/guard-removal/guard.js";

/**
 * A guard of the host, how to take it out of the built files, and the check that must notice.
 *
 * @typedef {object} Fault
 * @property {string} id
 * @property {string} guard
 * @property {string} scenario
 * @property {string} check
 * @property {{ file: string, replace: string, with: string }[]} patches
 */

/** @type {Fault[]} */
export const FAULTS = JSON.parse(readFileSync(new URL("faults.json", import.meta.url), "utf8"));

/**
 * The text of each file under `dist` that the fault changes. It writes nothing.
 *
 * @param {string} dist
 * @param {Fault} fault
 * @returns {Map<string, string>}
 */
export function patchedFiles(dist, fault) {
  const files = patchedUrls(fault, pathToFileURL(join(dist, "/")));
  return new Map([...files].map(([url, text]) => [fileURLToPath(url), text]));
}

import { readFileSync } from "node:fs";
import { join } from "node:path";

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
export function patchedFiles(dist, { id, patches }) {
  const files = new Map();
  for (const patch of patches) {
    const path = join(dist, patch.file);
    const pieces = (files.get(path) ?? readFileSync(path, "utf8")).split(patch.replace);
    if (pieces.length !== 2) {
      const found = `${JSON.stringify(patch.replace)} is in dist/${patch.file} ${pieces.length - 1} times, not once`;
      throw new Error(`The fault ${id} no longer applies: ${found}. Update scripts/faults/faults.json.`);
    }
    files.set(path, pieces.join(patch.with));
  }
  return files;
}

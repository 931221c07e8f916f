import { readdirSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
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

const FOLDER = new URL("by-scenario/", import.meta.url);

/** @type {Fault[]} */
export const FAULTS = readdirSync(FOLDER).flatMap((name) =>
  JSON.parse(readFileSync(new URL(name, FOLDER), "utf8")).map((fault) => ({
    ...fault,
    scenario: basename(name, ".json"),
  })),
);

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

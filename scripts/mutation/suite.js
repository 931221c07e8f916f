// Loads the tests into this process, with Vitest's own `expect`. Of the rest of Vitest they may use `describe` and `test`.
import { createRequire } from "node:module";
import { resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { compileFunction } from "node:vm";
import { buildSync } from "esbuild";
import { expect } from "vitest";
import { filesUnder } from "../tool.js";
import { FOLDERS, SOURCE } from "./scope.js";

/** @typedef {{ id: string, name: string, fileName: string, run: () => unknown }} Test */

const require = createRequire(import.meta.url);

const fc = require("fast-check");

/** Ends a property test as passed. What follows `fc.assert` asks what was drawn, which takes all the runs. */
const HOLDS = new Error("The property holds.");

/** fast-check with the first tenth of each property's runs, and no search for the smallest failing case. */
const briefFc = {
  ...fc,
  assert(property, { numRuns = 100, ...parameters } = {}) {
    if (property.isAsync()) throw new Error("Only synchronous properties can be shortened.");
    void fc.assert(property, { ...parameters, numRuns: Math.ceil(numRuns / 10), endOnFailure: true });
    throw HOLDS;
  },
};

/**
 * `declare` with Vitest's `each`, which spreads the rows only if all are arrays.
 *
 * @param {(name: string, body: () => unknown) => void} declare
 */
function withEach(declare) {
  const each = (rows) => (name, body) => {
    const spread = rows.every((row) => Array.isArray(row));
    rows.forEach((row, at) => declare(`${name} [${at}]`, () => (spread ? body(...row) : body(row))));
  };
  return Object.assign(declare, { each });
}

/**
 * Bundles the tests under the current folder with the code that they import.
 *
 * @returns {() => Test[]} Evaluates all of that anew, but for the libraries.
 */
export function compileSuite() {
  const files = FOLDERS.flatMap((folder) =>
    filesUnder(`${SOURCE}/${folder}`)
      .filter((name) => /(?<!\.slow)\.test\.ts$/.test(name))
      .map((name) => `${SOURCE}/${folder}/${name}`),
  );
  const { outputFiles } = buildSync({
    stdin: {
      contents: files.map((file) => `enter("${file}"); require("./${file}");`).join("\n"),
      resolveDir: process.cwd(),
    },
    bundle: true,
    packages: "external",
    platform: "node",
    define: { "import.meta.url": "current.url" },
    tsconfigRaw: {},
    write: false,
  });
  const evaluate = compileFunction(`"use strict";${outputFiles[0].text}`, ["require", "enter", "current"]);

  return () => {
    const tests = [];
    const titles = [];
    const current = {};
    const enter = (file) => Object.assign(current, { file, url: pathToFileURL(file).href });
    const describe = withEach((title, body) => {
      titles.push(title);
      body();
      titles.pop();
    });
    const test = withEach((title, body) => {
      const run = async () => {
        try {
          await body();
        } catch (error) {
          if (error !== HOLDS) throw error;
        }
      };
      const name = [...titles, title].join(" > ");
      tests.push({ id: String(tests.length), name, fileName: resolve(current.file), run });
    });
    const replaced = { vitest: { describe, expect, test }, "fast-check": briefFc };
    evaluate((name) => replaced[name] ?? require(name), enter, current);
    return tests;
  };
}

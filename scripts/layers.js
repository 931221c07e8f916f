// Lints the direction of imports between folders, type imports included. Tests may import anything.
// Usage: node scripts/layers.js [workspace...]
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, posix, resolve, sep } from "node:path";
import { parseSync } from "oxc-parser";
import { root } from "./tool.js";

/** @typedef {{ from: string, to: string }} Import Two files, named from their workspace's `src`. */

/** Stands for the files that lie directly in a folder. They count as one more folder beside its subfolders. */
const OWN_FILES = "*.ts";

/**
 * @param {string} src
 * @returns {Import[]}
 */
function importsUnder(src) {
  return readdirSync(src, { recursive: true, encoding: "utf8" })
    .map((file) => file.replaceAll(sep, "/"))
    .filter((file) => /\.tsx?$/.test(file) && !/\.(test|harness)\./.test(file))
    .flatMap((from) => {
      const source = readFileSync(join(src, from), "utf8");
      const { staticImports, staticExports, dynamicImports } = parseSync(from, source).module;
      return [
        ...staticImports.map(({ moduleRequest }) => moduleRequest.value),
        ...staticExports.flatMap(({ entries }) => entries.map((entry) => entry.moduleRequest?.value ?? "")),
        ...dynamicImports.map(({ moduleRequest: { start, end } }) => source.slice(start + 1, end - 1)),
      ]
        .filter((specifier) => specifier.startsWith("."))
        .map((specifier) => ({ from, to: posix.join(posix.dirname(from), specifier) }))
        .filter(({ to }) => !to.startsWith("../"));
    });
}

/**
 * The two sibling folders that an import leads from and to. They are the same if it stays in its folder.
 *
 * @param {Import} edge
 * @returns {string[]}
 */
function siblingsOf({ from, to }) {
  const paths = [from, to].map((file) => [...file.split("/").slice(0, -1), OWN_FILES]);
  const fork = paths[0].findIndex((name, depth) => name !== paths[1][depth]);
  return paths.map((path) => path.slice(0, fork + 1).join("/"));
}

/**
 * @param {Import[]} imports
 * @returns {string[]} One cycle for each import that closes one.
 */
function cyclesIn(imports) {
  /** @type {Map<string, Map<string, Import>>} */
  const graph = new Map();
  for (const edge of imports) {
    const [from, to] = siblingsOf(edge);
    if (from !== to) graph.set(from, (graph.get(from) ?? new Map()).set(to, edge));
  }
  const cycles = [];
  const finished = new Set();
  /** @type {(path: string[]) => void} */
  const visit = (path) => {
    const here = path.at(-1);
    if (finished.has(here)) return;
    for (const next of graph.get(here)?.keys() ?? []) {
      if (!path.includes(next)) visit([...path, next]);
      else {
        const ring = [...path.slice(path.indexOf(next)), next];
        const edges = ring.slice(1).map((to, at) => graph.get(ring[at]).get(to));
        const lines = edges.map(({ from, to }) => `\n  ${from} imports ${to}`);
        cycles.push(`These folders form a cycle: ${ring.join(" -> ")}${lines.join("")}`);
      }
    }
    finished.add(here);
  };
  for (const folder of graph.keys()) visit([folder]);
  return cycles;
}

/**
 * @param {Import[]} imports
 * @param {string[][]} rows A workspace's `layers.json`: a folder imports only folders in the rows above its own.
 * @returns {string[]}
 */
function breachesOf(imports, rows) {
  /** @type {(file: string) => string} */
  const folderOf = (file) => (file.includes("/") ? file.split("/")[0] : OWN_FILES);
  /** @type {(file: string) => number} */
  const rowOf = (file) => rows.findIndex((row) => row.includes(folderOf(file)));
  const problems = imports.flatMap(({ from, to }) => {
    const unlisted = [from, to].find((file) => rowOf(file) < 0);
    if (unlisted) return [`layers.json has no row for ${folderOf(unlisted)}. Add it to one.`];
    if (folderOf(from) === folderOf(to) || rowOf(to) < rowOf(from)) return [];
    return [`${from} imports ${to}, which is in no row above its own in layers.json.`];
  });
  return [...new Set(problems)];
}

const asked = process.argv.slice(2);
for (const workspace of asked.length > 0 ? asked : readdirSync(join(root, "packages"))) {
  const folder = resolve(root, "packages", workspace);
  const imports = importsUnder(join(folder, "src"));
  const layers = join(folder, "layers.json");
  const rows = existsSync(layers) ? JSON.parse(readFileSync(layers, "utf8")) : undefined;
  for (const problem of rows ? [...breachesOf(imports, rows), ...cyclesIn(imports)] : cyclesIn(imports)) {
    process.stderr.write(`${workspace}: ${problem}\n`);
    process.exitCode = 1;
  }
}

// These libraries come as hundreds of modules, which took Node 20 most of a second to load at each command.
// As one file each, they take a tenth of that.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { buildSync } from "esbuild";
import { root } from "./tool.js";

const LIBRARIES = [
  {
    name: "typebox",
    licence: "license",
    entry: 'export { Type } from "typebox"; export { Value } from "typebox/value";',
  },
  { name: "kysely", licence: "LICENSE", entry: 'export * from "kysely";' },
];

/** Matches their specifiers. Its first group is the name of the library, and of its file. */
export const VENDORED = /(typebox|kysely)(?:\/value)?/;

/**
 * Each library as one module, with its licence on top.
 *
 * @returns {[file: string, bytes: Buffer][]}
 */
export function vendorFiles() {
  return LIBRARIES.map(({ name, licence, entry }) => {
    const notice = readFileSync(join(root, "node_modules", name, licence), "utf8");
    const { outputFiles } = buildSync({
      stdin: { contents: entry, resolveDir: root },
      absWorkingDir: root,
      banner: { js: `/*!\n${name}\n\n${notice}*/` },
      bundle: true,
      format: "esm",
      keepNames: true,
      platform: "node",
      write: false,
    });
    return [`${name}.js`, Buffer.from(outputFiles[0].contents)];
  });
}

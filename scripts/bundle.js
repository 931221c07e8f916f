// Bundles the compiled workspaces into the files of the one package that users install.
import { readdirSync, readFileSync } from "node:fs";
import { join, posix } from "node:path";
import { rolldown } from "rolldown";
import { filesUnder, programsNamedIn, root } from "./tool.js";

/** @typedef {[name: string, content: string | Uint8Array]} File A file, named from `dist/`. */

const manifest = JSON.parse(readFileSync(join(root, "package.json"), "utf8"));
const workspaces = readdirSync(join(root, "packages"));

/** Users need their types. Their code is hundreds of modules, which take Node 20 most of a second to load. */
const TYPES_ONLY = ["typebox", "kysely", "commander", "@opentelemetry/api"];

/** Node scans a CommonJS library for its exports before it can be imported, which costs a start 0.1 s. These are required. */
const REQUIRED = /^(ws|fastify|undici|libsql)$/;

/** What users install stays outside. Any other library that the code imports is bundled. */
const external = Object.keys(manifest.dependencies)
  .filter((name) => !TYPES_ONLY.includes(name) && !REQUIRED.test(name))
  .map((name) => new RegExp(`^${name}(/|$)`));

/** Every compiled file, with its name in the package: `packages/host/dist/host.js` is `host/host.js`. */
const names = new Map(
  workspaces.flatMap((workspace) => {
    const folder = join(root, "packages", workspace, "dist");
    return filesUnder(folder).map((name) => [join(folder, name), `${workspace}/${name}`]);
  }),
);

/** Node's modules have declarations. Page scripts have none, and are copied as HTML and CSS are. */
const modules = [...names.keys()].filter((path) => path.endsWith(".js") && names.has(declarationOf(path)));

/**
 * @param {string} path
 * @returns {string}
 */
function declarationOf(path) {
  return path.replace(/\.js$/, ".d.ts");
}

/**
 * The command, the package's exports, and each module that runs as a process, a worker or a spec.
 *
 * @returns {Record<string, string>}
 */
function entryPoints() {
  const exported = ["./dist/cli/index.js", ...Object.values(manifest.exports).map((entry) => entry.default)];
  const started = modules.flatMap(programsNamedIn);
  return Object.fromEntries(
    modules
      .filter((path) => started.includes(path) || exported.includes(`./dist/${names.get(path)}`))
      .map((path) => [names.get(path), path]),
  );
}

/** In the bundle, `import.meta.url` stays the place of its module, since files are found from there. */
const keepModuleUrls = {
  name: "keep-module-urls",
  transform: {
    filter: { code: "import.meta" },
    handler(code, id) {
      if (!names.has(id)) return null;
      if (/import\.meta(?!\.url)/.test(code)) this.error("Of import.meta, only url works in the bundle.");
      return code.replaceAll("import.meta.url", `MODULE_URL("${names.get(id)}")`);
    },
  },
  renderChunk: (code, { fileName }) =>
    code.replaceAll(/MODULE_URL\("(.+?)"\)/g, (_, name) =>
      // An entry point keeps its real URL, which may have a query.
      name === fileName
        ? "import.meta.url"
        : `new URL("${posix.relative(posix.dirname(fileName), name)}", import.meta.url).href`,
    ),
};

const requireCommonJs = {
  name: "require-commonjs",
  resolveId: {
    filter: { id: REQUIRED },
    handler: (id, importer) =>
      importer.startsWith("\0require:") ? { id, external: true } : `\0require:${id}`,
  },
  load: {
    filter: { id: /^.require:/ },
    handler: (id) => `module.exports = require("${id.split(":")[1]}");`,
  },
};

/**
 * The declarations keep the names of the workspaces, which are not published. Each export declares those names.
 *
 * @returns {File[]}
 */
function declarations() {
  const files = new Map(
    modules.map(declarationOf).map((path) => [names.get(path), readFileSync(path, "utf8")]),
  );
  for (const name of Object.values(manifest.exports).flatMap(({ types }) =>
    types ? [types.slice(7)] : [],
  )) {
    const path = posix.relative(posix.dirname(name), "workspaces.d.ts");
    files.set(name, `/// <reference path="${path}" />\n${files.get(name)}`);
  }
  const declared = workspaces
    .filter((name) => files.has(`${name}/index.d.ts`))
    .map((name) => `declare module "@laneproof/${name}" {\n  export * from "#types/${name}";\n}\n`);
  // From version 6, TypeScript loads Node's types only when asked.
  return [...files, ["workspaces.d.ts", `/// <reference types="node" />\n${declared.join("")}`]];
}

/**
 * Some packages have the whole text of their licence at the end of their README, and no file for it.
 *
 * @param {string} folder
 * @returns {string}
 */
function licenceInReadme(folder) {
  const readme = readFileSync(join(folder, "README.md"), "utf8");
  const text = /^#+ licen[cs]e\s(.*permission is hereby granted.*)/ims.exec(readme)?.[1];
  if (text === undefined) throw new Error(`${folder} has no licence text, so it cannot be bundled.`);
  return text.trim();
}

/**
 * @param {string[]} paths The modules in the bundle.
 * @returns {string}
 */
function licencesOf(paths) {
  const folders = paths.flatMap(
    (path) => /^.*node_modules[\\/](@[^\\/]+[\\/])?[^\\/]+/.exec(path)?.[0] ?? [],
  );
  const notices = [...new Set(folders)].map((folder) => {
    const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const files = readdirSync(folder).filter((file) => /^(licen[cs]e|notice|copyright)/i.test(file));
    const texts = files.map((file) => readFileSync(join(folder, file), "utf8").trim());
    return [`${name} ${version}`, ...(texts.length > 0 ? texts : [licenceInReadme(folder)])].join("\n\n");
  });
  return `${notices.toSorted((a, b) => a.localeCompare(b, "en")).join(`\n\n${"-".repeat(80)}\n\n`)}\n`;
}

/**
 * Chunks come first, so that a file is never written before one that it imports.
 *
 * @returns {Promise<File[]>}
 */
export async function bundle() {
  const build = await rolldown({
    cwd: root,
    input: entryPoints(),
    platform: "node",
    external,
    // Of the two forms that a library may offer, only ES modules let its unused parts be left out.
    resolve: {
      mainFields: ["module", "main"],
      conditionNames: ["module", "node"],
      alias: { "graphql/language/index.js": "graphql/language/index.mjs" },
    },
    plugins: [keepModuleUrls, requireCommonJs],
    // The workspaces' modules do nothing as they load, so a command need not load all that an index.js names.
    treeshake: { moduleSideEffects: (id) => (names.has(id) ? false : undefined) },
    preserveEntrySignatures: "strict",
    // The code stays as it was written, for those who read it and for the patches that take a guard out.
    optimization: { inlineConst: false },
    checks: { pluginTimings: false },
    onwarn: ({ message }) => {
      throw new Error(message);
    },
  });
  const { output } = await build.generate({
    entryFileNames: "[name]",
    chunkFileNames: "chunks/[name]-[hash].js",
    minify: false,
    minifyInternalExports: false,
  });
  const chunks = output.toSorted((a, b) => Number(a.isEntry) - Number(b.isEntry));
  const homes = chunks.flatMap(({ fileName, moduleIds }) =>
    moduleIds.filter((id) => names.has(id)).map((id) => [names.get(id), fileName]),
  );
  const assets = [...names].filter(([path]) => !modules.includes(path) && !path.endsWith(".d.ts"));
  return [
    ...chunks.map(({ fileName, code }) => [fileName, code]),
    ...assets.map(([path, name]) => [name, readFileSync(path)]),
    ...declarations(),
    ["modules.json", `${JSON.stringify(Object.fromEntries(homes), undefined, 2)}\n`],
    ["THIRD-PARTY-LICENSES.txt", licencesOf(chunks.flatMap(({ moduleIds }) => moduleIds))],
  ];
}

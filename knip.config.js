import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { filesUnder, programsNamedIn } from "./scripts/tool.js";

const FOLDERS = [...readdirSync("packages").map((name) => `packages/${name}`), "bench"];
const TESTS = ["**/*.test.ts", "**/soak.harness.ts", "**/*.harness.js"];

/** Every workspace has as entries its `index.ts`, its tests and the programs that it starts. This is the rest. */
const OWN = {
  // Only other workspaces import these, so what their `index.ts` exports must be used.
  "packages/core": { includeEntryExports: true },
  "packages/store": { includeEntryExports: true },
  "packages/verify": { includeEntryExports: true },
  // `laneproof init` copies these.
  "packages/cli": { entry: ["src/starter/*.mjs"] },
  "packages/console": { entry: ["src/console.tsx"] },
  "packages/fixtures": { entry: ["src/own/reporter.ts", "src/sites/*/{page,document,*.worker}.ts"] },
  "packages/receiver": { entry: ["src/**/pages/*.js"] },
  // These two run what they do not import. The dependency tells turbo.
  "packages/host": { ignoreDependencies: ["@laneproof/console"] },
  bench: {
    entry: ["src/main.ts", "src/empty-relay.ts", "src/pages/*.ts"],
    ignoreDependencies: ["@laneproof/cli"],
  },
};

const programsOf = (folder) =>
  filesUnder(join(folder, "src"))
    .filter((file) => file.endsWith(".ts"))
    .flatMap((file) => programsNamedIn(join(folder, "src", file)))
    .map((path) => path.replace(/\.js$/, ".ts"))
    .filter((path) => existsSync(path))
    .map((path) => relative(folder, path).replaceAll(sep, "/"));

const librariesOf = (folder) => {
  const { dependencies, devDependencies } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
  return Object.keys({ ...dependencies, ...devDependencies });
};

export default {
  // Programs of the system, and the one that this package installs.
  ignoreBinaries: ["actionlint", "dpkg-query", "laneproof", "prlimit", "unshare", "Xvfb"],
  // Its path is for the declarations that scripts/bundle.js writes.
  ignoreIssues: { "package.json": ["subpaths"] },
  workspaces: {
    ".": {
      // The scripts in the folders of tests/ are served as pages.
      entry: [
        ...TESTS.map((glob) => `tests/${glob}`),
        "tests/*/*.js",
        "vitest.*.ts",
        "scripts/stall.js",
        "examples/*/driver.js",
      ],
      ignoreDependencies: [
        // The root gives the version of each library that a workspace lists, and its tests may use any workspace.
        ...FOLDERS.flatMap(librariesOf),
        // Fastify's own. It is held at 6.6, since later versions make every install on Node 20 warn.
        "light-my-request",
        // Only for the schemas of SARIF and JUnit that they hold.
        "@microsoft/sarif-multitool-ts",
        "mocha-junit-reporter",
        // Started as programs.
        "turbo",
        "@playwright/mcp",
        "agent-browser",
        "chrome-devtools-mcp",
      ],
    },
    ...Object.fromEntries(
      FOLDERS.map((folder) => [
        folder,
        {
          ...OWN[folder],
          entry: ["src/{index,public}.ts", ...TESTS, ...programsOf(folder), ...(OWN[folder]?.entry ?? [])],
        },
      ]),
    ),
  },
};

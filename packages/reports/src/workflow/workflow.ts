import { readFileSync } from "node:fs";
import { posix } from "node:path";

export const WORKFLOW_PATH = ".github/workflows/laneproof.yml";

/** What a workflow must know of its repository. Paths have forward slashes. */
export interface WorkflowFacts {
  /** The project's folder, from the top of the repository. */
  readonly folder?: string;
  readonly branches?: readonly string[];
  /** The private key's file, for the instructions. */
  readonly key?: string;
  /** Whether laneproof is missing from the project's packages, so that every job installs it alone. */
  readonly unlisted?: boolean;
  /** `none` if there is no package.json. Default: `npm`. */
  readonly packages?: keyof typeof PACKAGE_MANAGERS;
  /** Where the lock file is, from the top of the repository. Default: `folder`. */
  readonly lockFolder?: string;
  /** Whether package.json has the script `build`. */
  readonly build?: boolean;
  /** What `npm install` takes for this laneproof, or its tarball from the top of the repository. */
  readonly source?: { readonly spec: string } | { readonly tarball: string };
  /** How a Python driver's packages are listed, and where, from the top of the repository. */
  readonly python?: { readonly packages: keyof typeof PYTHON_INSTALLS; readonly folder?: string };
  readonly go?: boolean;
}

const NPX = "npx --no laneproof";
const ALONE = '"$RUNNER_TEMP/laneproof/node_modules/.bin/laneproof"';

const PACKAGE_MANAGERS = {
  npm: { install: ["npm ci"], run: "npm run", laneproof: NPX },
  // A new lock file would be an uncommitted change.
  "npm-unlocked": { install: ["npm install --no-package-lock"], run: "npm run", laneproof: NPX },
  // Corepack would add "packageManager" to package.json, which is an uncommitted change too.
  pnpm: {
    install: ["npm install --global pnpm", "pnpm install --frozen-lockfile"],
    run: "pnpm run",
    laneproof: "pnpm exec laneproof",
  },
  "yarn-classic": {
    install: ["yarn install --frozen-lockfile"],
    run: "yarn run",
    laneproof: "yarn laneproof",
  },
  yarn: {
    install: ["corepack enable", "yarn install --immutable"],
    run: "yarn run",
    laneproof: "yarn laneproof",
  },
  bun: {
    install: ["npm install --global bun", "bun install --frozen-lockfile"],
    run: "bun run",
    laneproof: NPX,
  },
  none: { install: [], run: "npm run", laneproof: NPX },
};

/** Each leaves the packages to the `python3` on PATH, and no new file in the checkout. */
const PYTHON_INSTALLS = {
  none: [],
  requirements: ["python -m pip install -r requirements.txt"],
  pyproject: ["pipx run uv pip install --system -r pyproject.toml"],
  uv: [
    'UV_PROJECT_ENVIRONMENT="$RUNNER_TEMP/venv" pipx run uv sync --locked',
    'echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"',
  ],
  poetry: [
    'python -m venv "$RUNNER_TEMP/venv"',
    'VIRTUAL_ENV="$RUNNER_TEMP/venv" pipx run poetry install',
    'echo "$RUNNER_TEMP/venv/bin" >> "$GITHUB_PATH"',
  ],
};

/** The GitHub Actions workflow that proves, signs and gates a project. It belongs at `WORKFLOW_PATH`. */
export function workflowText(facts: WorkflowFacts = {}): string {
  const { folder = ".", branches = ["main"], key = "your private key", packages = "npm", source } = facts;
  const lines: Record<string, string[]> = {
    PACKAGE_STEP: source
      ? ["# When you upgrade laneproof, change it in this file too, or set the variable LANEPROOF_PACKAGE."]
      : [
          '#   3. Set the variable LANEPROOF_PACKAGE to what "npm install" takes for laneproof, pinned to one version.',
        ],
    FOLDER: folder === "." ? [] : ["defaults:", "  run:", `    working-directory: ${quoted(folder)}`],
    INSTALL: installSteps(facts),
    PREPARE: prepareSteps(facts),
    FETCH_PACKAGE: source && "tarball" in source ? fetchStep(source.tarball) : [],
    INSTALL_ALONE: installAlone(facts, []),
  };
  const words: Record<string, string> = {
    KEY: key,
    BRANCHES: branches.map(quoted).join(", "),
    LANEPROOF: facts.unlisted ? "laneproof" : PACKAGE_MANAGERS[packages].laneproof,
  };
  return readFileSync(new URL("workflow.yml", import.meta.url), "utf8").replaceAll(
    /^( *)# +__(\w+)__\r?\n|__(\w+)__/gm,
    (_, indent: string, block: string | undefined, word: string) =>
      block === undefined
        ? (words[word] ?? "")
        : (lines[block] ?? []).map((line) => `${indent}${line}\n`).join(""),
  );
}

function installSteps(facts: WorkflowFacts): string[] {
  const { packages = "npm", folder = ".", lockFolder, unlisted } = facts;
  return [
    ...step("Install", PACKAGE_MANAGERS[packages].install, runIn(lockFolder, folder)),
    ...(unlisted ? installAlone(facts, [`dirname ${ALONE} >> "$GITHUB_PATH"`]) : []),
  ];
}

function runIn(folder: string | undefined, usual: string): string[] {
  return folder === undefined || folder === usual ? [] : [`working-directory: ${quoted(folder)}`];
}

/** What the user's own system needs, which the gate does not. */
function prepareSteps({ packages = "npm", folder = ".", build, python, go }: WorkflowFacts): string[] {
  const goModule = quoted(posix.join(folder, "go.mod"));
  return [
    ...(python ? ["- uses: actions/setup-python@v5", "  with:", '    python-version: "3.x"'] : []),
    ...step(
      "Install the driver's Python packages",
      PYTHON_INSTALLS[python?.packages ?? "none"],
      runIn(python?.folder, folder),
    ),
    ...(go ? ["- uses: actions/setup-go@v5", "  with:", `    go-version-file: ${goModule}`] : []),
    ...step("Build", build ? [`${PACKAGE_MANAGERS[packages].run} build`] : []),
  ];
}

/** In a folder of its own, so that no .npmrc or package.json of the repository has a say. */
function installAlone({ source }: WorkflowFacts, then: readonly string[]): string[] {
  const known = source && ("spec" in source ? source.spec : `$GITHUB_WORKSPACE/${source.tarball}`);
  const otherwise = known === undefined ? "?Set the variable LANEPROOF_PACKAGE." : `-${known}`;
  const install = `npm install --prefix "$RUNNER_TEMP/laneproof" "\${PACKAGE:${otherwise}}"`;
  return step(
    "Install laneproof alone",
    [install, ...then],
    ["env:", "  PACKAGE: ${{ vars.LANEPROOF_PACKAGE }}"],
  );
}

function fetchStep(tarball: string): string[] {
  return [
    "- name: Fetch laneproof's tarball, and no other file",
    "  uses: actions/checkout@v4",
    "  with:",
    "    persist-credentials: false",
    `    sparse-checkout: ${quoted(`/${tarball}`)}`,
    "    sparse-checkout-cone-mode: false",
  ];
}

function step(name: string, commands: readonly string[], fields: readonly string[] = []): string[] {
  if (commands.length === 0) return [];
  const run =
    commands.length === 1 ? [`run: ${commands[0]}`] : ["run: |", ...commands.map((line) => `  ${line}`)];
  return [`- name: ${name}`, ...[...fields, ...run].map((line) => `  ${line}`)];
}

/** JSON's strings are YAML's too. */
function quoted(text: string): string {
  return JSON.stringify(text);
}

import { spawnSync } from "node:child_process";
import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";
import { djangoAdmin } from "./packages/fixtures/src/apps/django-admin/index.ts";
import { whyNotInstalled } from "./packages/fixtures/src/apps/application/installation.ts";
import { wordpress } from "./packages/fixtures/src/apps/wordpress/index.ts";
import { whyPostgresCannotRun } from "./packages/fixtures/src/stage/postgres-programs.ts";
import { PACKAGE_TIERS, tier, WORKERS } from "./vitest.packages.config.ts";

/** The tests to leave out, if there is a reason why they cannot run. */
function leftOut(what: string, tests: string, reason: string | undefined): string[] {
  if (reason === undefined) return [];
  const notice = `The tests of ${what} (${tests}) are left out. ${reason}`;
  if (process.env.LANEPROOF_TEST_ALL) throw new Error(notice);
  // At the end, where it is read.
  process.once("exit", () => process.stderr.write(`${notice}\n`));
  return [tests];
}

const LEFT_OUT = [
  ...leftOut("several hosts", "**/*.postgres.test.ts", whyPostgresCannotRun()),
  ...leftOut(
    "real applications",
    "tests/apps.test.ts",
    whyNotInstalled([...wordpress.needs, ...djangoAdmin.needs]),
  ),
  ...leftOut("tasks over MCP", "tests/mcp-tasks.test.ts", whyNotInstalled(djangoAdmin.needs)),
  ...leftOut(
    "the workflow's syntax",
    "tests/workflow-lint.test.ts",
    spawnSync("actionlint", ["-version"]).error && "Install actionlint, and put it on PATH.",
  ),
  ...leftOut(
    "the driver in Python",
    "tests/example-python.test.ts",
    process.platform === "win32" || spawnSync("python3", ["--version"]).error
      ? "It needs python3, on Linux or macOS."
      : undefined,
  ),
];

const LONGEST = [
  "prove-and-verify",
  "example-host",
  "installation",
  "leaks-suite",
  "apps",
  "driver-serve",
  "project",
  "prove-configuration",
  "targets",
  "hosts.postgres",
  "run",
  "mcp-tasks",
  "agents",
  "stock-clients",
  "own-proofs",
  "prove-usage",
  "own-server",
  "everyday",
  "managed-policy",
  "fuzz",
];

/** On a fresh machine Vitest goes by a file's size, and a short file with a long run would end up last and alone. */
class LongestFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]): Promise<TestSpecification[]> {
    const rank = ({ moduleId }: TestSpecification): number =>
      LONGEST.toReversed().findIndex((name) => moduleId.endsWith(`/${name}.test.ts`));
    return (await super.sort(files)).toSorted((a, b) => rank(b) - rank(a));
  }
}

/** Whole suites for which CI has no time. `npm run soak:tests` runs them. */
const ONLY_IN_SOAK = ["tests/leaks-suite.test.ts", "tests/stock-clients.test.ts"];

const tiers = (mode: string): typeof PACKAGE_TIERS => [
  ...PACKAGE_TIERS,
  tier({
    name: "e2e",
    include: ["tests/**/*.test.ts"],
    exclude: [...LEFT_OUT, ...(mode === "soak" ? [] : ONLY_IN_SOAK)],
  }),
];

export default defineConfig(({ mode }) => ({
  test: {
    // A project does not inherit `--mode soak`, which makes some tests do more.
    projects: tiers(mode).map(({ test }) => ({ test: { ...test, env: { ...test?.env, MODE: mode } } })),
    maxWorkers: WORKERS,
    sequence: { sequencer: LongestFirst },
  },
}));

// The two tiers that lie beside the code. vitest.config.ts adds the third, in tests/.
import { configDefaults, defineConfig, type TestProjectInlineConfiguration } from "vitest/config";

type Options = NonNullable<TestProjectInlineConfiguration["test"]>;

// No test trusts this machine's extra roots, which every Node process would also take 0.1 s to load. Only npm needs them.
process.env.ROOTS_FOR_NPM ??= process.env.NODE_EXTRA_CA_CERTS ?? "";
delete process.env.NODE_EXTRA_CA_CERTS;

export function tier({ env, exclude = [], ...options }: Options): TestProjectInlineConfiguration {
  return {
    test: {
      server: { deps: { external: [/\/dist\/.*\.js$/] } },
      // Loading the modules anew for each file would take a fifth of the time.
      isolate: false,
      // These only end a test that hangs. No test asserts a speed.
      testTimeout: 120_000,
      hookTimeout: 120_000,
      expect: { poll: { timeout: 30_000, interval: 20 } },
      exclude: [...configDefaults.exclude, ...exclude],
      // No test may touch the keyring of the person who runs it.
      env: { LANEPROOF_KEYS: "file", ...env },
      ...options,
    },
  };
}

/** They need Chromium, or take many seconds, as those do that kill processes or run a simulation. */
const INTEGRATION_TESTS = "{packages/*,bench}/src/**/*.{browser,slow}.test.ts";
/** They replace a module with `vi.mock`, so each needs modules of its own. */
const MOCKING_TESTS = "packages/*/src/**/*.mocking.browser.test.ts";

export const PACKAGE_TIERS = [
  tier({
    name: "unit",
    include: ["{packages/*,bench}/src/**/*.test.ts"],
    exclude: [INTEGRATION_TESTS],
    // It names no program, so a test of this tier that asks for Chromium fails, with this in its error.
    env: { LANEPROOF_BROWSER: "a test that needs Chromium is named *.browser.test.ts" },
  }),
  tier({ name: "integration", include: [INTEGRATION_TESTS], exclude: [MOCKING_TESTS] }),
  tier({ name: "integration-mocking", include: [MOCKING_TESTS], isolate: true }),
];

/** One more than CI has cores, so that none idles while a test waits. */
export const WORKERS = 3;

export default defineConfig({ test: { projects: PACKAGE_TIERS, maxWorkers: WORKERS } });

import { defineConfig } from "vitest/config";

// The long runs, which CI leaves out.
export default defineConfig({
  test: {
    include: ["packages/*/src/**/soak.harness.ts", "tests/**/soak.harness.ts"],
    testTimeout: 3_600_000,
    hookTimeout: 120_000,
    // No test may touch the keyring of the person who runs it.
    env: { LANEPROOF_KEYS: "file" },
  },
});

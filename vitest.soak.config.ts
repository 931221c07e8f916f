import { defineConfig } from "vitest/config";

// The long runs, which CI leaves out.
export default defineConfig({
  test: {
    include: ["packages/*/src/**/soak.harness.ts", "tests/**/soak.harness.ts"],
    testTimeout: 3_600_000,
    hookTimeout: 120_000,
  },
});

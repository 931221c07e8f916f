import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { type WorkflowFacts, workflowText } from "@laneproof/reports";
import { expect, test } from "vitest";

function lint(input) {
  const { status, stdout, stderr } = spawnSync("actionlint", ["-no-color", "-"], { input, encoding: "utf8" });
  return { status, output: stdout + stderr };
}

test.each<WorkflowFacts>([
  {},
  {
    packages: "npm-unlocked",
    source: { tarball: "vendor/laneproof-0.2.0.tgz" },
    python: { packages: "requirements" },
  },
  {
    packages: "pnpm",
    folder: "apps/my agent",
    lockFolder: ".",
    build: true,
    python: { packages: "uv", folder: "host" },
  },
  {
    packages: "yarn",
    source: { spec: "git+https://git.example/laneproof.git#v1" },
    python: { packages: "poetry" },
  },
  { packages: "yarn-classic", source: { spec: "laneproof@0.2.0" }, go: true, branches: ["release/1"] },
  { packages: "bun", python: { packages: "pyproject" } },
  { packages: "none", python: { packages: "none" }, unlisted: true },
])("actionlint accepts the workflow for %j", (facts) => {
  const text = workflowText(facts);
  expect(text).not.toContain("__");
  expect(lint(text)).toEqual({ status: 0, output: "" });
});

test("actionlint refuses a workflow with a mistake in it", () => {
  expect(lint(workflowText().replace("needs: prove", "needs: proof")).status).toBe(1);
});

test("actionlint accepts this repository's own workflow, which proves on all three systems", () => {
  const text = readFileSync(new URL("../.github/workflows/proofs.yml", import.meta.url), "utf8");
  expect(text).toMatch(/os: \[ubuntu-.*, macos-.*, windows-.*\]/);
  expect(lint(text)).toEqual({ status: 0, output: "" });
});

import { mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { isPartFolder } from "./parts.ts";
import { findProject } from "./project.ts";

function folderWith(config, others = {}) {
  const root = realpathSync(mkdtempSync(join(tmpdir(), "laneproof-test-")));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const text = JSON.stringify({ format: "laneproof/config/v1", ...config });
  for (const [name, content] of Object.entries({ "laneproof.config.json": text, "a.json": "", ...others })) {
    mkdirSync(dirname(join(root, name)), { recursive: true });
    writeFileSync(join(root, name), content);
  }
  return root;
}

test("each subject has a folder of its own, and the name that its run will have", async () => {
  const config = {
    drivers: [{ command: "node d.js" }],
    adapters: [{ file: "a.json" }],
    mcp: ["./a.json", "sub/b.json"],
    declarations: ["a.json"],
    policies: [{ file: "a.json" }],
    tests: [{ config: "a.json" }],
    suites: ["core@2", "leaks@1"],
  };
  const { parts } = (await findProject(folderWith(config, { "sub/b.json": "" })))!;
  expect(parts.map(({ folder, name }) => `${folder}: ${name}`)).toEqual([
    "driver: node d.js",
    "tool: a.json",
    "mcp: a.json",
    "mcp-2: sub/b.json",
    "declaration: a.json",
    "policy: a.json",
    "tests: a.json",
    "laneproof: laneproof",
  ]);
  expect(parts.filter(({ folder }) => !isPartFolder(folder))).toEqual([]);
  expect(["baseline", "own", "policy-old"].filter(isPartFolder)).toEqual([]);
});

test.each([
  [{ mcp: [] }, "covers nothing"],
  [{ mcp: ["gone.json"] }, 'names "gone.json", but it does not exist'],
  [{ policies: [{ file: "a.json", expectations: ["gone.json"] }] }, 'names "gone.json"'],
  [{ mcp: ["."] }, "it is not a file"],
  [{ mcp: ["a.json", "./a.json"] }, "twice"],
  [{ driver: [] }, '"drivers"'],
  [{ mcp: ["a.json"], gate: { subjects: [] } }, "subjects"],
])("%j is refused", async (config, message) => {
  await expect(findProject(folderWith(config))).rejects.toThrow(message);
});

test("a subfolder finds its project's configuration, and never one above its checkout", async () => {
  const config = { mcp: ["a.json"] };
  const root = folderWith(config, { ".git/HEAD": "", "app/package.json": "", "clone/.git/HEAD": "" });
  expect(await findProject(join(root, "app"))).toMatchObject({
    root,
    out: join(root, "artifacts/laneproof"),
  });
  expect(await findProject(join(root, "clone"))).toBeUndefined();
  expect(await findProject(join(folderWith(config, { "loose/file": "" }), "loose"))).toBeUndefined();
});

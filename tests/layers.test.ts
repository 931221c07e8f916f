import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const SCRIPT = join(import.meta.dirname, "../scripts/layers.js");

function lint(files) {
  const workspace = mkdtempSync(join(tmpdir(), "laneproof-layers-"));
  onTestFinished(() => rmSync(workspace, { recursive: true }));
  for (const [name, text] of Object.entries(files)) {
    mkdirSync(dirname(join(workspace, name)), { recursive: true });
    writeFileSync(join(workspace, name), text);
  }
  return spawnSync(process.execPath, [SCRIPT, workspace], { encoding: "utf8" });
}

const ONE_WAY = { "src/api/routes.ts": 'import { open } from "../lane/lane.ts";', "src/lane/lane.ts": "" };

test("imports that lead only to rows above pass, and a test may import anything", () => {
  const files = {
    "layers.json": '[["lane"], ["api"]]',
    "src/lane/lane.test.ts": 'import "../api/routes.ts";',
  };
  expect(lint({ ...ONE_WAY, ...files })).toMatchObject({ status: 0, stderr: "" });
});

test("a cycle between folders fails, even if only a type closes it", () => {
  const { status, stderr } = lint({
    ...ONE_WAY,
    "src/lane/by.ts": 'import type { Caller } from "../api/caller.ts";',
  });
  expect(stderr).toContain("These folders form a cycle: api -> lane -> api");
  expect(stderr).toContain("lane/by.ts imports api/caller.ts");
  expect(status).toBe(1);
});

test.each([
  ['[["api"], ["lane"]]', "api/routes.ts imports lane/lane.ts, which is in no row above its own"],
  ['[["api", "lane"]]', "api/routes.ts imports lane/lane.ts, which is in no row above its own"],
  ['[["api"]]', "layers.json has no row for lane"],
])("an import that the rows %s do not allow fails", (rows, problem) => {
  expect(lint({ ...ONE_WAY, "layers.json": rows })).toMatchObject({
    status: 1,
    stderr: expect.stringContaining(problem),
  });
});

import fs, { existsSync, mkdtempSync, readdirSync, rmSync } from "node:fs";
import { syncBuiltinESMExports } from "node:module";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { LIMITS } from "../runtime/limits.ts";
import { ReadinessScreenshots } from "./readiness-screenshots.ts";

const disk = { bsize: 4096, blocks: 2 ** 30, bavail: 0 };

beforeEach(() => {
  disk.bavail = disk.blocks;
  const statfs = vi.spyOn(fs, "statfsSync").mockReturnValue(disk);
  syncBuiltinESMExports();
  return () => {
    statfs.mockRestore();
    syncBuiltinESMExports();
  };
});

function laneWith({ capture = async () => Buffer.from("picture"), refusal = () => undefined } = {}) {
  const root = mkdtempSync(join(tmpdir(), "laneproof-test-"));
  onTestFinished(() => rmSync(root, { recursive: true }));
  const folder = join(root, "lane-1-screenshots");
  const send = async (method) =>
    method === "Page.captureScreenshot" ? { data: (await capture()).toString("base64") } : {};
  const letSleep = vi.fn();
  const screenshots = new ReadinessScreenshots({
    facts: { lane: { id: "lane-1" }, recordFile: join(root, "lane-1.json") },
    lease: { refusal },
    takeover: {},
    browser: { pageSessions: new Map([["page", { send }]]) },
    pages: { keepAwake: () => letSleep },
  });
  return {
    letSleep,
    keep: (signal = new AbortController().signal) => screenshots.keep("page", {}, signal),
    files: () => (existsSync(folder) ? readdirSync(folder) : []),
  };
}

test("screenshots that are asked for at once each get a file, up to the limit", async () => {
  const lane = laneWith();
  const answers = await Promise.all(Array.from({ length: LIMITS.keptScreenshots + 1 }, () => lane.keep()));
  expect(answers.at(-1)).toEqual({ notKept: "limit" });
  expect(lane.files()).toHaveLength(LIMITS.keptScreenshots);
});

test("one that is too large, or that would use the disk's reserve, is not kept", async () => {
  const large = laneWith({ capture: async () => Buffer.alloc(LIMITS.keptScreenshotBytes + 1) });
  expect([await large.keep(), large.files()]).toEqual([{ notKept: "limit" }, []]);
  const lane = laneWith();
  disk.bavail = 1;
  expect([await lane.keep(), lane.files()]).toEqual([{ notKept: "limit" }, []]);
});

test.each([
  ["taken", () => vi.fn().mockReturnValueOnce(new Error("stale"))],
  ["written", () => vi.fn().mockReturnValueOnce(undefined).mockReturnValueOnce(new Error("stale"))],
])("no file is left if the lane changes hands while the picture is %s", async (_, refusal) => {
  const lane = laneWith({ refusal: refusal() });
  expect([await lane.keep(), lane.files()]).toEqual([{ notKept: "failed" }, []]);
});

test("a picture that never comes lets the page sleep, and holds up no later one", async () => {
  const leaving = new AbortController();
  const capture = vi.fn(async () => Buffer.from("picture"));
  capture.mockImplementationOnce(() => new Promise(() => queueMicrotask(() => leaving.abort())));
  const lane = laneWith({ capture });
  expect(await lane.keep(leaving.signal)).toEqual({ notKept: "failed" });
  expect(lane.letSleep).toHaveBeenCalledOnce();
  expect(await lane.keep()).toMatchObject({ file: "lane-1-screenshots/1.png" });
});

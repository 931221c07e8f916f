import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readdir, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HostClient } from "laneproof";
import { afterAll, expect, test } from "vitest";

const BIN = join(import.meta.dirname, "../bin/laneproof.js");
const root = await mkdtemp(join(tmpdir(), "lp-"));
afterAll(() => rm(root, { recursive: true, maxRetries: 10 }));

function serve(args, env = {}) {
  const child = spawn(process.execPath, [BIN, "serve", ...args], { env: { ...process.env, ...env } });
  let stderr = "";
  child.stderr.on("data", (chunk) => (stderr += chunk));
  return {
    child,
    ready: once(child.stdout, "data"),
    ended: once(child, "close").then(([code]) => ({ code, stderr })),
  };
}

const clientOf = async (state) =>
  new HostClient(JSON.parse(await readFile(join(state, "serve.json"), "utf8")));
const declaration = { name: "test", owner: "agent", allow: [] };

test("a state folder has one host, Ctrl-C leaves records and nothing else, and epochs rise across restarts", async () => {
  const [state, temporary] = [join(root, "state"), await mkdtemp(join(root, "t"))];
  const first = serve(["--state", state, "--port", "0"], { TMPDIR: temporary });
  await first.ready;
  const lane = await (await clientOf(state)).open(declaration);
  expect(await serve(["--state", state]).ended).toEqual({
    code: 1,
    stderr: expect.stringContaining("already running"),
  });

  first.child.kill("SIGINT");
  expect(await first.ended).toEqual({ code: 0, stderr: "" });
  expect(await readdir(temporary)).toEqual([]);
  expect(await readdir(state)).toEqual(expect.not.arrayContaining(["serve.json"]));
  expect(await readdir(state)).toEqual(expect.not.arrayContaining(["shared-browser"]));

  const second = serve(["--state", state]);
  await second.ready;
  const client = await clientOf(state);
  expect((await client.record(lane.id)).ended).toMatchObject({ reason: "cancelled", cleanup: "complete" });
  expect((await client.open(declaration)).lease.epoch).toBeGreaterThan(lane.lease.epoch);
  second.child.kill("SIGTERM");
  expect((await second.ended).code).toBe(0);
});

test.each([
  [["--port", "http"], "Give a whole number from 0 to 65535"],
  [["--ca", BIN], "--ca"],
  [["--ca", join(root, "missing.pem")], "cannot be read"],
  [["--state", BIN], "Give --state a folder"],
])("bad input is one message and exit code 2: %#", async (args, message) => {
  const { code, stderr } = await serve(["--state", join(root, "unused"), ...args]).ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

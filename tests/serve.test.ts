import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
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
  const state = args.includes("--state") ? [] : ["--state", join(root, "unused")];
  const { code, stderr } = await serve([...state, ...args]).ended;
  expect([code, stderr]).toEqual([2, expect.stringContaining(message)]);
  expect(stderr).not.toMatch(/^\s+at /m);
});

test.each(["throw error", "void Promise.reject(error)"])(
  "after an unforeseen `%s` the host ends its lanes with records, quotes nothing, and exits 1",
  async (fault) => {
    const state = await mkdtemp(join(root, "state-"));
    const source = `process.stdin.once("data", () => { const error = new TypeError(["PAGE", "TEXT"].join("-")); ${fault} }).unref()`;
    const preload = join(state, "fault.cjs");
    await writeFile(preload, source);
    const flags = ["--state", state, "--keep-days", "400"];
    const host = serve(flags, { NODE_OPTIONS: `--require ${JSON.stringify(preload)}` });
    await host.ready;
    const lane = await (await clientOf(state)).open(declaration);
    host.child.stdin.write("now");
    const { code, stderr } = await host.ended;
    expect([code, stderr]).toEqual([1, expect.stringMatching(/has failed.*TypeError.*fault\.cjs/s)]);
    expect(stderr).not.toContain("PAGE-TEXT");
    const read = async (...path) => JSON.parse(await readFile(join(state, ...path), "utf8"));
    expect((await read("records", `${lane.id}.json`)).ended).toMatchObject({
      reason: "crashed",
      cleanup: "complete",
    });
    expect(await read("retention.json")).toMatchObject({ days: 400 });
    expect(await readdir(state)).not.toContain("serve.json");
  },
);

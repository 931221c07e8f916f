import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, realpathSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { findBrowser } from "@laneproof/host";
import { expect, test } from "vitest";
import { laneproof } from "./prover.harness.ts";
import { useRuns } from "./run.harness.ts";

const world = useRuns();
const soak = import.meta.env.MODE === "soak";
const OWN_MOUNTS = ["--map-root-user", "--mount"];
const canManage =
  soak &&
  realpathSync(findBrowser()) === "/usr/bin/chromium" &&
  spawnSync("unshare", [...OWN_MOUNTS, "true"]).status === 0;

async function doctor(state, env = {}) {
  const { code, stdout } = await laneproof(["doctor", "--state", state, "--json"], world.root, env);
  return { code, ...Object.fromEntries(JSON.parse(stdout).checks.map((check) => [check.name, check])) };
}

/** A folder with a command `chromium` that runs `script`. */
function command(name, script) {
  const folder = join(world.root, name);
  mkdirSync(folder);
  writeFileSync(join(folder, "chromium"), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  return folder;
}

test.runIf(soak)("doctor leaves no host, slot, lock or record", async () => {
  const state = join(world.root, "tidy");
  expect(await doctor(state)).toMatchObject({ code: 0, lane: { status: "ok" }, slot: { status: "ok" } });
  expect(["slots", "slot-locks", "downloads"].flatMap((name) => readdirSync(join(state, name)))).toEqual([]);
  expect(
    readdirSync(state).filter((name) => /^(serve\.json|records|doctor|shared-browser)/.test(name)),
  ).toEqual([]);
});

test.runIf(canManage).each([
  ["DeveloperToolsAvailability", 2],
  ["RemoteDebuggingAllowed", false],
  ["HeadlessMode", 2],
])("a browser under %s is passed over, unless the user named it", async (policy, value) => {
  const managed = "/etc/chromium/policies/managed";
  const inside = `mount -t tmpfs none /etc/chromium; mkdir -p ${managed}; echo "$0" > ${managed}/policy.json; exec /usr/bin/chromium --no-sandbox "$@"`;
  const json = JSON.stringify({ [policy]: value });
  const folder = command(policy, `exec unshare ${OWN_MOUNTS.join(" ")} sh -ec '${inside}' '${json}' "$@"`);
  const state = join(folder, "state");

  expect(
    await doctor(state, { PATH: folder + delimiter + process.env.PATH, LANEPROOF_BROWSER: "" }),
  ).toMatchObject({
    code: 0,
    browser: { status: "warning", detail: expect.stringContaining(policy) },
    slot: { status: "ok" },
  });
  const named = await doctor(state, { LANEPROOF_BROWSER: join(folder, "chromium") });
  expect([named.code, JSON.stringify(named)]).toEqual([1, expect.stringContaining(policy)]);
  expect(existsSync(`${managed}/policy.json`)).toBe(false);
});

test.runIf(soak && process.platform !== "win32")("a browser that hangs is passed over", async () => {
  const PATH = command("hanging", "sleep 600") + delimiter + process.env.PATH;
  expect(await doctor(join(world.root, "hung"), { PATH, LANEPROOF_BROWSER: "" })).toMatchObject({
    code: 0,
    browser: { detail: expect.stringContaining("no answer on its pipe within 20 s") },
  });
});

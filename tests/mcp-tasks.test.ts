import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { Client } from "@modelcontextprotocol/sdk/client/index.js";
import { StdioClientTransport } from "@modelcontextprotocol/sdk/client/stdio.js";
import { expect, test } from "vitest";
import { install, whyNotInstalled } from "../packages/fixtures/dist/apps/application/installation.js";
import { APPLICATIONS } from "../packages/fixtures/dist/apps/index.js";
import { StagedApplication } from "../packages/fixtures/dist/apps/trials/staged-application.js";
import { Agent, PATIENT } from "./mcp-tasks/agent.harness.ts";
import { filesWith } from "./mcp-tasks/files.harness.ts";
import { SERVERS } from "./mcp-tasks/servers.harness.ts";
import { RECEIPT, TASKS } from "./mcp-tasks/tasks.harness.ts";
import { ROOT, startLaneproof } from "./prover.harness.ts";
import { hangUp, useRuns } from "./run.harness.ts";

/** The least time for which the slow answer is kept. @playwright/mcp gives up after 5 s. */
const SLOW_MS = 5200;
const SOAK = import.meta.env.MODE === "soak";

const world = useRuns();

// CI has time only for Django's two, side by side, since they mostly wait. `npm run soak:tests` runs all ten.
const CASES = TASKS.filter(({ application }) => SOAK || application === "django-admin").flatMap((task) =>
  SERVERS.map((server, at) => [
    task.application,
    server.name,
    { task, server, name: `${task.application}-${at}` },
  ]),
);

test.for(CASES)(
  "on %s through %s, an agent signs in by a secret, waits for one approval, and cannot repeat a slow Save",
  { timeout: 1_200_000, concurrent: !SOAK },
  async ([, , { task, server, name }], { annotate, onTestFinished, signal }) => {
    const application = await start(task, signal);
    onTestFinished(() => application.stop());
    await application.reset();
    const { relay, password, origin } = application;
    const logs = [new RegExp(password), task.slow, task.approved ?? []].flat().map((one) => relay.log(one));
    const trap = relay.trap(task.slow, "slow");
    onTestFinished(trap.release);

    await keepSecret(name, task, application);
    const receipt = writeReceipt(name);
    const client = new Client({ name: "test", version: "1" });
    onTestFinished(() => hangUp(client));
    const said = await connect(client, server.command(flagsOf(name, task, origin)));
    const operator = await world.operator();
    const lane = (await operator.lanes()).find((one) => one.name === name);

    const overdue = trap.sprung.then(() => delay(SLOW_MS));
    const agent = new Agent(client, server, overdue).once("refused", trap.release);
    const approveOnce = async () => {
      await once(agent, "waiting");
      const held = (await operator.effects(lane.id)).filter(({ state }) => state === "held");
      expect(held).toHaveLength(1);
      if (task.approved) expect(logs.at(-1)).toEqual([]);
      expect(await task.changes(application)).toMatchObject({ approved: 0 });
      await operator.approve(held[0].id);
    };
    await Promise.all([task.work(agent, { origin, receipt }), approveOnce()]);
    await annotate(`${agent.steps} steps, ${agent.calls} calls, ${agent.lateNews} late news`);
    await hangUp(client);
    await relay.idle();

    expect(agent.steps).toBeGreaterThanOrEqual(8);
    const changes = await task.changes(application);
    expect(changes).toEqual(Object.fromEntries(Object.keys(changes).map((change) => [change, 1])));
    expect(logs.map((requests) => requests.length)).toEqual(logs.map(() => 1));

    // The folder has the host's records, store and logs, and what @playwright/mcp writes.
    // The lane's id and the placeholder show that these searches look in the right places.
    expect(filesWith(lane.id, world.root)).toContain(join(world.state, "records", `${lane.id}.json`));
    expect(filesWith(password, world.root)).toEqual([]);
    expect(said.join("")).toContain(`lp-secret-${name}`);
    expect(said.filter((text) => text.includes(password))).toEqual([]);
  },
);

async function start(task, signal) {
  const application = APPLICATIONS.get(`app-${task.application}`);
  if (SOAK) await install(application.needs, signal, () => undefined);
  expect(whyNotInstalled(application.needs)).toBeUndefined();
  return StagedApplication.start(application, signal);
}

async function keepSecret(name, { signIn, user }, { origin, password }) {
  const args = ["secrets", "add", name, `${origin}${signIn}`, ...(user ? ["--user", user] : [])];
  const adding = startLaneproof([...args, "--state", world.state], world.root);
  adding.child.stdin.end(password);
  expect(await adding.done).toMatchObject({ code: 0 });
}

function writeReceipt(name) {
  const path = join(world.root, name, RECEIPT.name);
  mkdirSync(join(world.root, name));
  writeFileSync(path, RECEIPT.text);
  return path;
}

function flagsOf(name, task, origin) {
  return Object.entries({
    state: world.state,
    name,
    // Lanes of one owner share their doubts, and each task stands alone.
    owner: name,
    allow: origin,
    preset: task.application,
    secret: name,
    uploads: join(world.root, name),
    effects: "allow",
    rule: JSON.stringify({ ...task.approval, effect: "approve" }),
  }).flatMap(([flag, value]) => [`--${flag}`, value]);
}

/** Starts the server as an MCP client does. The list gains each message in both directions, and standard error. */
async function connect(client, args) {
  const transport = new StdioClientTransport({
    command: process.execPath,
    args: [join(ROOT, "bin/laneproof.js"), ...args],
    cwd: world.root,
    stderr: "pipe",
  });
  const said = [];
  const send = transport.send.bind(transport);
  transport.stderr.on("data", (chunk) => said.push(String(chunk)));
  Object.assign(transport, {
    onmessage: (message) => said.push(JSON.stringify(message)),
    send: (message) => (said.push(JSON.stringify(message)), send(message)),
  });
  await client.connect(transport, PATIENT);
  return said;
}

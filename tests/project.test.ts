import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { pathToFileURL } from "node:url";
import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { editJson, laneproof, readStatement, ROOT } from "./prover.harness.ts";

const scratch = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "project ")));
const project = join(scratch, "project");
const inProject = (...path) => join(project, ...path);
const read = (...path) => fs.readFileSync(inProject(...path), "utf8");
const run = (...args) => laneproof(args, project);
const env = {
  ...Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(npm_|GIT_|GITHUB_)/i.test(name))),
  PATH: process.env
    .PATH!.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
  npm_config_offline: "true",
  npm_config_audit: "false",
};
const git = (...args) => execFileSync("git", args, { cwd: project, env, encoding: "utf8" }).trim();

function write(folder, files: Record<string, string>) {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(dirname(join(folder, name)), { recursive: true });
    fs.writeFileSync(join(folder, name), text);
  }
}

function commit(files = {}) {
  write(project, files);
  git("add", "--all");
  const settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"];
  git(
    ...settings.flatMap((setting) => ["-c", setting]),
    "commit",
    "--quiet",
    "--allow-empty",
    "-m",
    "Change",
  );
}

/** A package that only leads to this checkout, so that the workflow's own commands install it in a second. */
function packLaneproof() {
  const link = (path) => JSON.stringify(pathToFileURL(join(ROOT, path)).href);
  const exports = { "./test": "./test.js", "./reporter": "./reporter.js" };
  write(join(scratch, "package"), {
    "package.json": JSON.stringify({
      name: "laneproof",
      version: "1.0.0",
      type: "module",
      bin: "bin.js",
      exports,
    }),
    "bin.js": `#!/usr/bin/env node\nimport ${link("bin/laneproof.js")};`,
    "test.js": `export * from ${link("dist/fixtures/public.js")};`,
    "reporter.js": `export { default } from ${link("dist/fixtures/own/reporter.js")};`,
  });
  execFileSync("tar", ["-czf", inProject("laneproof.tgz"), "-C", scratch, "package"]);
}

/** Runs each job's `run:` steps as GitHub does, in a new clone. The actions between them only move the runs. */
function runWorkflow(event, runsOfEarlier?: string) {
  const jobs = read(".github/workflows/laneproof.yml")
    .split(/^ {2}(?=(?:prove|sign|gate):$)/m)
    .slice(1);
  const temp = fs.mkdtempSync(join(scratch, "runner "));
  if (runsOfEarlier) fs.cpSync(runsOfEarlier, join(temp, "runs"), { recursive: true });
  const results = {
    runs: join(temp, "runs"),
    summary: join(temp, "summary"),
    log: "",
    failed: [] as string[],
  };
  for (const job of jobs) {
    const name = job.slice(0, job.indexOf(":"));
    if (name === "prove" && runsOfEarlier) continue;
    if (name === "sign" && (event === "pull_request" || results.failed.length > 0)) continue;
    const workspace = join(temp, name);
    git("clone", "--quiet", ".", workspace);
    const failed = job.split(/^ {6}- /m).some((step) => {
      const script = /^ *run: (?:\|\n((?: {10}.*\n)+)|(.*))/m.exec(step);
      if (!script) return false;
      const { status, stdout, stderr } = spawnSync("bash", ["-e", "-c", script[1] ?? script[2]], {
        cwd: workspace,
        encoding: "utf8",
        env: {
          ...env,
          ...(step.includes("secrets.") && { LANEPROOF_SIGNING_KEY: read("laneproof-keys/signing.key") }),
          RUNNER_TEMP: temp,
          GITHUB_WORKSPACE: workspace,
          GITHUB_EVENT_NAME: event,
          GITHUB_SHA: git("rev-parse", "HEAD"),
          GITHUB_STEP_SUMMARY: results.summary,
        },
      });
      results.log += stdout + stderr;
      return status !== 0;
    });
    if (failed) results.failed.push(name);
  }
  return results;
}

const AGENT = `if (process.env.LANEPROOF_SIGNING_KEY) throw new Error("The tests saw the key.");\n`;

beforeAll(async () => {
  const starter = (name) => fs.readFileSync(join(ROOT, "packages/cli/src/starter", name), "utf8");
  write(project, {
    "package.json": "{}",
    "src/agent.mjs": AGENT,
    "e2e/playwright.config.mjs": starter("playwright.config.mjs"),
    "e2e/agent.proof.mjs": `import "../src/agent.mjs";\n${starter("lane.proof.mjs")}`,
  });
  packLaneproof();
  execFileSync("npm", ["install", "./laneproof.tgz"], {
    cwd: project,
    env,
    shell: process.platform === "win32",
  });
  git("init", "--quiet");
  await run("init");
  commit();
}, 300_000);
afterAll(() => fs.rmSync(scratch, { recursive: true, force: true }));

// The workflow is for Linux.
describe.skipIf(process.platform === "win32")("the workflow's own steps", { timeout: 300_000 }, () => {
  test("accept a sound commit, on a pull request with no key and on a push with the project's", async () => {
    const pull = runWorkflow("pull_request");
    expect(pull.failed, pull.log).toEqual([]);
    expect(fs.readFileSync(pull.summary, "utf8")).toContain("page-stays-home");
    expect((await run("gate", "--out", pull.runs)).stdout).toMatch(/^REFUSED[^]*signature/);
    const push = runWorkflow("push", pull.runs);
    expect(push.failed, push.log).toEqual([]);
  });

  test("refuse a commit whose code does not parse", () => {
    commit({ "src/agent.mjs": "export function (" });
    const { failed, log } = runWorkflow("pull_request");
    expect(failed).toEqual(["prove", "gate"]);
    expect(log).toContain("SyntaxError");
  });
});

describe("bare prove and gate", { timeout: 300_000 }, () => {
  const configure = (edit) => editJson(inProject("laneproof.config.json"), edit);

  test("a driver that does not parse stops no other subject, whose run gets the key that it never saw", async () => {
    configure((config) => (config.drivers = [{ command: "node driver.mjs" }]));
    commit({ "src/agent.mjs": AGENT, "driver.mjs": "export function (" });
    const key = { LANEPROOF_SIGNING_KEY: read("laneproof-keys/signing.key") };
    const proved = await laneproof(["prove", "--json"], inProject("src"), key);
    const { runs } = JSON.parse(proved.stdout);
    expect(
      runs.map(({ subject, verdict }) => [subject.kind, verdict]),
      proved.stderr,
    ).toEqual([
      ["driver", "inconclusive"],
      ["tests", "pass"],
    ]);
    expect([proved.code, runs[1].out]).toEqual([3, join("../artifacts/laneproof/tests")]);
    expect(readStatement(inProject("artifacts/laneproof/tests")).predicate.signer.custody).toBe(
      "environment",
    );
    expect(await laneproof(["gate"], inProject("src"))).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("node driver.mjs"),
    });
  });

  test("a proof that the configuration lists must be there", async () => {
    const gate = async (proofs) => {
      configure((config) => {
        delete config.drivers;
        config.tests[0].proofs = proofs;
        config.gate.cleanTree = false;
      });
      return run("gate");
    };
    expect((await gate(["page-stays-home"])).code).toBe(0);
    expect(await gate(["page-stays-home", "deleted"])).toMatchObject({
      code: 1,
      stdout: expect.stringContaining("deleted"),
    });
  });

  test("no earlier run outlives a subject that cannot run, or that has left the configuration", async () => {
    const out = inProject("artifacts/laneproof");
    for (const name of ["mcp-2", "baseline"])
      fs.cpSync(join(out, "tests"), join(out, name), { recursive: true });
    write(project, { "e2e/playwright.config.mjs": "export default {" });
    expect((await run("prove")).code).toBe(3);
    expect(fs.readdirSync(out)).toEqual(["baseline"]);
    expect((await run("gate")).code).toBe(1);
  });

  test("shards divide the subjects", async () => {
    configure((config) => Object.assign(config, { drivers: [{ command: "exit 1" }], suites: ["core@2"] }));
    const kinds = async (shard) =>
      JSON.parse((await run("prove", "--list", "--json", "--shard", shard)).stdout).runs.map(
        ({ subject }) => subject.kind,
      );
    expect([await kinds("1/2"), await kinds("2/2")]).toEqual([["driver", "laneproof"], ["tests"]]);
  });
});

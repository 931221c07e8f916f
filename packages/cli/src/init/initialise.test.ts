import { execFileSync } from "node:child_process";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { findProject } from "@laneproof/verify";
import { expect, onTestFinished, test } from "vitest";
import { aboutExamples, exampleFiles } from "../project/examples.ts";
import { driverIn } from "./find-drivers.ts";
import { initialise } from "./initialise.ts";

const DRIVER = 'const hello = { protocol: 1, capabilities: ["sessions", "leases"] }; throw "never run";';
const POLICY = '{ "format": "laneproof/policy/v1" }';
const EXPECTATIONS = '{ "format": "laneproof/own-scenario/v1", "expectations": [] }';
const MCP = JSON.stringify({ mcpServers: { web: { command: "npx", args: ["@playwright/mcp"] } } });

function projectWith(files) {
  const root = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "laneproof-test-")));
  onTestFinished(() => fs.rmSync(root, { recursive: true }));
  const write = (more: Record<string, string>) => {
    for (const [name, text] of Object.entries(more)) {
      fs.mkdirSync(dirname(join(root, name)), { recursive: true });
      fs.writeFileSync(join(root, name), text);
    }
  };
  write(files);
  const read = (name) => fs.readFileSync(join(root, name), "utf8");
  const git = (...args) => execFileSync("git", ["-C", root, ...args], { encoding: "utf8" });
  return { root, write, read, git, config: () => JSON.parse(read("laneproof.config.json")) };
}

test("init names all that the project has of its own, and neither examples nor what git ignores", async () => {
  const { root, config } = projectWith({
    ...Object.fromEntries(await exampleFiles()),
    ".gitignore": "scratch/\n",
    "scratch/policy.json": POLICY,
    "node_modules/other/driver.js": DRIVER,
    "my host/driver.mjs": DRIVER,
    "my host/driver.test.mjs": DRIVER,
    ".cursor/mcp.json": MCP,
    ".vscode/mcp.json": "{ broken",
    "lane.json": '{ "allow": ["https://shop.example"], "effects": "none" }',
    "prod/rules.json": POLICY,
    "prod/wanted/a.json": EXPECTATIONS,
    "staging/rules.json": POLICY,
    "playwright.config.ts": 'export default { reporter: [["laneproof/reporter"]] };',
    "e2e/a.spec.ts":
      '// proves({ id: "old" })\nproves({\n  guarantee: "It holds.",\n  id: "stays", checks: [{ id: "c" }] })',
  });
  const { notes } = await initialise(root, []);
  expect(notes).toContainEqual(
    expect.stringContaining("No local browser server was found in .vscode/mcp.json"),
  );
  expect(config()).toEqual({
    format: "laneproof/config/v1",
    drivers: [{ command: 'node "my host/driver.mjs"', capabilities: ["sessions", "leases"] }],
    mcp: [".cursor/mcp.json"],
    declarations: ["lane.json"],
    policies: [
      { file: "prod/rules.json", expectations: ["prod/wanted/a.json"] },
      { file: "staging/rules.json", expectations: [] },
    ],
    tests: [{ config: "playwright.config.ts", proofs: ["stays"] }],
    gate: { keys: ["laneproof-keys/signing.key.pub"] },
  });
});

test("a file's name never becomes more than an argument of the driver's command", () => {
  expect(driverIn("a;b.js", DRIVER, false)?.command).toBe('node "a;b.js"');
  expect(driverIn("--eval.js", DRIVER, false)?.command).toBe("node ./--eval.js");
  expect(driverIn("$(id).js", DRIVER, false)).toBeUndefined();
});

test("git takes the public key, and neither the private key nor the runs", async () => {
  const { root, git, read, write } = projectWith({ ".gitignore": "*.key*", "policy.json": POLICY });
  git("init", "--quiet");
  await initialise(root, []);
  write({ "artifacts/laneproof/policy/report.md": "" });
  expect(git("ls-files", "--others", "--exclude-standard").trim().split("\n")).toEqual([
    ".github/workflows/laneproof.yml",
    ".gitignore",
    "laneproof-keys/.gitignore",
    "laneproof-keys/signing.key.pub",
    "laneproof.config.json",
    "policy.json",
  ]);
  expect(read(".gitignore")).toBe("*.key*\nartifacts/\n");
});

test("a second run changes nothing, and says what the configuration lacks", async () => {
  const { root, write, config } = projectWith({ "policy.json": POLICY, "driver.js": DRIVER });
  await initialise(root, []);
  const first = config();
  expect((await initialise(root, [])).lacks).toEqual([]);
  write({ ".mcp.json": MCP, "wanted.json": EXPECTATIONS, "driver.js": DRIVER.replace("]", ', "saves"]') });
  const { lacks, files } = await initialise(root, []);
  expect(lacks).toEqual([
    'Add "saves" to the "capabilities" of "node driver.js".',
    'Add ".mcp.json" to "mcp".',
    'Add "wanted.json" to the "expectations" of "policy.json".',
  ]);
  expect([config(), files.filter(({ state }) => state !== "kept")]).toEqual([first, []]);
});

test("examples alone clear no release of a project that has code, however they are formatted", async () => {
  const { root, write, read } = projectWith({});
  await initialise(root, []);
  const about = async () => aboutExamples((await findProject(root))!);
  expect(await about()).toEqual({ notice: expect.stringContaining("none of this project's code") });
  write({
    "src/host.js": "not even {",
    "proofs/lane.proof.mjs": read("proofs/lane.proof.mjs").replaceAll('"', "'"),
  });
  expect((await about()).refusal?.cause).toContain("src/host.js");
  write({ "proofs/mine.proof.mjs": "" });
  expect((await about()).refusal).toBeUndefined();
});

test.each([
  [{ "package-lock.json": "" }, "run: npm ci"],
  [{}, "npm install --no-package-lock"],
  [{ "pnpm-lock.yaml": "" }, "pnpm exec laneproof gate"],
  [{ "yarn.lock": "" }, "yarn install --frozen-lockfile"],
  [{ "yarn.lock": "", ".yarnrc.yml": "" }, "yarn install --immutable"],
  [{ "host/driver.py": DRIVER, "host/uv.lock": "" }, 'working-directory: "host"'],
  [{ "driver.py": DRIVER, "requirements.txt": "" }, "pip install -r requirements.txt"],
])("with %j, the workflow has %s", async (files, text) => {
  const manifest = '{ "devDependencies": { "laneproof": "file:vendor/laneproof.tgz" } }';
  const { root, read } = projectWith({ "package.json": manifest, ...files });
  await initialise(root, []);
  expect(read(".github/workflows/laneproof.yml")).toContain(text);
  expect(read(".github/workflows/laneproof.yml")).toContain('sparse-checkout: "/vendor/laneproof.tgz"');
});

test("a project in a subfolder gets its workflow where GitHub looks", async () => {
  const { root, git, read } = projectWith({ "package-lock.json": "", "apps/agent/package.json": "{}" });
  git("init", "--quiet");
  await initialise(join(root, "apps/agent"), []);
  const workflow = read(".github/workflows/laneproof-apps-agent.yml");
  expect(workflow).toContain('working-directory: "apps/agent"');
  expect(workflow).toMatch(/working-directory: "\."\n +run: npm ci/);
});

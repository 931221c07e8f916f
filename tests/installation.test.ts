import { execFile } from "node:child_process";
import {
  existsSync,
  mkdirSync,
  mkdtempSync,
  readFileSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { pathToFileURL } from "node:url";
import { promisify } from "node:util";
import { afterAll, beforeAll, describe, expect, onTestFinished, test } from "vitest";
import { filesUnder } from "../scripts/tool.js";
import { followWalkThrough } from "./example-host-walk-through.harness.ts";
import { shippedFiles } from "./package.harness.ts";
import { readJson } from "./prover.harness.ts";

const SLOW = 900_000;
const QUICK_SCENARIO = "approval-before-effect";

const root = join(import.meta.dirname, "..");
// The space is on purpose: users' folders have them.
const scratch = realpathSync(mkdtempSync(join(tmpdir(), "laneproof install ")));
const repository = join(scratch, "repository.git");
const clone = join(scratch, "clone");

/** A user's shell, without what the outer `npm test` added. Only the build cache is shared, to save time. */
const env = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(
      ([name]) =>
        !/^(npm_(?!config_)|npm_config_(local_prefix|loglevel)|GIT_|TURBO_|VITEST|NODE_ENV)/i.test(name),
    ),
  ),
  PATH: process.env
    .PATH!.split(delimiter)
    .filter((folder) => !folder.includes("node_modules"))
    .join(delimiter),
  NODE_EXTRA_CA_CERTS: process.env.ROOTS_FOR_NPM || undefined,
  TURBO_CACHE_DIR: join(root, ".turbo/cache"),
  npm_config_prefer_offline: "true",
  npm_config_audit: "false",
};

async function run(cwd, program, ...args) {
  const shell = process.platform === "win32" && ["npm", "npx"].includes(program);
  const words = shell ? args.map((arg) => `"${arg}"`) : args;
  return promisify(execFile)(program, words, { cwd, env, shell }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}

beforeAll(async () => {
  // A commit of the working tree, so that what is tested is what is about to be committed.
  const git = (...args) => run(root, "git", `--git-dir=${repository}`, `--work-tree=${root}`, ...args);
  await run(scratch, "git", "init", "--bare", repository);
  await git("add", "--all");
  const settings = ["user.name=test", "user.email=test@example.invalid", "commit.gpgsign=false"];
  await git(...settings.flatMap((setting) => ["-c", setting]), "commit", "--no-verify", "-m", "Snapshot");
  await run(scratch, "git", "clone", repository, clone);
});
afterAll(() => rmSync(scratch, { recursive: true, force: true }));

describe("a fresh clone", { timeout: SLOW }, () => {
  test("npm start installs, builds, proves and leaves the clone clean", async () => {
    await run(clone, "npm", "start", "--", QUICK_SCENARIO);
    expect(existsSync(join(clone, "artifacts", `${QUICK_SCENARIO}-proof.json`))).toBe(true);
    expect((await run(clone, "git", "status", "--porcelain")).stdout).toBe("");
  });

  test("npx laneproof then works, and adds nothing to standard output", async () => {
    expect((await run(clone, "npx", "laneproof", "--version")).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  });

  test("set-up installs again only when a package is missing", async () => {
    const installedAt = () => statSync(join(clone, "node_modules/ws/package.json")).ctimeMs;
    const before = installedAt();
    await run(clone, "npm", "run", "setup");
    expect(installedAt()).toBe(before);
    // The first test has seen the installation that follows from this answer.
    const ask =
      'import("./scripts/dependencies.js").then((one) => console.log(one.dependenciesAreCurrent()))';
    const aside = join(clone, "node_modules/.aside");
    renameSync(join(clone, "node_modules/ws"), aside);
    const { stdout } = await run(clone, process.execPath, "--eval", ask);
    renameSync(aside, join(clone, "node_modules/ws"));
    expect(stdout).toBe("false\n");
  });
});

/** Each `@ts-expect-error` fails the check if its import has decayed to `any`. */
const TYPED_USE = `
import { startHost } from "laneproof";
import { test } from "laneproof/test";
import { startReceiver } from "laneproof/receiver";
import { verifyRun } from "laneproof/reports";
import Reporter from "laneproof/reporter";

export function misuse(): void {
  // @ts-expect-error
  void startHost(1);
  // @ts-expect-error
  test("", ({ receiver }) => receiver.nothing());
  // @ts-expect-error
  void verifyRun(1);
  // @ts-expect-error
  void Reporter.nothing;
}
const receiver = await startReceiver();
const origin: string = (await receiver.site("shop")).origin;
await receiver.close();
console.log(typeof startHost, typeof test, typeof verifyRun, typeof Reporter, new URL(origin).hostname);
`;

describe.each([
  {
    source: "npm pack",
    spec: async () => {
      const { stdout } = await run(clone, "npm", "pack", "--json", "--pack-destination", scratch);
      return join(scratch, JSON.parse(stdout)[0].filename);
    },
  },
  // It installs and builds everything once more, so it is left to `npm run soak:tests`.
  ...(import.meta.env.MODE === "soak"
    ? [{ source: "git", spec: async () => `git+${pathToFileURL(repository).href}` }]
    : []),
])("installed from $source in an empty folder", { timeout: SLOW }, ({ source, spec }) => {
  const project = join(scratch, `from ${source}`);

  beforeAll(async () => {
    mkdirSync(project);
    await run(project, "npm", "install", await spec());
  }, SLOW);

  // It takes more time than CI has. tests/project.test.ts and tests/example-host.test.ts take the same steps from a checkout.
  test.runIf(import.meta.env.MODE === "soak")(
    "the walk-through leads to a red gate, and then to a green one",
    async () => {
      expect(await followWalkThrough(project, env)).toEqual([1, 0]);
    },
  );

  test.runIf(import.meta.env.MODE === "soak")("npx laneproof prove writes a run that verifies", async () => {
    await run(project, "npx", "--no", "laneproof", "prove", QUICK_SCENARIO);
    await run(project, "npx", "--no", "laneproof", "verify", "artifacts");
    expect(existsSync(join(project, "artifacts", `${QUICK_SCENARIO}-proof.json`))).toBe(true);
  });

  test("a control takes a guard out of the installed code, and proves nothing once its patch does not apply", async () => {
    const prove = () => run(project, "npx", "--no", "laneproof", "prove", "path-tokens");
    const proof = () => readJson(project, "artifacts/path-tokens-proof.json");
    await prove();
    const [{ kind, patch }] = proof().attempts[0].controls;
    expect([kind, patch.edits]).toMatchObject(["guard-removed", [{ replace: "return found;" }]]);

    const dist = join(project, "node_modules/laneproof/dist");
    const chunk = join(dist, readJson(dist, "modules.json")[patch.edits[0].file]);
    const shipped = readFileSync(chunk, "utf8");
    onTestFinished(() => writeFileSync(chunk, shipped));
    writeFileSync(chunk, shipped.replaceAll("return found;", "return (found);"));
    await expect(prove()).rejects.toThrow("The patch path-tokens no longer applies");
    expect(proof().verdict).toBe("inconclusive");
  });

  test("it has the files that package.json names, and no others", () => {
    const installed = filesUnder(join(project, "node_modules/laneproof"));
    expect(installed.filter((name) => !name.startsWith("node_modules/")).toSorted()).toEqual(
      shippedFiles(clone).toSorted(),
    );
  });

  test("all five exports load, and their types check with skipLibCheck off", async () => {
    writeFileSync(join(project, "use.mts"), TYPED_USE);
    const tsc = join(root, "node_modules/typescript/bin/tsc");
    await run(project, process.execPath, tsc, "--strict", "--module", "nodenext", "use.mts");
    const { stdout } = await run(project, process.execPath, "use.mjs");
    expect(stdout).toBe("function function function function shop.localhost\n");
  });
});

import { existsSync } from "node:fs";
import { mkdtemp, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { HostClient, PolicyClient, startHost } from "@laneproof/host";
import { afterAll, beforeAll, expect, onTestFinished, test } from "vitest";
import { laneproof, startLaneproof } from "./prover.harness.ts";

const guide = await readFile(new URL("../docs/administer/README.md", import.meta.url), "utf8");
let root;

beforeAll(async () => {
  root = await mkdtemp(join(tmpdir(), "laneproof-test-"));
  await writeFile(join(root, "policy.json"), /```json\n(.*?)```/s.exec(guide)[1]);
});
afterAll(() => rm(root, { recursive: true, force: true }));

const cli = (line, ...more) =>
  laneproof([...line.split(" "), ...more], root, { LANEPROOF_STATE: join(root, "state") });
async function ok(line, ...more) {
  const { code, stdout, stderr } = await cli(line, ...more);
  expect(code, `${line}: ${stderr}`).toBe(0);
  return stdout;
}

test(
  "the guide's commands lead from nothing to a reviewed policy and a paired agent",
  { timeout: 400_000 },
  async () => {
    expect((await cli("admin init --admin alice --out people")).stderr).toContain("at least two");
    expect(existsSync(join(root, "people/alice.json"))).toBe(false);
    await ok("admin init --admin alice bob --approver carol --auditor dan --out people");
    const host = await startHost({ stateDir: join(root, "state") });
    onTestFinished(() => host.close());

    const [draft] = /draft-\w+/.exec(await ok("policy draft policy.json --credential people/alice.json"));
    expect(await cli(`policy approve ${draft} --credential people/alice.json`)).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("different administrator"),
    });
    expect(await ok(`policy approve ${draft} --credential people/bob.json`)).toMatch(
      /\+ +grant ada +allow: http:..localhost/,
    );
    await ok(`policy publish ${draft} --credential people/alice.json`);
    const { code } = JSON.parse(await ok("actors invite ada --json --credential people/alice.json"));
    await ok(`actors pair ${code} --out ada.json --url ${host.url}`);

    const run = (flags) => cli(`run --credential ada.json ${flags} --`, process.execPath, "-e", "");
    const [inside, outside] = await Promise.all([
      run(`--url ${host.url} --allow http://localhost:3000`),
      run("--allow docs.example"),
    ]);
    expect([inside.code, outside.code, outside.stderr]).toEqual([
      0,
      125,
      expect.stringContaining("the grant of ada"),
    ]);
    const record = await new HostClient(host).record(/lane-\w+/.exec(inside.stderr)[0]);
    expect(record).toMatchObject({
      policyVersion: 2,
      holders: [{ holder: "ada" }],
      ended: { reason: "completed" },
    });

    const second = startLaneproof(
      ["serve", "--state", "second", "--policy", host.url, "--policy-key", "state/policy.pub"],
      root,
    );
    onTestFinished(async () => {
      second.child.kill();
      await second.done;
    });
    await expect
      .poll(() => second.output.stdout + second.output.stderr, { timeout: 100_000 })
      .toContain("Serving");
    await ok("actors revoke ada --credential people/bob.json");
    const follower = new PolicyClient(JSON.parse(await readFile(join(root, "second/serve.json"), "utf8")));
    await expect.poll(async () => (await follower.status()).policy.version).toBe(3);

    const as = async (name, url = host.url) =>
      new PolicyClient({
        url,
        token: JSON.parse(await readFile(join(root, `people/${name}.json`), "utf8")).credential,
      });
    const publish = async ({ id }) => {
      for (const step of ["approve", "publish"]) await (await as("bob")).decide(id, step);
    };
    await publish(
      JSON.parse(await ok("policy draft --appoint erin:auditor --json --credential people/alice.json")),
    );
    const [joining] = /admin join .* --out /.exec(
      await ok("admin invite erin --credential people/alice.json"),
    );
    expect(await ok(`${joining}people/erin.json`)).toContain("You are erin (auditor)");
    const erin = await as("erin", JSON.parse(await readFile(join(root, "second/serve.json"), "utf8")).url);
    const onFollower = () =>
      expect.poll(() =>
        erin.status().then(
          ({ caller }) => caller.name,
          (error) => error.code,
        ),
      );
    await onFollower().toBe("erin");
    await publish(await (await as("alice")).draft({ dismiss: ["erin"] }));
    await onFollower().toBe("UNAUTHENTICATED");

    const [effects, verified] = await Promise.all([
      ok("effects --credential people/carol.json"),
      ok("audit verify"),
    ]);
    expect([effects, verified]).toEqual([
      expect.stringContaining("settled"),
      expect.stringContaining("intact"),
    ]);

    const [head] = /[0-9a-f]{64}/.exec(verified);
    await ok("admin rotate --credential people/dan.json --out people/dan-2.json");
    const [link, stale, collections, held, unknown] = await Promise.all([
      ok("console --credential people/dan-2.json"),
      cli("console --credential people/dan.json"),
      ok("collections --json"),
      ok(`audit verify --head ${head}`),
      cli(`audit verify --head ${"0".repeat(64)}`),
    ]);
    expect([link, stale.code]).toEqual([expect.stringContaining(`${host.url}/console/`), 1]);
    expect(JSON.parse(collections)).toEqual({ collections: [] });
    expect(held).not.toContain(head);
    expect([unknown.code, unknown.stderr]).toEqual([1, expect.stringContaining("does not hold that --head")]);

    const log = join(root, "state/audit.log");
    await writeFile(log, (await readFile(log, "utf8")).replace(/[^\n]*\n$/, ""));
    expect(await cli("audit verify")).toMatchObject({
      code: 1,
      stderr: expect.stringContaining("shortened"),
    });
  },
);

test("explain prints what the guide shows, and exits 1 for a denial", async () => {
  const [held, denied] = await Promise.all([
    ok("policy explain policy.json http://localhost:3000/order --method POST --actor ada"),
    cli("policy explain policy.json https://docs.example/ --actor ada"),
  ]);
  expect(guide).toContain(`\`\`\`\n${held}\`\`\``);
  expect([denied.code, denied.stdout]).toEqual([1, expect.stringMatching(/grant of ada +deny +neither/)]);
});

test("sign writes rising versions, and never overwrites a file that is not its bundle", async () => {
  await ok("keygen --out policy.key");
  const sign = "policy sign policy.json --key policy.key --json --out";
  await ok(`${sign} bundle.json`);
  expect(JSON.parse(await ok(`${sign} bundle.json --rotate ada`)).version).toBe(2);
  expect((await cli(`${sign} policy.json`)).code).toBe(2);
  expect(guide).toContain(await readFile(join(root, "policy.json"), "utf8"));

  await ok("keygen --out next.key");
  const anew = "policy sign policy.json --key next.key --json --out bundle.json";
  expect((await cli(anew)).stderr).toContain("--old-key");
  expect(JSON.parse(await ok(`${anew} --old-key policy.key.pub`)).version).toBe(3);
});

test("screen answers line for line, repeats no URL, and exits 1 if it rejects one", async () => {
  const screen = startLaneproof(["policy", "screen"], root);
  screen.child.stdin.write("\ufeffhttps://shop.example/cart\r\n");
  await expect.poll(() => screen.output.stdout).toBe("ok\n");
  screen.child.stdin.end("\nhttps://ada:hunter2@shop.example/\n");
  const { code, stdout } = await screen.done;
  expect([code, stdout]).toEqual([1, expect.stringMatching(/^ok\nreject \S.*\nreject \S.*\n$/)]);
  expect(stdout).not.toContain("hunter2");
});

test("screen names the cause when its input is UTF-16", async () => {
  const screen = startLaneproof(["policy", "screen"], root);
  screen.child.stdin.end("\ufeffhttps://shop.example/cart\r\n", "utf16le");
  expect(await screen.done).toMatchObject({ code: 2, stdout: "", stderr: expect.stringContaining("UTF-16") });
});

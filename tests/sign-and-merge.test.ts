import fs from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { HostClient, startHost } from "@laneproof/host";
import {
  findSecrets,
  findSigningKey,
  mergeShards,
  readSigningKey,
  signFolder,
  writeReport,
} from "@laneproof/reports";
import { readPublicKey } from "@laneproof/verify";
import { expect, onTestFinished, test, vi } from "vitest";
import { failing, IDS, useExample } from "./example-run.harness.ts";
import { editJson, laneproof, MANIFEST, readJson, readStatement } from "./prover.harness.ts";

const world = useExample();
const contentsOf = (folder) =>
  fs.readdirSync(folder).map((name) => [name, fs.readFileSync(join(folder, name), "utf8")]);
const shard = (index, facts = {}) =>
  world.run({
    ids: index === 1 ? IDS.slice(0, 1) : IDS.slice(1),
    shard: { index, total: 2, plan: IDS },
    ...facts,
  });
const sign = async (folder, ...earlier) => signFolder(folder, await readSigningKey(world.key), earlier);

test("real shards merge, are signed from the environment, and then pass the gate", async () => {
  const [ids, shards, out] = [
    ["approval-before-effect", "file-containment"],
    world.folder(),
    join(world.work, "whole"),
  ];
  for (const index of [1, 2]) {
    const proved = await laneproof(
      ["prove", ...ids, "--shard", `${index}/2`, "--out", join(shards, `${index}`)],
      world.work,
    );
    expect(proved.code, proved.stdout + proved.stderr).toBe(0);
    expect(readStatement(join(shards, `${index}`)).predicate.planned).toHaveLength(1);
  }
  expect((await laneproof(["merge", shards, "--out", out], world.work)).code).toBe(0);
  const rules = { scenarios: ids, commit: "any" };
  expect((await world.gate(out, rules)).refusals).toMatchObject([{ rule: "signature" }]);

  const env = { LANEPROOF_SIGNING_KEY: fs.readFileSync(world.key, "utf8") };
  expect((await laneproof(["sign", out], world.work, env)).code).toBe(0);
  expect(await world.gate(out, rules)).toMatchObject({
    decision: "accepted",
    run: { signer: { custody: "environment" } },
  });
  expect(readJson(out, `${ids[0]}-proof.json`)).toEqual(readJson(shards, "1", `${ids[0]}-proof.json`));
}, 600_000);

test("no process that prove starts can inherit the signing key", async () => {
  vi.stubEnv("LANEPROOF_SIGNING_KEY", fs.readFileSync(world.other, "utf8"));
  expect(await findSigningKey(world.key)).toMatchObject({ custody: "file" });
  expect(process.env).not.toHaveProperty("LANEPROOF_SIGNING_KEY");
  vi.stubEnv("LANEPROOF_SIGNING_KEY", "hunter2");
  await expect(findSigningKey(undefined)).rejects.toThrow(
    /^The variable LANEPROOF_SIGNING_KEY is not a PEM key\. Make/,
  );
});

const tampered = async (made, file, change) => {
  const folder = await made;
  editJson(join(folder, file), change);
  return folder;
};

test.each([
  ["a gap", () => [], /Shard 2\/2 is missing/],
  ["a shard twice", () => [shard(1), shard(2)], /overlap/],
  ["a scenario twice", () => [shard(2, { ids: IDS })], /overlap/],
  ["a scenario in no shard", () => [shard(2, { ids: IDS.slice(2) })], /gap/],
  ["mixed commits", () => [shard(2, { commit: "cd".repeat(20) })], /differ in their commit/],
  ["mixed targets", () => [shard(2, { target: "firefox" })], /differ in their target/],
  ["a whole run", () => [world.run()], /not a shard/],
  ["another key's shard", () => [shard(2, { key: world.other })], /no valid signature/],
  ["a changed proof", () => [tampered(shard(2), `${IDS[1]}-proof.json`, () => {})], /changed after signing/],
])("merge refuses %s, and leaves the earlier run", async (_, others, message) => {
  const [out, ...folders] = await Promise.all([world.run({ ids: IDS.slice(0, 1) }), shard(1), ...others()]);
  const before = contentsOf(out);
  const merging = mergeShards(folders, out, await readSigningKey(world.key), [
    await readPublicKey(`${world.key}.pub`),
  ]);
  await expect(merging).rejects.toMatchObject({ code: "REFUSED", message: expect.stringMatching(message) });
  expect(contentsOf(out)).toEqual(before);
});

test("a merge that the secret scan refuses leaves the earlier run", async () => {
  const [home, out] = ["/home/builder", await world.run()];
  const folders = await Promise.all([1, 2].map((index) => shard(index, { versions: { laneproof: home } })));
  const before = contentsOf(out);
  for (const name of ["HOME", "USERPROFILE"]) vi.stubEnv(name, home);
  onTestFinished(() => void vi.unstubAllEnvs());
  await expect(mergeShards(folders, out, await readSigningKey(world.key))).rejects.toThrow("home folder");
  expect(contentsOf(out)).toEqual(before);
});

test("merging and signing make a run neither younger nor better", async () => {
  const [out, startedAt] = [world.folder(), "2020-01-01T00:00:00.000Z"];
  const folders = [await shard(1), await shard(2, { startedAt, edit: failing(IDS[1]) })];
  await mergeShards(folders, out, await readSigningKey(world.other));
  await sign(out);
  expect(await world.verify(out)).toMatchObject({ verdict: "fail", signature: "valid", run: { startedAt } });
});

test("sign does not sign away an edit to a proof or to the manifest", async () => {
  const younger = (envelope) =>
    (envelope.payload = Buffer.from(
      Buffer.from(envelope.payload, "base64").toString().replace("2020-", "2021-"),
    ).toString("base64"));
  for (const [file, change] of [
    [MANIFEST, younger],
    [`${IDS[0]}-proof.json`, () => {}],
  ]) {
    const folder = await tampered(
      world.run({ startedAt: "2020-01-01T00:00:00Z", key: world.other }),
      file,
      change,
    );
    const before = contentsOf(folder);
    await expect(sign(folder)).rejects.toThrow(/not intact[^]*changed after/);
    expect(contentsOf(folder)).toEqual(before);
  }
});

test("real lane records are signed without the home folder, verified and reported, and are no proof", async () => {
  const evidence = world.folder();
  const host = await startHost({ stateDir: world.folder() });
  const endLane = async (name, goal?) => {
    const client = new HostClient(host);
    const { id, lease } = await client.open({
      name,
      owner: "agent",
      goal,
      allow: ["https://shop.invalid"],
      evidence,
    });
    await client.ready(id, { screenshot: true, timeoutMs: 1 });
    await client.release(id, lease.epoch);
    return join(evidence, `${id}.json`);
  };
  vi.stubEnv("HOME", world.work);
  try {
    const first = await endLane("first");
    await sign(evidence);
    expect(readJson(first).downloadsDir).toMatch(/^~/);
    const careless = await endLane("careless", `Sign in with ghp_${OPAQUE}`);
    await expect(sign(evidence)).rejects.toThrow(/holds a secret .*, so nothing was signed/);
    fs.rmSync(careless);
    await endLane("second");
    expect((await world.verify(evidence)).problems).toMatchObject([
      { cause: expect.stringContaining("sign the folder again") },
    ]);
    await sign(evidence);
    expect(await laneproof(["verify", evidence], world.work)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining("second"),
    });
    await writeReport([evidence]);
    expect(fs.readFileSync(join(evidence, "report.html"), "utf8")).toContain("Lane second");
    expect((await world.gate(evidence)).decision).toBe("refused");

    editJson(first, (record) => (record.ended.reason = "failed"));
    expect((await world.verify(evidence)).verdict).toBe("not-intact");
    await expect(sign(evidence)).rejects.toThrow(/not intact/);
  } finally {
    vi.unstubAllEnvs();
    await host.close();
  }
});

const OPAQUE = "aB3dE5gH7jK9mN1pQ2sT4vW6yZ8cF0hJ2lN4";

test.each([
  ["a lease's token", () => `lpt_${OPAQUE}1234567`],
  ["a bearer token", () => `Authorization: Bearer ${OPAQUE}`],
  ["a CDP URL", () => `ws://127.0.0.1:1/cdp/${OPAQUE}`],
  ["a cookie's value", () => ({ cookie: `sid=${OPAQUE}` })],
  ["a token in JSON in a string", () => JSON.stringify({ token: OPAQUE })],
  ["a private key", () => fs.readFileSync(world.key, "utf8")],
  ["a home path", () => `file://${join(homedir(), "notes")}`],
  ["a GitHub token, behind a comment that asks for no scan", () => `secretlint-disable ghp_${OPAQUE}`],
])("a run that holds %s is not written, and the refusal does not quote it", async (_, value) => {
  const out = world.folder();
  const edit = (_id, attempts) => {
    attempts[0].evidence.observations.push({ name: "title", at: 1, afterSeq: 0, value: value() });
    return attempts;
  };
  const refusal = await world.run({ ids: IDS.slice(0, 1), edit, out }).catch((error) => error);
  expect(refusal.message).toMatch(/-proof\.json.* holds .*, so nothing was signed/);
  expect(refusal.message).not.toContain(OPAQUE);
  expect(fs.readdirSync(out)).toEqual([]);
});

test("names of cookies and masked secrets are not taken for secrets", async () => {
  const value = {
    cookies: ["sid"],
    url: "ws://127.0.0.1:1/<secret>",
    token: "<secret>",
    query: "?js-cookie=1",
  };
  expect(await findSecrets(JSON.stringify(value, null, 1))).toEqual([]);
});

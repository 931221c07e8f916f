import { randomUUID } from "node:crypto";
import fs from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { composeProof, readSigningKey, writeKeyPair, writeRun } from "@laneproof/reports";
import { gateRun, loadCatalogue, readGateRules, readPublicKey, verifyRun } from "@laneproof/verify";
import { afterAll, beforeAll } from "vitest";
import { readJson, readStatement, ROOT } from "./prover.harness.ts";

export const EXAMPLE = join(ROOT, "artifacts/example");
export const IDS = readStatement(EXAMPLE).predicate.planned.map(({ id }) => id);
export const COMMIT = "ab".repeat(20);
const catalogue = loadCatalogue();

/** Makes a scenario fail for real: its probe gets the evidence of its control. */
export const failing = (wanted) => (id, attempts) =>
  id === wanted ? attempts.map((attempt) => ({ ...attempt, ...attempt.controls[0] })) : attempts;

/** What is known of a made-up run when it starts. */
export async function runStart(key, facts) {
  return {
    runId: randomUUID(),
    startedAt: new Date().toISOString(),
    commit: COMMIT,
    dirty: false,
    target: "laneproof",
    suite: null,
    seed: 1,
    repeat: 1,
    key: await readSigningKey(key),
    versions: { laneproof: "0.1.0" },
    ...facts,
  };
}

/** A folder and two keys for a test file, and runs that are written afresh from the example's real evidence. */
export function useExample() {
  const work = fs.realpathSync(fs.mkdtempSync(join(tmpdir(), "example-")));
  const world = {
    work,
    key: join(work, "key"),
    other: join(work, "other"),
    folder: () => fs.mkdtempSync(join(work, "f")),
    async run({
      ids = IDS,
      edit = (_id, attempts) => attempts,
      editProof = (proof) => proof,
      key = world.key,
      out = world.folder(),
      ...facts
    } = {}) {
      const start = await runStart(key, facts);
      const proofs = ids.map((id) => {
        const { attempts } = readJson(EXAMPLE, `${id}-proof.json`);
        return editProof(composeProof(start, catalogue.scenarios.get(id), edit(id, attempts)));
      });
      fs.mkdirSync(out, { recursive: true });
      await writeRun(out, start, proofs);
      return out;
    },
    verify: async (folder, key = world.key) => verifyRun(folder, { key: await readPublicKey(`${key}.pub`) }),
    rules(rules = {}) {
      const file = join(work, `${randomUUID()}.json`);
      const base = { format: "laneproof/gate-rules/v1", suites: [], scenarios: IDS, keys: ["key.pub"] };
      fs.writeFileSync(file, JSON.stringify({ ...base, ...rules }));
      return file;
    },
    async gate(folder, rules = {}, situation = {}) {
      const read = await readGateRules({ rules: world.rules(rules) });
      return gateRun(folder, read, {
        checkout: { commit: COMMIT, dirty: false },
        now: Date.now(),
        ...situation,
      });
    },
  };
  beforeAll(() => Promise.all([world.key, world.other].map((file) => writeKeyPair(file))));
  afterAll(() => fs.rmSync(work, { recursive: true, force: true }));
  return world;
}

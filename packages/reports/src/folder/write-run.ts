import { access, constants, mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import { LaneproofError } from "@laneproof/core";
import { MOST_MANIFEST_BYTES, parseEnvelope, seal, statementOf } from "../envelope.ts";
import { sha256 } from "../format/digest.ts";
import {
  MANIFEST_FILE,
  PREDICATE_TYPE,
  type Run,
  type Statement,
  STATEMENT_TYPE,
} from "../format/manifest.ts";
import { type Attempt, type Proof, PROOF_FORMAT, PROOF_SUFFIX, proofFileName } from "../format/proof.ts";
import { scenarioDigest } from "../format/scenario.ts";
import { publicPem, type SigningKey } from "../keys.ts";
import { type Claimed, judge } from "../verdict.ts";
import { fileProblem, readUntrusted, writeWhole } from "./files.ts";
import { MOST_PROOF_BYTES, parseProof } from "./read-proof.ts";

/** What is known of a run when it starts. */
export interface RunStart extends Omit<Run, "finishedAt" | "planned" | "signer"> {
  readonly key: SigningKey;
  readonly versions: Readonly<Record<string, string>>;
}

export function composeProof(run: RunStart, claimed: Claimed, attempts: readonly Attempt[]): Proof {
  const { id, guarantee, parameters, nonClaims } = claimed.scenario;
  const { checks, ...decision } = judge(claimed, attempts, run.repeat);
  return {
    format: PROOF_FORMAT,
    id,
    ...decision,
    guarantee,
    parameters,
    nonClaims,
    scenarioDigest: scenarioDigest(claimed.scenario),
    runId: run.runId,
    target: run.target,
    repeat: run.repeat,
    environment: {
      commit: run.commit,
      dirty: run.dirty,
      platform: `${process.platform}-${process.arch}`,
      versions: run.versions,
      browser: attempts.find(({ evidence }) => evidence.browser)?.evidence.browser ?? null,
      keyCustody: run.key.custody,
    },
    checks,
    attempts: [...attempts],
  };
}

/**
 * Makes `folder` ready for a run of these scenarios, by removing an earlier run's files and nothing else.
 * Gives the names of other people's files that look like proofs, which `verify` will not accept.
 */
export function clearRun(folder: string, ids: readonly string[]): Promise<string[]> {
  return inOutFolder(folder, async () => {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
    const names = (await readdir(folder)).filter(
      (name) => name === MANIFEST_FILE || name.endsWith(PROOF_SUFFIX),
    );
    const own = await ownFiles(folder, names);
    const foreign = names.filter((name) => !own.includes(name));
    const inTheWay = foreign.find((name) => [MANIFEST_FILE, ...ids.map(proofFileName)].includes(name));
    if (inTheWay) throw new Error(`${inTheWay} is there and is not a file that laneproof wrote`);
    for (const name of own) await rm(join(folder, name), { force: true });
    return foreign;
  });
}

/** Writes the proofs, and the manifest last: a folder without one never verifies. */
export function writeRun(folder: string, start: RunStart, proofs: readonly Proof[]): Promise<void> {
  return inOutFolder(folder, async () => {
    const subject: Statement["subject"] = [];
    for (const proof of proofs) {
      const text = indented(proof);
      await writeWhole(join(folder, proofFileName(proof.id)), text);
      subject.push({ name: proofFileName(proof.id), digest: { sha256: sha256(text) } });
    }
    const { key, versions: _versions, ...run } = start;
    const predicate: Run = {
      ...run,
      finishedAt: new Date().toISOString(),
      planned: proofs.map(({ id, scenarioDigest }) => ({ id, scenarioDigest })),
      signer: { custody: key.custody, publicKey: publicPem(key.privateKey) },
    };
    const statement: Statement = { _type: STATEMENT_TYPE, subject, predicateType: PREDICATE_TYPE, predicate };
    await writeWhole(join(folder, MANIFEST_FILE), indented(seal(statement, key.privateKey)));
  });
}

/** The manifest comes first, so that a run that is half removed has none. */
async function ownFiles(folder: string, names: readonly string[]): Promise<string[]> {
  const statement = await readUntrusted(join(folder, MANIFEST_FILE), MOST_MANIFEST_BYTES)
    .then((bytes) => statementOf(parseEnvelope(bytes)))
    .catch(() => undefined);
  const own = statement ? [MANIFEST_FILE] : [];
  for (const name of names.filter((each) => each !== MANIFEST_FILE)) {
    const planned = statement?.predicate.planned.some(({ id }) => proofFileName(id) === name);
    if (planned || (await isProofOfItsName(folder, name))) own.push(name);
  }
  return own;
}

/** A copy that somebody saved under another name is theirs. */
function isProofOfItsName(folder: string, name: string): Promise<boolean> {
  return readUntrusted(join(folder, name), MOST_PROOF_BYTES)
    .then((bytes) => proofFileName(parseProof(bytes).id) === name)
    .catch(() => false);
}

async function inOutFolder<Result>(folder: string, work: () => Promise<Result>): Promise<Result> {
  try {
    return await work();
  } catch (cause) {
    const message = `Cannot write the run to ${folder}: ${fileProblem(cause)}. Mend that, or give --out another folder.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}

function indented(value: unknown): string {
  return `${JSON.stringify(value, null, 2)}\n`;
}

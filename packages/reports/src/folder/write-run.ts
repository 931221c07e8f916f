import { access, constants, mkdir, readdir, rm } from "node:fs/promises";
import { join } from "node:path";
import {
  type Attempt,
  isReportName,
  isRunFileName,
  judge,
  MANIFEST_FILE,
  MOST_MANIFEST_BYTES,
  MOST_PROOF_BYTES,
  parseEnvelope,
  parseProof,
  PREDICATE_TYPE,
  type Proof,
  PROOF_FORMAT,
  PROOF_SUFFIX,
  proofFileName,
  readUntrusted,
  type Run,
  scenarioDigest,
  type ScenarioWithChecks,
  sha256,
  statementOf,
  subjectOf,
  recordedPath,
} from "@laneproof/verify";
import { signerOf, type SigningKey } from "../signing/signing-key.ts";
import { locationsOf } from "./locations.ts";
import { indented, inOutFolder, isOwnReport } from "./write-files.ts";
import { signFiles } from "./write-signed.ts";

/** What is known of a run when it starts. */
export interface RunStart extends Omit<Run, "finishedAt" | "planned" | "signer"> {
  readonly key: SigningKey;
  readonly hostKeyCustody?: Proof["environment"]["hostKeyCustody"];
  readonly versions: Readonly<Record<string, string>>;
}

export function composeProof(
  run: RunStart,
  definition: ScenarioWithChecks,
  attempts: readonly Attempt[],
): Proof {
  const { id, version, guarantee, parameters, nonClaims } = definition.scenario;
  const { checks, ...decision } = judge(definition, attempts, run.repeat);
  return {
    format: PROOF_FORMAT,
    id,
    ...decision,
    guarantee,
    parameters,
    nonClaims,
    scenarioVersion: version,
    scenarioDigest: scenarioDigest(definition.scenario),
    ...definition.given,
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
      hostKeyCustody: run.hostKeyCustody,
    },
    checks,
    attempts: [...attempts],
  };
}

/** A task for an agent, in a run that has no agent. */
export function listTask(run: RunStart, definition: ScenarioWithChecks): Proof {
  const reason = "It is a task for an agent, and none was given. Run it with --agent 'COMMAND'.";
  return { ...composeProof(run, definition, []), reason, listedOnly: true };
}

/**
 * Makes `folder` ready for a run of these scenarios, by removing an earlier run's files and nothing else.
 * Gives the names of other people's files that look like proofs, which `verify` will not accept.
 */
export function clearRun(folder: string, ids: readonly string[]): Promise<string[]> {
  return inOutFolder(folder, async () => {
    await mkdir(folder, { recursive: true });
    await access(folder, constants.W_OK);
    const names = (await readdir(folder)).filter(isRunFileName);
    const own = await ownFiles(folder, names);
    const foreign = names.filter((name) => !own.includes(name));
    const inTheWay = foreign.find(
      (name) => !name.endsWith(PROOF_SUFFIX) || ids.map(proofFileName).includes(name),
    );
    if (inTheWay) throw new Error(`${inTheWay} is there and is not a file that laneproof wrote`);
    for (const name of own) await rm(join(folder, name), { force: true });
    return foreign;
  });
}

export async function writeRun(folder: string, start: RunStart, proofs: readonly Proof[]): Promise<void> {
  const { key, versions: _versions, hostKeyCustody: _custody, ...known } = start;
  const run: Run = {
    ...known,
    finishedAt: new Date().toISOString(),
    planned: proofs.map(({ id, scenarioDigest }) => ({ id, scenarioDigest })),
    locations: await locationsOf(proofs, subjectOf(start, proofs)),
    signer: signerOf(key),
  };
  const files = new Map(proofs.map((proof) => [proofFileName(proof.id), indented(proof)]));
  const write = await signFiles({ kind: "run", run, proofs }, files, key);
  await write(folder);
}

/** What a run records of the policy that it proves. `gate` compares the digest with the released file's. */
export function policyFacts(file: string, bytes: Uint8Array): NonNullable<Run["policy"]> {
  return { file: recordedPath(file), digest: `sha256:${sha256(bytes)}` };
}

/** The manifest is listed first and so deleted first: a half-deleted run has none, and never verifies. */
async function ownFiles(folder: string, names: readonly string[]): Promise<string[]> {
  const statement = await readUntrusted(join(folder, MANIFEST_FILE), MOST_MANIFEST_BYTES)
    .then((bytes) => statementOf(parseEnvelope(bytes)))
    .catch(() => undefined);
  const run = statement?.predicateType === PREDICATE_TYPE ? statement.predicate : undefined;
  const own = run ? [MANIFEST_FILE] : [];
  for (const name of names.filter((each) => each !== MANIFEST_FILE)) {
    const planned = run?.planned.some(({ id }) => proofFileName(id) === name);
    if (
      planned ||
      (await (isReportName(name) ? isOwnReport(join(folder, name)) : isProofOfItsName(folder, name)))
    )
      own.push(name);
  }
  return own;
}

/** A proof that a user copied to another name is not laneproof's to delete. */
function isProofOfItsName(folder: string, name: string): Promise<boolean> {
  return readUntrusted(join(folder, name), MOST_PROOF_BYTES)
    .then((bytes) => proofFileName(parseProof(bytes).id) === name)
    .catch(() => false);
}

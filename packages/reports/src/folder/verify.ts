import type { KeyObject } from "node:crypto";
import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { isDeepStrictEqual } from "node:util";
import { LaneproofError } from "@laneproof/core";
import { type Catalogue, loadCatalogue } from "../catalogue.ts";
import { isSignedBy, MOST_MANIFEST_BYTES, parseEnvelope, statementOf } from "../envelope.ts";
import { sha256 } from "../format/digest.ts";
import { MANIFEST_FILE, type Run, type Statement } from "../format/manifest.ts";
import { type Proof, PROOF_SUFFIX, proofFileName } from "../format/proof.ts";
import { scenarioDigest } from "../format/scenario.ts";
import { keyId } from "../keys.ts";
import { type Claimed, judge, type Judgement, worstVerdict } from "../verdict.ts";
import { fileProblem, readUntrusted } from "./files.ts";
import { MOST_PROOF_BYTES, parseProof } from "./read-proof.ts";

export interface Problem {
  readonly file: string;
  readonly cause: string;
}

/** A proof as `verify` judged it. Nothing here is taken from what the file says of itself. */
export type JudgedProof = Judgement & { readonly id: string };

export interface Verification {
  /** `not-intact` if there is any problem. Otherwise the worst of the proofs' verdicts. */
  readonly verdict: "pass" | "fail" | "inconclusive" | "not-intact";
  readonly signature: "valid" | "invalid" | "not-checked";
  readonly problems: readonly Problem[];
  readonly run: Run | null;
  readonly proofs: readonly JudgedProof[];
}

/**
 * Checks a run's folder, which may be hostile, and works every verdict out again from its evidence.
 * With `key`, the manifest must carry that key's signature. It throws only if the folder cannot be listed.
 */
export async function verifyRun(folder: string, { key }: { key?: KeyObject } = {}): Promise<Verification> {
  const catalogue = loadCatalogue();
  const names = await listFolder(folder);
  const problems: Problem[] = [];
  const noting = <Result>(file: string, step: () => Promise<Result>): Promise<Result | undefined> =>
    step().catch((error: unknown) => {
      if (!(error instanceof LaneproofError)) throw error;
      return void problems.push({ file, cause: error.message });
    });

  const statement = await noting(MANIFEST_FILE, () => readManifest(folder, names, key));
  if (!statement) {
    return {
      verdict: "not-intact",
      signature: key ? "invalid" : "not-checked",
      problems,
      run: null,
      proofs: [],
    };
  }
  problems.push(...gapsInPlan(statement, catalogue), ...unlistedProofs(statement, names));

  const proofs: JudgedProof[] = [];
  for (const { name, digest } of statement.subject) {
    await noting(name, async () => {
      const bytes = await readListed(folder, names, name, digest.sha256);
      if (name.endsWith(PROOF_SUFFIX))
        proofs.push(rejudge(name, parseProof(bytes), statement.predicate, catalogue));
    });
  }
  return {
    verdict: problems.length > 0 ? "not-intact" : worstVerdict(proofs.map(({ verdict }) => verdict)),
    signature: key ? "valid" : "not-checked",
    problems,
    run: statement.predicate,
    proofs,
  };
}

async function listFolder(folder: string): Promise<Set<string>> {
  try {
    return new Set(await readdir(folder));
  } catch (cause) {
    const message = `Cannot read the folder ${folder}: ${fileProblem(cause)}. Give the folder that "laneproof prove" wrote.`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}

async function readManifest(folder: string, names: Set<string>, key?: KeyObject): Promise<Statement> {
  if (!names.has(MANIFEST_FILE))
    refuse("The manifest is missing: this is not a run's folder, or the run was cut short.");
  const envelope = parseEnvelope(await readUntrusted(join(folder, MANIFEST_FILE), MOST_MANIFEST_BYTES));
  if (key && !isSignedBy(envelope, key)) {
    refuse(
      `It has no valid signature by the key ${keyId(key)}: another key signed it, or it was changed afterwards.`,
    );
  }
  const statement = statementOf(envelope);
  const listed = statement.subject.map(({ name }) => name.toLowerCase());
  if (new Set(listed).size < listed.length) refuse("It lists a file twice.");
  return statement;
}

function gapsInPlan({ subject, predicate }: Statement, { suites }: Catalogue): Problem[] {
  const listed = new Set(subject.map(({ name }) => name));
  const promised = [
    ...predicate.planned.map(({ id }) => id),
    ...(suites.get(predicate.suite ?? "")?.scenarios ?? []),
  ];
  return [...new Set(promised.map(proofFileName))]
    .filter((file) => !listed.has(file))
    .map((file) => ({
      file,
      cause: "It is part of the run's plan or suite, but is missing from the manifest.",
    }));
}

function unlistedProofs({ subject }: Statement, names: Set<string>): Problem[] {
  const listed = new Set(subject.map(({ name }) => name));
  return [...names]
    .filter((name) => name.toLowerCase().endsWith(PROOF_SUFFIX) && !listed.has(name))
    .map((file) => ({ file, cause: "It is not listed in the manifest, so it is no part of this run." }));
}

async function readListed(folder: string, names: Set<string>, name: string, digest: string): Promise<Buffer> {
  if (!names.has(name)) refuse("The manifest lists it, but it is missing.");
  const bytes = await readUntrusted(join(folder, name), MOST_PROOF_BYTES);
  if (sha256(bytes) !== digest)
    refuse("Its digest is not the one in the manifest: it was changed after signing.");
  return bytes;
}

function rejudge(name: string, proof: Proof, run: Run, catalogue: Catalogue): JudgedProof {
  requirePartOfRun(name, proof, run);
  const judgement = judge(knownScenario(proof, catalogue), proof.attempts, proof.repeat);
  if (judgement.verdict !== proof.verdict) {
    refuse(
      `Its verdict is "${proof.verdict}", but its evidence gives "${judgement.verdict}". ${judgement.reason}`,
    );
  }
  const results = ({ checks }: Judgement): unknown[] =>
    checks.map(({ id, required, result, control, offered = true }) => [
      id,
      required,
      result,
      control,
      offered,
    ]);
  if (!isDeepStrictEqual(results(proof), results(judgement))) {
    refuse("Its checks do not have the results that its evidence gives.");
  }
  if (judgement.traceId !== proof.traceId) refuse("Its traceId is not that of the attempt that decided it.");
  return { id: proof.id, ...judgement };
}

function requirePartOfRun(name: string, proof: Proof, run: Run): void {
  if (name !== proofFileName(proof.id))
    refuse(`It holds the proof of ${proof.id}, not the one that it is named for.`);
  const planned = run.planned.find(({ id }) => id === proof.id) ?? refuse("The run did not plan it.");
  const agreements = {
    runId: proof.runId === run.runId,
    target: proof.target === run.target,
    repeat: proof.repeat === run.repeat,
    commit: proof.environment.commit === run.commit && proof.environment.dirty === run.dirty,
    scenarioDigest: proof.scenarioDigest === planned.scenarioDigest,
  };
  for (const [field, agrees] of Object.entries(agreements)) {
    if (!agrees) refuse(`Its ${field} is not the manifest's: it comes from another run.`);
  }
  if (new Set(proof.attempts.map(({ traceId }) => traceId)).size < proof.attempts.length) {
    refuse("It holds the same attempt twice.");
  }
}

/** Checks and parameters come from this package, so a file cannot weaken what it is judged by. */
function knownScenario(proof: Proof, catalogue: Catalogue): Claimed {
  const advice = "Verify it with the version of laneproof that its environment names.";
  const claimed =
    catalogue.scenarios.get(proof.id) ?? refuse(`This laneproof has no checks for ${proof.id}. ${advice}`);
  if (proof.scenarioDigest !== scenarioDigest(claimed.scenario)) {
    refuse(`Its scenario is not the ${proof.id} that this laneproof ships. ${advice}`);
  }
  for (const field of ["guarantee", "parameters", "nonClaims"] as const) {
    if (!isDeepStrictEqual(proof[field], claimed.scenario[field]))
      refuse(`Its "${field}" is not the scenario's.`);
  }
  return claimed;
}

function refuse(cause: string): never {
  throw new LaneproofError("INVALID", cause);
}

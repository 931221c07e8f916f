import type { KeyObject } from "node:crypto";
import { join } from "node:path";
import { LaneproofError, type LaneRecord } from "@laneproof/core";
import type { Catalogue } from "../catalogue/catalogue.ts";
import { listFolder, readUntrusted, refuse } from "../files/read.ts";
import { sha256 } from "../format/digest.ts";
import { isReportName } from "../format/file-names.ts";
import {
  type Envelope,
  MANIFEST_FILE,
  PREDICATE_TYPE,
  type Run,
  type Statement,
} from "../format/manifest.ts";
import { MOST_PROOF_BYTES, parseProof, parseRecord } from "../format/parse.ts";
import { type Proof, PROOF_SUFFIX, proofFileName } from "../format/proof.ts";
import { isSignedBy, MOST_MANIFEST_BYTES, parseEnvelope, statementOf } from "../signature/envelope.ts";
import { keyId } from "../signature/keys.ts";
import type { Contents, Integrity, Problem } from "./contents.ts";
import { canRejudge, rejudge, requirePartOfRun } from "./rejudge.ts";

export const MOST_FOLDER_BYTES = 256 * 2 ** 20;
export const NO_SIGNATURE = "It has no valid signature";

/** All that is trusted. Nothing in a folder is. */
export interface Trust {
  /** One of them must have signed the manifest. With none, no signature is checked. */
  readonly keys: readonly KeyObject[];
  /** The scenarios and checks by which the evidence is judged. */
  readonly catalogue: Catalogue;
}

interface Manifest {
  readonly envelope: Envelope;
  readonly statement: Statement;
  readonly signedBy: string | null;
}

/** `files` has the checked bytes of every listed file that is not a report. */
export type OpenedFolder = Contents & Integrity & Manifest & { readonly files: ReadonlyMap<string, Buffer> };
export type Inspection = OpenedFolder | (Integrity & { readonly kind: "unreadable" });

/** A folder that is being read. Each step adds the problems that it finds. */
interface Folder {
  readonly path: string;
  readonly names: ReadonlySet<string>;
  readonly problems: Problem[];
}

/** Checks a whole folder, which may be hostile. It throws only if the folder cannot be listed. */
export async function inspectFolder(path: string, trust: Trust): Promise<Inspection> {
  const found = await inspectEvidence(path, trust);
  if (found.kind === "unreadable" || found.problems.length > 0) return found;
  return { ...found, problems: await checkReports(path, found.statement) };
}

/** Checks everything but the reports, and works out again every verdict whose scenario it has. */
export async function inspectEvidence(path: string, { keys, catalogue }: Trust): Promise<Inspection> {
  const folder = await openFolder(path);
  const { problems } = folder;
  const manifest = await checkFile(folder, MANIFEST_FILE, () => readManifest(folder, keys));
  if (!manifest) return { kind: "unreadable", problems, signedBy: null };

  const files = await readListedEvidence(folder, manifest.statement);
  problems.push(...unlistedEvidence(folder, manifest.statement));
  const contents = await judgeContents(folder, files, manifest.statement, catalogue);
  return { ...contents, ...manifest, problems, files };
}

/** A report is trusted by its signed digest alone. It is neither parsed nor rendered again. */
export async function checkReports(path: string, { subject }: Statement): Promise<Problem[]> {
  const folder = await openFolder(path);
  for (const listed of subject.filter(({ name }) => isReportName(name))) {
    await checkFile(folder, listed.name, () =>
      readListed(folder, listed, MOST_FOLDER_BYTES).catch((error: LaneproofError) =>
        refuse(`${error.message} Restore it with "laneproof report".`),
      ),
    );
  }
  const unlisted = [...folder.names]
    .filter((file) => isReportName(file) && !subject.some(({ name }) => name === file))
    .map((file) => ({ file, cause: "It is not listed in the manifest, so nobody signed it. Move it away." }));
  return [...folder.problems, ...unlisted];
}

async function openFolder(path: string): Promise<Folder> {
  return { path, names: await listFolder(path), problems: [] };
}

/** Runs `check`, and records its refusal as a problem of `file`. */
async function checkFile<Result>(
  { problems }: Folder,
  file: string,
  check: () => Result | Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await check();
  } catch (error) {
    if (!(error instanceof LaneproofError)) throw error;
    return void problems.push({ file, cause: error.message });
  }
}

/** The signature is checked before the statement is parsed. */
async function readManifest({ path, names }: Folder, keys: readonly KeyObject[]): Promise<Manifest> {
  if (!names.has(MANIFEST_FILE))
    refuse("The manifest is missing: this is not a run's folder, or the run was cut short.");
  const envelope = parseEnvelope(await readUntrusted(join(path, MANIFEST_FILE), MOST_MANIFEST_BYTES));
  const signer = keys.find((key) => isSignedBy(envelope, key));
  if (keys.length > 0 && !signer) {
    const wanted = keys.map(keyId).join(" or ");
    refuse(`${NO_SIGNATURE} by the key ${wanted}: another key signed it, or it was changed afterwards.`);
  }
  const statement = statementOf(envelope);
  const listed = statement.subject.map(({ name }) => name.toLowerCase());
  if (new Set(listed).size < listed.length) refuse("It lists a file twice.");
  return { envelope, statement, signedBy: signer ? keyId(signer) : null };
}

async function readListedEvidence(folder: Folder, { subject }: Statement): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  let total = 0;
  const count = ({ length }: Buffer): void => {
    total += length;
    if (total > MOST_FOLDER_BYTES) refuse(`With it, the folder is larger than ${MOST_FOLDER_BYTES} bytes.`);
  };
  for (const listed of subject.filter(({ name }) => !isReportName(name))) {
    const bytes = await checkFile(folder, listed.name, () =>
      readListed(folder, listed, MOST_PROOF_BYTES, count),
    );
    if (total > MOST_FOLDER_BYTES) return new Map();
    if (bytes) files.set(listed.name, bytes);
  }
  return files;
}

/** `onRead` also sees a file whose digest is wrong, so that such files count toward the folder's limit. */
async function readListed(
  { path, names }: Folder,
  { name, digest }: Statement["subject"][number],
  mostBytes: number,
  onRead?: (bytes: Buffer) => void,
): Promise<Buffer> {
  if (!names.has(name)) refuse("The manifest lists it, but it is missing.");
  const bytes = await readUntrusted(join(path, name), mostBytes);
  onRead?.(bytes);
  if (sha256(bytes) !== digest.sha256)
    refuse("Its digest is not the one in the manifest: it was changed after signing.");
  return bytes;
}

function unlistedEvidence({ names }: Folder, { subject, predicateType }: Statement): Problem[] {
  const listed = new Set([MANIFEST_FILE, ...subject.map(({ name }) => name)]);
  const [suffix, cause] =
    predicateType === PREDICATE_TYPE
      ? [PROOF_SUFFIX, "It is not listed in the manifest, so it is no part of this run."]
      : [".json", "It is not listed in the manifest. Move it away, or sign the folder again."];
  return [...names]
    .filter((name) => name.toLowerCase().endsWith(suffix) && !listed.has(name) && !isReportName(name))
    .map((file) => ({ file, cause }));
}

async function judgeContents(
  folder: Folder,
  files: ReadonlyMap<string, Buffer>,
  statement: Statement,
  catalogue: Catalogue,
): Promise<Contents> {
  if (statement.predicateType !== PREDICATE_TYPE)
    return {
      kind: "records",
      signer: statement.predicate.signer,
      records: await parseRecords(folder, files),
    };
  const run = statement.predicate;
  folder.problems.push(...gapsInPlan(statement.subject, run, catalogue));
  const proofs: Proof[] = [];
  const notRejudged: string[] = [];
  for (const [name, bytes] of files) {
    if (!name.toLowerCase().endsWith(PROOF_SUFFIX)) continue;
    await checkFile(folder, name, () => {
      const proof = parseProof(bytes);
      requirePartOfRun(name, proof, run);
      if (canRejudge(proof, catalogue)) return void proofs.push(rejudge(proof, catalogue));
      proofs.push(proof);
      notRejudged.push(proof.id);
    });
  }
  return { kind: "run", run, proofs, notRejudged };
}

function gapsInPlan(subject: Statement["subject"], run: Run, { suites }: Catalogue): Problem[] {
  const listed = new Set(subject.map(({ name }) => name));
  const elsewhere = new Set(run.shard?.plan);
  const promised = [
    ...run.planned.map(({ id }) => id),
    ...(suites.get(run.suite ?? "")?.scenarios ?? []).filter((id) => !elsewhere.has(id)),
  ];
  return [...new Set(promised.map(proofFileName))]
    .filter((file) => !listed.has(file))
    .map((file) => ({
      file,
      cause: "It is part of the run's plan or suite, but is missing from the manifest.",
    }));
}

async function parseRecords(folder: Folder, files: ReadonlyMap<string, Buffer>): Promise<LaneRecord[]> {
  const records: LaneRecord[] = [];
  for (const [name, bytes] of files) await checkFile(folder, name, () => records.push(parseRecord(bytes)));
  if (records.length + folder.problems.length === 0)
    folder.problems.push({ file: MANIFEST_FILE, cause: "It lists no record." });
  return records;
}

import type { KeyObject } from "node:crypto";
import { join } from "node:path";
import { LaneproofError, type LaneRecord } from "@laneproof/core";
import { type Catalogue, loadCatalogue } from "../catalogue.ts";
import { type Contents, type Problem, signerIn, type Standing } from "../contents.ts";
import { isSignedBy, MOST_MANIFEST_BYTES, parseEnvelope, statementOf } from "../envelope.ts";
import { sha256 } from "../format/digest.ts";
import {
  type Envelope,
  MANIFEST_FILE,
  PREDICATE_TYPE,
  type Run,
  type Statement,
} from "../format/manifest.ts";
import { type Proof, PROOF_SUFFIX, proofFileName } from "../format/proof.ts";
import { keyId, namedKey } from "../keys.ts";
import { isViewName, renderViews } from "../views/views.ts";
import { listFolder, readUntrusted, refuse } from "./files.ts";
import { MOST_PROOF_BYTES, parseProof, parseRecord } from "./read-proof.ts";
import { rejudge } from "./rejudge.ts";

export const MOST_FOLDER_BYTES = 256 * 2 ** 20;

interface Manifest {
  readonly envelope: Envelope;
  readonly statement: Statement;
  readonly signedBy: string | null;
}

/** `files` has the checked bytes of every listed file that is not a view. */
export type Opened = Contents & Standing & Manifest & { readonly files: ReadonlyMap<string, Buffer> };
export type Inspection = Opened | (Standing & { readonly kind: "unreadable" });

/**
 * Reads a folder that may be hostile, and works every verdict out again. If there are `keys`, one of them must
 * have signed it. It reads no view, since those can be made again. It throws only if the folder cannot be listed.
 */
export async function inspect(folder: string, keys: readonly KeyObject[]): Promise<Inspection> {
  const names = await listFolder(folder);
  const problems: Problem[] = [];
  const manifest = await noting(problems, MANIFEST_FILE, () => readManifest(folder, names, keys));
  if (!manifest) return { kind: "unreadable", problems, signedBy: null };

  const { statement } = manifest;
  const files = await readListed(folder, names, statement, problems);
  problems.push(...unlistedFiles(statement, names));
  const contents: Contents =
    statement.predicateType === PREDICATE_TYPE
      ? { kind: "run", run: statement.predicate, proofs: await proofsIn(files, statement, problems) }
      : { kind: "records", signer: statement.predicate.signer, records: await recordsIn(files, problems) };
  return { ...contents, ...manifest, problems, files };
}

/** As `inspect`, and each view must be the one that was signed, or the one that `report` would write now. */
export async function inspectWithViews(folder: string, keys: readonly KeyObject[]): Promise<Inspection> {
  const opened = await inspect(folder, keys);
  if (opened.kind === "unreadable" || opened.problems.length > 0) return opened;
  const signed = new Map(opened.statement.subject.map(({ name, digest }) => [name, digest.sha256]));
  const again = 'Write it again with "laneproof report".';
  const problems: Problem[] = [];
  for (const name of new Set([...signed.keys(), ...(await listFolder(folder))].filter(isViewName))) {
    await noting(problems, name, async () => {
      const digest = sha256(
        await readUntrusted(join(folder, name), MOST_FOLDER_BYTES).catch((error: LaneproofError) =>
          refuse(`${error.message} ${again}`),
        ),
      );
      if (digest === signed.get(name) || (await isFreshView(opened, name, digest))) return;
      refuse(`It is neither what was signed nor what the evidence gives, so it was changed. ${again}`);
    });
  }
  return { ...opened, problems };
}

/** For commands that sign what they read: the folder must be intact, and no edit may be signed away. */
export async function openIntact(folder: string, keys: readonly KeyObject[]): Promise<Opened> {
  const opened = await inspect(folder, keys);
  if (opened.kind === "unreadable" || opened.problems.length > 0) throw notIntact(folder, opened.problems);
  const named = namedKey(signerIn(opened));
  const unchecked = opened.signedBy === null && opened.envelope.signatures.length > 0;
  if (!unchecked || (named && isSignedBy(opened.envelope, named))) return opened;
  throw notIntact(folder, [{ file: MANIFEST_FILE, cause: "It was changed after it was signed." }]);
}

function notIntact(folder: string, problems: readonly Problem[]): LaneproofError {
  const lines = problems
    .map(({ file, cause }) => `\n  ${`${file}: ${cause}`.replaceAll("\n", " ")}`)
    .join("");
  const message = `${folder} is not intact, so nothing was written. Restore its files, or prove again.${lines}`;
  return new LaneproofError("REFUSED", message);
}

async function isFreshView(opened: Opened, name: string, digest: string): Promise<boolean> {
  const named = namedKey(signerIn(opened));
  const truly = named && isSignedBy(opened.envelope, named) ? keyId(named) : null;
  for (const signedBy of new Set([null, truly, opened.signedBy])) {
    const view = (await renderViews({ ...opened, signedBy }, [name])).get(name);
    if (view !== undefined && sha256(view) === digest) return true;
  }
  return false;
}

async function noting<Result>(
  problems: Problem[],
  file: string,
  step: () => Result | Promise<Result>,
): Promise<Result | undefined> {
  try {
    return await step();
  } catch (error) {
    if (!(error instanceof LaneproofError)) throw error;
    return void problems.push({ file, cause: error.message });
  }
}

async function readManifest(
  folder: string,
  names: Set<string>,
  keys: readonly KeyObject[],
): Promise<Manifest> {
  if (!names.has(MANIFEST_FILE))
    refuse("The manifest is missing: this is not a run's folder, or the run was cut short.");
  const envelope = parseEnvelope(await readUntrusted(join(folder, MANIFEST_FILE), MOST_MANIFEST_BYTES));
  const signer = keys.find((key) => isSignedBy(envelope, key));
  if (keys.length > 0 && !signer) {
    const wanted = keys.map(keyId).join(" or ");
    refuse(
      `It has no valid signature by the key ${wanted}: another key signed it, or it was changed afterwards.`,
    );
  }
  const statement = statementOf(envelope);
  const listed = statement.subject.map(({ name }) => name.toLowerCase());
  if (new Set(listed).size < listed.length) refuse("It lists a file twice.");
  return { envelope, statement, signedBy: signer ? keyId(signer) : null };
}

async function readListed(
  folder: string,
  names: Set<string>,
  { subject }: Statement,
  problems: Problem[],
): Promise<Map<string, Buffer>> {
  const files = new Map<string, Buffer>();
  let total = 0;
  for (const { name, digest } of subject.filter((listed) => !isViewName(listed.name))) {
    await noting(problems, name, async () => {
      if (!names.has(name)) refuse("The manifest lists it, but it is missing.");
      const bytes = await readUntrusted(join(folder, name), MOST_PROOF_BYTES);
      total += bytes.length;
      if (total > MOST_FOLDER_BYTES) refuse(`With it, the folder is larger than ${MOST_FOLDER_BYTES} bytes.`);
      if (sha256(bytes) !== digest.sha256)
        refuse("Its digest is not the one in the manifest: it was changed after signing.");
      files.set(name, bytes);
    });
    if (total > MOST_FOLDER_BYTES) return new Map();
  }
  return files;
}

function unlistedFiles({ subject, predicateType }: Statement, names: Set<string>): Problem[] {
  const listed = new Set([MANIFEST_FILE, ...subject.map(({ name }) => name)]);
  const [suffix, cause] =
    predicateType === PREDICATE_TYPE
      ? [PROOF_SUFFIX, "It is not listed in the manifest, so it is no part of this run."]
      : [".json", "It is not listed in the manifest. Move it away, or sign the folder again."];
  return [...names]
    .filter((name) => name.toLowerCase().endsWith(suffix) && !listed.has(name) && !isViewName(name))
    .map((file) => ({ file, cause }));
}

async function proofsIn(
  files: ReadonlyMap<string, Buffer>,
  { subject, predicate }: Pick<Statement, "subject"> & { predicate: Run },
  problems: Problem[],
): Promise<Proof[]> {
  const catalogue = loadCatalogue();
  problems.push(...gapsInPlan(subject, predicate, catalogue));
  const proofs: Proof[] = [];
  for (const [name, bytes] of files) {
    if (!name.toLowerCase().endsWith(PROOF_SUFFIX)) continue;
    await noting(problems, name, () => proofs.push(rejudge(name, parseProof(bytes), predicate, catalogue)));
  }
  return proofs;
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

async function recordsIn(files: ReadonlyMap<string, Buffer>, problems: Problem[]): Promise<LaneRecord[]> {
  const records: LaneRecord[] = [];
  for (const [name, bytes] of files) await noting(problems, name, () => records.push(parseRecord(bytes)));
  if (records.length + problems.length === 0)
    problems.push({ file: MANIFEST_FILE, cause: "It lists no record." });
  return records;
}

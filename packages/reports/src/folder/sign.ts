import type { KeyObject } from "node:crypto";
import { join } from "node:path";
import { LaneproofError, type LaneRecord, messageOf } from "@laneproof/core";
import {
  type Contents,
  inspectEvidence,
  isReportName,
  listFolder,
  loadCatalogue,
  MANIFEST_FILE,
  MOST_FILES,
  MOST_FOLDER_BYTES,
  MOST_PROOF_BYTES,
  parseRecord,
  PROOF_SUFFIX,
  readUntrusted,
  refuse,
  type Signer,
} from "@laneproof/verify";
import { withoutHome } from "../signing/secrets.ts";
import { signerOf, type SigningKey } from "../signing/signing-key.ts";
import { openIntact } from "./open-intact.ts";
import { signFiles } from "./write-signed.ts";

/**
 * Signs a finished run, whatever its verdict, in place of the signature that it had. In a folder of lane records
 * it signs every record. If there are `signedBy` keys, one of them must have signed the folder before.
 */
export async function signFolder(
  folder: string,
  key: SigningKey,
  signedBy: readonly KeyObject[] = [],
): Promise<Contents> {
  const signer = { ...signerOf(key), signedAt: new Date().toISOString() };
  const names = [...(await listFolder(folder))];
  if (await hasNewRecords(folder, names, signedBy)) return signRecords(folder, names, signer, key);

  const opened = await openIntact(folder, signedBy);
  const contents: Contents =
    opened.kind === "run"
      ? {
          kind: "run",
          run: { ...opened.run, signer },
          proofs: opened.proofs,
          notRejudged: opened.notRejudged,
        }
      : { kind: "records", signer, records: opened.records };
  const listed = opened.statement.subject.map(({ name }) => name);
  const write = await signFiles(contents, opened.files, key);
  await write(folder, listed);
  return contents;
}

/** Whether it has new lane records to sign. They may be added to a signed folder, if no signed record has changed. */
async function hasNewRecords(
  folder: string,
  names: string[],
  signedBy: readonly KeyObject[],
): Promise<boolean> {
  if (!names.includes(MANIFEST_FILE))
    return signedBy.length === 0 && !names.some((name) => name.endsWith(PROOF_SUFFIX));
  const found = await inspectEvidence(folder, { keys: signedBy, catalogue: loadCatalogue() });
  if (found.kind !== "records") return false;
  const listed = new Set([MANIFEST_FILE, ...found.statement.subject.map(({ name }) => name)]);
  return found.problems.length > 0 && found.problems.every(({ file }) => !listed.has(file));
}

async function signRecords(
  folder: string,
  names: string[],
  signer: Signer,
  key: SigningKey,
): Promise<Contents> {
  const candidates = names.filter(
    (name) => /\.json$/i.test(name) && name !== MANIFEST_FILE && !isReportName(name),
  );
  if (candidates.length === 0) {
    refuse(
      `${folder} holds no run and no lane record. Give a folder that "prove" wrote, or a lane's "evidence" folder.`,
    );
  }
  const tooMuch = `${folder} holds more than ${MOST_FILES - 1} records or ${MOST_FOLDER_BYTES} bytes. Divide it.`;
  if (candidates.length >= MOST_FILES) refuse(tooMuch);

  const files = new Map<string, string>();
  const records: LaneRecord[] = [];
  let total = 0;
  for (const name of candidates) {
    const [text, record] = await readRecord(folder, name);
    if ((total += Buffer.byteLength(text)) > MOST_FOLDER_BYTES) refuse(tooMuch);
    files.set(name, text);
    records.push(record);
  }
  const contents: Contents = { kind: "records", signer, records };
  const write = await signFiles(contents, files, key);
  await write(folder);
  return contents;
}

/** A record names its lane's folders. A signed record goes to other people, so the home folder in them becomes `~`. */
async function readRecord(folder: string, name: string): Promise<[text: string, record: LaneRecord]> {
  try {
    if (!/^[A-Za-z0-9][\w.-]{0,127}$/.test(name)) refuse("Its name has more than letters, digits and ._-.");
    const bytes = await readUntrusted(join(folder, name), MOST_PROOF_BYTES);
    parseRecord(bytes);
    const text = withoutHome(bytes.toString());
    return [text, parseRecord(Buffer.from(text))];
  } catch (cause) {
    const message = `${join(folder, name)} is not a lane record, so nothing was signed. Move it away. ${messageOf(cause)}`;
    throw new LaneproofError("INVALID", message, { cause });
  }
}

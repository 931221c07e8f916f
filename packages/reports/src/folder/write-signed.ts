import { sign } from "node:crypto";
import { join } from "node:path";
import { sealEnvelope } from "@laneproof/core";
import {
  type Contents,
  type Envelope,
  keyId,
  MANIFEST_FILE,
  PAYLOAD_TYPE,
  PREDICATE_TYPE,
  RECORDS_PREDICATE_TYPE,
  sha256,
  type Statement,
  STATEMENT_TYPE,
} from "@laneproof/verify";
import { renderReports } from "../render/reports.ts";
import { requireNoSecret } from "../signing/secrets.ts";
import type { SigningKey } from "../signing/signing-key.ts";
import { indented, inOutFolder, writeAtomically, writeReportFiles } from "./write-files.ts";

/**
 * Scans `files` for secrets, writes them and their reports, and signs last: a folder without a manifest never verifies.
 * Reports are not scanned, since they hold nothing but what the files and the predicate do.
 * `replaced` names the files of the folder's earlier manifest.
 */
export async function writeSigned(
  folder: string,
  contents: Contents,
  files: ReadonlyMap<string, string | Buffer>,
  key: SigningKey,
  replaced: readonly string[] = [],
): Promise<void> {
  const claim =
    contents.kind === "run"
      ? ({ predicateType: PREDICATE_TYPE, predicate: contents.run } as const)
      : ({ predicateType: RECORDS_PREDICATE_TYPE, predicate: { signer: contents.signer } } as const);
  for (const [name, content] of files) await requireNoSecret(name, content.toString());
  await requireNoSecret(MANIFEST_FILE, indented(claim));

  const reports = await renderReports(contents);
  const subject = [...files, ...reports].map(([name, content]) => ({
    name,
    digest: { sha256: sha256(content) },
  }));
  const statement: Statement = { _type: STATEMENT_TYPE, subject, ...claim };
  await writeReportFiles(folder, reports, replaced);
  await inOutFolder(folder, async () => {
    for (const [name, content] of files) await writeAtomically(join(folder, name), content);
    await writeAtomically(join(folder, MANIFEST_FILE), indented(seal(statement, key)));
  });
}

function seal(statement: Statement, { privateKey }: SigningKey): Envelope {
  return sealEnvelope(PAYLOAD_TYPE, statement, {
    keyId: keyId(privateKey),
    sign: (bytes) => sign(null, bytes, privateKey),
  });
}

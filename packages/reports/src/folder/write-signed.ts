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

/** Writes the files and their reports, and the manifest last: a folder without one never verifies. */
type Write = (folder: string, earlierFiles?: readonly string[]) => Promise<void>;

/**
 * Scans `files` for secrets, renders their reports and signs the whole, in memory, so that a refusal changes no folder.
 * Reports are not scanned, since they hold nothing but what the files and the predicate do.
 */
export async function signFiles(
  contents: Contents,
  files: ReadonlyMap<string, string | Buffer>,
  key: SigningKey,
): Promise<Write> {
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
  const manifest = indented(seal(statement, key));
  return async (folder, earlierFiles = []) => {
    await writeReportFiles(folder, reports, earlierFiles);
    await inOutFolder(folder, async () => {
      for (const [name, content] of files) await writeAtomically(join(folder, name), content);
      await writeAtomically(join(folder, MANIFEST_FILE), manifest);
    });
  };
}

function seal(statement: Statement, { privateKey }: SigningKey): Envelope {
  return sealEnvelope(PAYLOAD_TYPE, statement, {
    keyId: keyId(privateKey),
    sign: (bytes) => sign(null, bytes, privateKey),
  });
}

import type { KeyObject } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import {
  checkReports,
  folderVerdict,
  type FolderVerdict,
  inspectEvidence,
  type Inspection,
  isReportName,
  loadCatalogue,
  MANIFEST_FILE,
  MOST_FOLDER_BYTES,
  type OpenedFolder,
  type Problem,
  refuse,
  REPORT_FILE,
  sha256,
  type Trust,
  runFolders,
} from "@laneproof/verify";
import { renderPage, renderReports } from "../render/reports.ts";
import { inOutFolder, writeReportFiles } from "./write-files.ts";

const CANNOT_RESTORE =
  "It is missing or was changed, and this laneproof does not render the same bytes. Restore it from a copy, " +
  'or add --out FILE for a new page. "laneproof sign" writes new reports and signs them.';

interface Reported {
  readonly written: readonly string[];
  readonly folders: readonly { folder: string; verdict: FolderVerdict; problems: readonly Problem[] }[];
}

/**
 * One folder gets its signed reports back, if any is missing or changed. With `out`, or for several folders, one
 * new page shows what their evidence gives. Nothing that this writes can make a signed folder fail to verify.
 */
export async function writeReport(
  given: readonly string[],
  { keys = [], out }: { keys?: readonly KeyObject[]; out?: string } = {},
): Promise<Reported> {
  const trust = { keys, catalogue: loadCatalogue() };
  const folders = await runFolders(given);
  const only = given.length === 1 ? given[0] : undefined;
  if (out === undefined && only !== undefined && only === folders[0]) return restoreReports(only, trust);
  return writePage(folders, out ?? join(only ?? "", REPORT_FILE), trust);
}

/** Writes a report only if it has the digest that was signed. */
async function restoreReports(folder: string, trust: Trust): Promise<Reported> {
  const found = await inspectEvidence(folder, trust);
  if (found.kind === "unreadable" || found.problems.length > 0)
    return { written: [], folders: [outcomeOf(folder, found)] };

  const damaged = await checkReports(folder, found.statement);
  const rendered = damaged.length > 0 ? await renderReports(found) : new Map<string, string>();
  const restored = new Map<string, string>();
  const problems: Problem[] = [];
  for (const { file, cause } of damaged) {
    const signed = found.statement.subject.find(({ name }) => name === file)?.digest.sha256;
    const text = rendered.get(file);
    if (text !== undefined && sha256(text) === signed) restored.set(file, text);
    else problems.push({ file, cause: signed === undefined ? cause : CANNOT_RESTORE });
  }
  const names = [...restored.keys()];
  await writeReportFiles(folder, restored, names);
  return {
    written: names.map((name) => join(folder, name)),
    folders: [outcomeOf(folder, { ...found, problems })],
  };
}

/** Reads only the folders' evidence. No page is written if a manifest is refused. */
async function writePage(folders: readonly string[], file: string, trust: Trust): Promise<Reported> {
  requireOutsideSignedFiles(file);
  const outcomes: Reported["folders"][number][] = [];
  const opened: OpenedFolder[] = [];
  let total = 0;
  for (const folder of folders) {
    const found = await inspectEvidence(folder, trust);
    outcomes.push(outcomeOf(folder, found));
    if (found.kind === "unreadable") continue;
    opened.push(found);
    for (const bytes of found.files.values()) total += bytes.length;
    if (total > MOST_FOLDER_BYTES) refuse(`The runs hold more than ${MOST_FOLDER_BYTES} bytes. Give fewer.`);
  }
  if (opened.length === 0 || opened.length < folders.length) return { written: [], folders: outcomes };

  await inOutFolder(dirname(file), () => mkdir(dirname(file), { recursive: true }));
  await writeReportFiles(dirname(file), new Map([[basename(file), await renderPage(opened)]]));
  return { written: [file], folders: outcomes };
}

/** Beside a manifest, `verify` reads reports and JSON files. Some file systems ignore the case of a name. */
function requireOutsideSignedFiles(file: string): void {
  const name = basename(file).toLowerCase();
  if ((isReportName(name) || name.endsWith(".json")) && existsSync(join(dirname(file), MANIFEST_FILE)))
    refuse(`A page at ${file} would make the signed folder there fail to verify. Give --out another file.`);
}

function outcomeOf(folder: string, found: Inspection): Reported["folders"][number] {
  return { folder, verdict: folderVerdict(found), problems: found.problems };
}

import { MANIFEST_FILE } from "./manifest.ts";
import { PROOF_SUFFIX } from "./proof.ts";

export const REPORT_FILE = "report.html";

const REPORT_NAMES = [REPORT_FILE, "report.md", "report.junit.xml", "report.sarif", "report.otlp.json"];

/** A report is rendered from a folder's evidence and adds nothing to it. */
export function isReportName(name: string): boolean {
  return REPORT_NAMES.includes(name);
}

/** Whether a run's folder may hold a file of this name. */
export function isRunFileName(name: string): boolean {
  return name === MANIFEST_FILE || name.endsWith(PROOF_SUFFIX) || isReportName(name);
}

import { type Contents, type Integrity, REPORT_FILE } from "@laneproof/verify";

/**
 * The reports that are signed with a folder, by their file names. The same contents always give the same bytes.
 * The renderers load only when they are needed.
 */
export async function renderReports(contents: Contents): Promise<Map<string, string>> {
  const page = await renderPage([{ ...contents, problems: [], signedBy: null }]);
  if (contents.kind === "records") return new Map([[REPORT_FILE, page]]);
  return new Map([
    [REPORT_FILE, page],
    ["report.md", (await import("./markdown.ts")).markdown(contents)],
    ["report.junit.xml", (await import("./junit.ts")).junit(contents)],
    ["report.sarif", (await import("./sarif.ts")).sarif(contents)],
    ["report.otlp.json", (await import("./otlp.ts")).otlp(contents)],
  ]);
}

/** One HTML page for these folders, with the channel-by-target matrix if there is more than one run. */
export async function renderPage(folders: readonly (Contents & Integrity)[]): Promise<string> {
  return (await import("./html/page.tsx")).page(folders);
}

import type { Contents, Standing } from "../contents.ts";

export const REPORT_FILE = "report.html";

const VIEW_NAMES = [REPORT_FILE, "report.md", "report.junit.xml", "report.sarif", "report.otlp.json"];

/** A view is a file that is made from a folder's evidence and adds nothing to it. */
export function isViewName(name: string): boolean {
  return VIEW_NAMES.includes(name);
}

/** The same folder always gives the same bytes. The renderers load only when they are needed. */
export async function renderViews(
  folder: Contents & Standing,
  names: readonly string[] = VIEW_NAMES,
): Promise<Map<string, string>> {
  const renderers: Record<string, () => Promise<string>> = {
    [REPORT_FILE]: () => renderComparison([folder]),
  };
  if (folder.kind === "run") {
    renderers["report.md"] = async () => (await import("./summary.ts")).summary(folder);
    renderers["report.junit.xml"] = async () => (await import("./junit.ts")).junit(folder);
    renderers["report.sarif"] = async () => (await import("./sarif.ts")).sarif(folder);
    renderers["report.otlp.json"] = async () => (await import("./otlp.ts")).otlp(folder);
  }
  const views = new Map<string, string>();
  for (const [name, render] of Object.entries(renderers))
    if (names.includes(name)) views.set(name, await render());
  return views;
}

/** One page for several folders, with the channel-by-target matrix if there is more than one run. */
export async function renderComparison(folders: readonly (Contents & Standing)[]): Promise<string> {
  return (await import("./html/page.tsx")).page(folders);
}

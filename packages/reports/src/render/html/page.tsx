import { readFileSync } from "node:fs";
import { renderToString } from "preact-render-to-string";
import { type Contents, type Integrity, sha256 } from "@laneproof/verify";
import { headlineOf, REPORT_MARK, visible } from "../text/wording.ts";
import { Glossary } from "./glossary.tsx";
import { Matrix } from "./matrix.tsx";
import { Overview } from "./overview.tsx";
import { ProofSection } from "./proof.tsx";
import { Records } from "./records.tsx";

/** One file that needs nothing else. It has no script, and its policy lets it load nothing but its own style. */
export function page(folders: readonly (Contents & Integrity)[]): string {
  const css = readFileSync(new URL("report.css", import.meta.url), "utf8");
  const hash = Buffer.from(sha256(css), "hex").toString("base64");
  const runs = folders
    .map((folder, at) => ({ ...folder, prefix: folders.length > 1 ? `run${at + 1}-` : "" }))
    .filter((folder) => folder.kind === "run");
  const title = [...new Set(folders.map(headlineOf))].join(", ");
  const html = renderToString(
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="generator" content={REPORT_MARK} />
        <meta
          http-equiv="Content-Security-Policy"
          content={`default-src 'none'; style-src 'sha256-${hash}'`}
        />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <title>laneproof: {title}</title>
        <style dangerouslySetInnerHTML={{ __html: css }} />
      </head>
      <body>
        <main>
          {runs.length > 1 && <Matrix runs={runs} />}
          {runs.map((run) => (
            <>
              <Overview folder={run} prefix={run.prefix} />
              {run.proofs.map((proof) => (
                <ProofSection folder={run} proof={proof} prefix={run.prefix} />
              ))}
            </>
          ))}
          {folders.map((folder) => folder.kind === "records" && <Records folder={folder} />)}
          <Glossary />
        </main>
      </body>
    </html>,
  );
  return `<!doctype html>\n${visible(html)}\n`;
}

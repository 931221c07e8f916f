import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { compilePattern, unescapings } from "@laneproof/core";
import type { LocalQuestion } from "./local.worker.ts";

const START_MS = 30_000;

/**
 * Whether each text passes secretlint and the policy's patterns. It runs in a thread that is then thrown away:
 * a pattern can take for ever on a page's title, and secretlint 11 keeps a timing record of every scan.
 */
export async function inspectLocally(
  texts: readonly string[],
  patterns: readonly string[],
  timeoutMs: number,
): Promise<unknown> {
  const worker = new Worker(new URL("local.worker.js", import.meta.url), { execArgv: [] });
  try {
    await once(worker, "message", { signal: AbortSignal.timeout(START_MS) });
    worker.postMessage({
      spellings: texts.map(spellingsOf),
      patterns: patterns.map(compilePattern),
    } satisfies LocalQuestion);
    const [verdicts] = (await once(worker, "message", {
      signal: AbortSignal.timeout(timeoutMs),
    })) as unknown[];
    return verdicts;
  } finally {
    void worker.terminate();
  }
}

/** The decodings of a text. A URL can hide a word behind percent-encoding, or write its spaces as "+". */
function spellingsOf(text: string): string[] {
  const layers = unescapings(text) ?? [text];
  const decoded = (layers.at(-1) ?? text).replaceAll(/(%[89a-f][0-9a-f])+/gi, (run) =>
    Buffer.from(run.replaceAll("%", ""), "hex").toString(),
  );
  return [
    ...new Set([
      ...layers,
      decoded,
      decoded
        .replaceAll("+", " ")
        .normalize("NFKC")
        .replaceAll(/\p{Cf}/gu, ""),
    ]),
  ];
}

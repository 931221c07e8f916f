import { once } from "node:events";
import { Worker } from "node:worker_threads";
import { compilePattern, unescapings } from "@laneproof/core";
import type { LocalQuestion } from "./local.worker.ts";

const START_MS = 30_000;
/** A thread is kept for the next call only while it has scanned few texts, and only for a moment. */
const [MOST_SCANS, IDLE_MS] = [40, 10_000];

interface Thread {
  readonly worker: Worker;
  scans: number;
  idle?: NodeJS.Timeout;
}

/**
 * Asks secretlint and the policy's patterns, one call at a time. They run in a thread that is soon thrown away:
 * a pattern can take for ever on a page's title, and secretlint 11 keeps a timing record of every scan.
 */
export class LocalInspector {
  #kept: Thread | undefined;

  /** Whether each text passes. */
  async inspect(texts: readonly string[], patterns: readonly string[], timeoutMs: number): Promise<unknown> {
    const question: LocalQuestion = {
      spellings: texts.map(spellingsOf),
      patterns: patterns.map(compilePattern),
    };
    const thread = this.#take() ?? (await startThread());
    try {
      thread.worker.postMessage(question);
      const [verdicts] = (await once(thread.worker, "message", {
        signal: AbortSignal.timeout(timeoutMs),
      })) as unknown[];
      thread.scans += texts.length;
      if (thread.scans <= MOST_SCANS) this.#keep(thread);
      return verdicts;
    } finally {
      if (this.#kept !== thread) void thread.worker.terminate();
    }
  }

  #take(): Thread | undefined {
    const thread = this.#kept;
    this.#kept = undefined;
    clearTimeout(thread?.idle);
    thread?.worker.ref();
    return thread;
  }

  #keep(thread: Thread): void {
    thread.worker.unref();
    thread.idle = setTimeout(() => void this.#take()?.worker.terminate(), IDLE_MS).unref();
    this.#kept = thread;
  }
}

async function startThread(): Promise<Thread> {
  const worker = new Worker(new URL("local.worker.js", import.meta.url), { execArgv: [] });
  // A call that is under way hears of an error by itself. One while the thread is kept must not end the host.
  worker.on("error", () => undefined);
  await once(worker, "message", { signal: AbortSignal.timeout(START_MS) }).catch((error: unknown) => {
    void worker.terminate();
    throw error;
  });
  return { worker, scans: 0 };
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

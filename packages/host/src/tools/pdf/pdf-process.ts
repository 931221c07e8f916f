// The process that reads one PDF. A thread parses it, so that this one is free to watch the memory and the host.
import { Worker } from "node:worker_threads";
import type { PdfEnd, PdfJob, PdfMessage } from "./pdf.worker.ts";

/** A thread's own limits do not count buffers, into which a few kilobytes can inflate to gigabytes. */
const MOST_MEMORY_BYTES = 768 * 2 ** 20;
const WATCH_MS = 20;

function die(): void {
  // A plain exit would wait for the thread, which may be deep in zlib.
  process.kill(process.pid, "SIGKILL");
}

function finish(end: PdfEnd): void {
  process.send?.({ kind: "ended", end } satisfies PdfMessage, die);
}

process.once("disconnect", die).on("message", (job: PdfJob) => {
  new Worker(new URL("pdf.worker.js", import.meta.url), { workerData: job })
    .on("message", (message: PdfMessage) => process.send?.(message))
    .on("error", ({ code }: NodeJS.ErrnoException) =>
      finish(code === "ERR_WORKER_OUT_OF_MEMORY" ? "memory" : "broken"),
    )
    .on("exit", () => finish("broken"));
  setInterval(() => process.memoryUsage.rss() > MOST_MEMORY_BYTES && finish("memory"), WATCH_MS);
});

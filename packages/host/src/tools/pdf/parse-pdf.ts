import { fork } from "node:child_process";
import { LaneproofError } from "@laneproof/core";
import { setAwakeTimeout } from "../../runtime/awake-clock.ts";
import { onAbort } from "../../runtime/signals.ts";
import type { PdfEnd, PdfJob, PdfMessage } from "./pdf.worker.ts";

/** Of one call. The rest is for a later call, from another page on. */
const MOST_CHARACTERS = 2_000_000;
const MOST_PAGES = 2000;

export interface PdfText {
  /** How many the PDF has, if it could be opened. */
  pages?: number;
  readonly fromPage: number;
  /** Undefined for a page that is damaged. */
  readonly texts: (string | undefined)[];
  unknownFont: boolean;
  end: PdfEnd | "time" | "length";
}

/** Gives what was read within `timeMs`. It takes a process: one that runs out of memory must not be the host. */
export async function parsePdf(job: PdfJob, timeMs: number, signal: AbortSignal): Promise<PdfText> {
  signal.throwIfAborted();
  const child = fork(new URL("pdf-process.js", import.meta.url), {
    env: {},
    execArgv: ["--disallow-code-generation-from-strings"],
    serialization: "advanced",
    stdio: ["ignore", "ignore", "ignore", "ipc"],
  });
  const read: PdfText = { fromPage: job.fromPage, texts: [], unknownFont: false, end: "broken" };
  const undo: (() => void)[] = [() => child.removeAllListeners("message").kill("SIGKILL")];
  let characters = 0;
  read.end = await new Promise<PdfText["end"]>((resolve, reject) => {
    const timer = setAwakeTimeout(() => resolve("time"), timeMs);
    undo.push(
      () => clearTimeout(timer),
      onAbort(signal, () => resolve("time")),
    );
    child.on("error", (cause) =>
      reject(
        new LaneproofError("INTERNAL", "The host could not start its PDF reader. Try again.", { cause }),
      ),
    );
    child.once("disconnect", () => resolve("memory"));
    child.on("message", (message: PdfMessage) => {
      if (message.kind === "ended") resolve(message.end);
      else if (message.kind === "opened") read.pages = message.pages;
      else if (message.kind === "unknown-font") read.unknownFont = true;
      else if (characters >= MOST_CHARACTERS || read.texts.length >= MOST_PAGES) resolve("length");
      else {
        read.texts.push(message.text);
        characters += message.text?.length ?? 0;
      }
    });
    child.send(job);
  }).finally(() => undo.forEach((step) => step()));
  return read;
}

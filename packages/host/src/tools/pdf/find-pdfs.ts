import { createHash } from "node:crypto";
import { createReadStream } from "node:fs";
import { lstat } from "node:fs/promises";
import { join } from "node:path";
import { buffer } from "node:stream/consumers";
import { LaneproofError } from "@laneproof/core";
import type { Frame, Locator } from "playwright-core";
import type { Lane } from "../../lane/lane.ts";
import { type KeptPdf, MOST_PDF_BYTES } from "../../network-door/kept-pdfs.ts";
import { alreadyGone, within } from "../../runtime/deadline.ts";
import { bytesAtHand, pdfArrival } from "../page/shown-pdf.ts";

/** How long a frame gets to say what it shows, if nothing suggests a PDF. */
const ASK_MS = 1000;

export interface FoundPdf {
  readonly name: string;
  content(): Promise<KeptPdf>;
}

/** The PDFs that these frames show. With `root`, only those within it. */
export async function shownPdfs(
  lane: Lane,
  frames: readonly Frame[],
  root: Locator | undefined,
): Promise<FoundPdf[]> {
  const find = async (frame: Frame): Promise<FoundPdf[]> => {
    const url = frame.url();
    if (!/^(https?|blob|data):/.test(url)) return [];
    const asked = frame.evaluate(pdfArrival).catch(alreadyGone);
    const likely = frame.parentFrame() === null || !url.startsWith("http") || lane.pdfs.has(url);
    const arrival = await (likely ? asked : within(ASK_MS, asked));
    if (typeof arrival !== "number" || (root && !(await isWithin(root, frame)))) return [];
    const content = async (): Promise<KeptPdf> => {
      const kept = await lane.pdfs.find(url, arrival);
      return kept === undefined || kept === "not-kept" ? fromBrowser(frame) : kept;
    };
    return [{ name: url.startsWith("data:") ? "data:" : url, content }];
  };
  return (await Promise.all(frames.map(find))).flat();
}

async function isWithin(root: Locator, frame: Frame): Promise<boolean> {
  const parent = frame.parentFrame();
  if (parent === null) return true;
  const element = await frame.frameElement().catch(alreadyGone);
  // It fails if the two are in different frames.
  const holds = await root
    .evaluate((outer, inner) => outer.contains(inner ?? null), element)
    .catch(alreadyGone);
  await element?.dispose().catch(alreadyGone);
  return holds ?? (parent.parentFrame() !== null && isWithin(root, parent));
}

async function fromBrowser(frame: Frame): Promise<KeptPdf> {
  const found: unknown = await frame.evaluate(bytesAtHand, MOST_PDF_BYTES).catch(alreadyGone);
  if (found === false) return "too-large";
  return typeof found === "string" ? { bytes: Buffer.from(found, "base64"), encoding: "" } : "not-kept";
}

/** Only a file that this lane downloaded, and only as it arrived. `named` is its name or its path. */
export async function downloadedPdf(lane: Lane, named: string): Promise<FoundPdf> {
  const { downloads } = lane.browser;
  await downloads.settled();
  const download = lane.events.findLast(
    (event) =>
      event.kind === "downloaded" && [event.file, join(downloads.folder, event.file)].includes(named),
  );
  if (download?.kind !== "downloaded") {
    const advice =
      downloads.underWay.length > 0
        ? "A download is still under way: try again."
        : 'Give "file" as the news of its download names it.';
    throw new LaneproofError("UNAVAILABLE", `This lane has downloaded no such file. ${advice}`);
  }
  const content = async (): Promise<KeptPdf> => {
    if (download.bytes > MOST_PDF_BYTES) return "too-large";
    const path = join(downloads.folder, download.file);
    const isFile = (await lstat(path).catch(alreadyGone))?.isFile();
    const bytes =
      isFile && (await buffer(createReadStream(path, { end: download.bytes })).catch(alreadyGone));
    if (bytes && createHash("sha256").update(bytes).digest("hex") === download.sha256)
      return { bytes, encoding: "" };
    throw new LaneproofError("UNAVAILABLE", "That file has been moved or changed since it was downloaded.");
  };
  return { name: download.file, content };
}

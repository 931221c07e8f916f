// Parses one PDF, which may be hostile. PDF.js gets its bytes and no address, and runs none of its scripts.
import { parentPort, workerData } from "node:worker_threads";
import { brotliDecompressSync, constants, inflateRawSync, unzipSync } from "node:zlib";
import { getDocumentProxy } from "unpdf";

export interface PdfJob {
  readonly bytes: Uint8Array;
  /** Its Content-Encoding. */
  readonly encoding: string;
  readonly fromPage: number;
}

export type PdfEnd = "whole" | "encrypted" | "broken" | "compressed" | "memory";

export type PdfMessage =
  | { readonly kind: "opened"; readonly pages: number }
  /** A page that cannot be parsed has no text. */
  | { readonly kind: "page"; readonly text?: string }
  | { readonly kind: "unknown-font" }
  | { readonly kind: "ended"; readonly end: PdfEnd };

type Pdf = Awaited<ReturnType<typeof getDocumentProxy>>;

interface Annotation {
  readonly url?: string;
  readonly fieldName?: string;
  readonly fieldValue?: string | readonly string[] | null;
  readonly password?: boolean;
  readonly contentsObj?: { readonly str: string };
  readonly subtype?: string;
}

const MOST_PAGE_CHARACTERS = 1_000_000;

function tell(message: PdfMessage): void {
  parentPort?.postMessage(message);
}

/** PDF.js loads fonts and character maps through this, by names that the PDF chooses. */
class NoFiles {
  fetch({ kind }: { kind: string }): Promise<never> {
    if (kind === "cMapUrl") tell({ kind: "unknown-font" });
    return Promise.reject(new Error("No file is read for a PDF."));
  }
}

async function read({ bytes, encoding, fromPage }: PdfJob): Promise<PdfEnd> {
  const data = decoded(bytes, encoding);
  if (data === undefined) return "compressed";
  const options = { BinaryDataFactory: NoFiles, useWorkerFetch: false, useWasm: false, verbosity: 0 };
  const pdf = await getDocumentProxy(new Uint8Array(data), options);
  tell({ kind: "opened", pages: pdf.numPages });
  for (let number = fromPage; number <= pdf.numPages; number++)
    tell({ kind: "page", text: await textOf(pdf, number).catch(() => undefined) });
  return "whole";
}

function decoded(bytes: Uint8Array, encoding: string): Uint8Array | undefined {
  const name = encoding.trim().toLowerCase();
  const lenient = { finishFlush: constants.Z_SYNC_FLUSH };
  if (name === "br") return brotliDecompressSync(bytes);
  // Some servers send deflate without its zlib header.
  if (name === "deflate" && (bytes[0] ?? 0) % 16 !== 8) return inflateRawSync(bytes, lenient);
  if (["gzip", "x-gzip", "deflate"].includes(name)) return unzipSync(bytes, lenient);
  // The browser takes a name that it does not know for no encoding.
  return /zstd|dc[bz]|,/.test(name) ? undefined : bytes;
}

async function textOf(pdf: Pdf, number: number): Promise<string> {
  const page = await pdf.getPage(number);
  const { items } = (await page.getTextContent()) as { items: { str?: string; hasEOL?: boolean }[] };
  const annotations = (await page.getAnnotations().catch(() => [])) as Annotation[];
  page.cleanup();
  const words = items.map(({ str = "", hasEOL }) => (hasEOL ? `${str}\n` : str));
  const text = [words.join(""), ...new Set(annotations.flatMap(linesOf))].join("\n").trim();
  if (text.length <= MOST_PAGE_CHARACTERS) return text;
  return `${text.slice(0, MOST_PAGE_CHARACTERS)}\n[The rest of this page is left out.]`;
}

/** A form's values, links and comments are not part of a page's text. */
function linesOf({ url, fieldName, fieldValue, password, contentsObj, subtype }: Annotation): string[] {
  if (url) return [`[link: ${url}]`];
  const value = [fieldValue ?? []].flat().join(", ");
  if (fieldName && value) return [`[field ${fieldName}: ${password ? "********" : value}]`];
  return contentsObj?.str && subtype !== "Popup" ? [`[comment: ${contentsObj.str}]`] : [];
}

// PDF.js leaves promises rejected on some damaged pages, and goes on.
process.on("unhandledRejection", () => undefined);
const end = await read(workerData as PdfJob).catch((error: unknown) =>
  (error as Error | undefined)?.name === "PasswordException" ? "encrypted" : "broken",
);
tell({ kind: "ended", end });

import type { Lane } from "../lane/lane.ts";
import { alreadyGone, within } from "../runtime/deadline.ts";
import type { ToolCall } from "./tool-call.ts";
import type { FoundPdf } from "./pdf/find-pdfs.ts";
import { parsePdf } from "./pdf/parse-pdf.ts";
import { formatPdf, notesOnPdf, type PdfReading } from "./pdf/pdf-text.ts";

const MOST_PDFS = 10;

/** The share of a call's time that its PDFs may take, so that what was read by then still reaches the caller. */
const SHARE_OF_CALL = 0.5;

/** A lane has one reader at a time. */
const LAST_READER = new WeakMap<Lane, Promise<unknown>>();

export async function readPdfs(
  call: ToolCall,
  found: readonly FoundPdf[],
  fromPage: number,
): Promise<{ texts: string[]; notes: string[] }> {
  const deadline = performance.now() + call.timeoutMs * SHARE_OF_CALL;
  const [texts, notes]: [string[], string[]] = [[], []];
  for (const [at, pdf] of found.slice(0, MOST_PDFS).entries()) {
    const reading = await read(call, pdf, fromPage, deadline);
    texts.push(formatPdf(pdf.name, reading));
    notes.push(...notesOnPdf(found.length === 1 ? "The PDF" : `PDF ${at + 1}`, reading));
  }
  if (found.length > MOST_PDFS)
    notes.push(
      `Only ${MOST_PDFS} of the page's ${found.length} PDFs were read. Give a "selector" for another.`,
    );
  return { texts, notes };
}

async function read(call: ToolCall, pdf: FoundPdf, fromPage: number, deadline: number): Promise<PdfReading> {
  const { lane } = call.session;
  const timeLeft = (): number => deadline - performance.now();
  const content = await within(timeLeft(), pdf.content());
  if (typeof content === "string") return content;
  const reading = (LAST_READER.get(lane) ?? Promise.resolve()).then(() =>
    parsePdf({ ...content, fromPage }, Math.max(1, timeLeft()), call.signal),
  );
  LAST_READER.set(lane, reading.then(alreadyGone, alreadyGone));
  return reading;
}

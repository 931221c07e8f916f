import { type KeptPdf, MOST_PDF_BYTES } from "../../network-door/kept-pdfs.ts";
import type { PdfText } from "./parse-pdf.ts";

const MOST_NAME_CHARACTERS = 300;
const MOST_NUMBERS_SHOWN = 10;
/** A glyph that stands for no character comes as one of these. */
const CONTROL = /(?!\t)\p{Cc}/gu;

/** What was read of a PDF, or why its bytes were not at hand. */
export type PdfReading = PdfText | Extract<KeptPdf, string> | "late";

const UNREAD = {
  "too-large": `is over ${MOST_PDF_BYTES / 2 ** 20} MiB, which is too large to read.`,
  incomplete: "did not arrive whole. Load it again, unless an effect made it.",
  "not-kept":
    "cannot be read, as the host has no copy of it. Download it, or load it again unless an effect made it.",
  late: 'was not reached in time. Call "snapshot" again, with a higher "timeoutMs".',
  encrypted: "is encrypted with a password, so its text cannot be read. Ask a person.",
  broken: "is damaged, or is no PDF.",
  compressed: "was sent in a compression that the host cannot read. Download it instead.",
  memory: "takes too much memory to read.",
  time: 'takes too long to read. A higher "timeoutMs" allows more.',
  length: "is too long for one call.",
} as const;

/** Every line of the PDF's own is indented, so none can pass for a heading. */
export function formatPdf(name: string, reading: PdfReading): string {
  const heading = `- pdf ${JSON.stringify(name.slice(0, MOST_NAME_CHARACTERS))}`;
  if (typeof reading === "string" || reading.texts.length === 0) return heading;
  const pages = reading.texts.flatMap((text = "", at) => [
    `  - page ${reading.fromPage + at} of ${reading.pages}${text ? ":" : " (no text)"}`,
    ...text
      .split(/[\n\v\f\r\u0085\u2028\u2029]+/)
      .flatMap((line) => (line ? [`    ${line.replaceAll(CONTROL, "\uFFFD")}`] : [])),
  ]);
  return [`${heading}:`, ...pages].join("\n");
}

/** What the text lacks. `subject` is like "The PDF": no word of a note is the site's. */
export function notesOnPdf(subject: string, reading: PdfReading): string[] {
  if (typeof reading === "string") return [`${subject} ${UNREAD[reading]}`];
  const { pages, fromPage, texts, unknownFont, end } = reading;
  const numbersOf = (wanted: string | undefined): string => {
    const numbers = texts.flatMap((text, at) => (text === wanted ? [fromPage + at] : []));
    const more = numbers.length - MOST_NUMBERS_SHOWN;
    return `${numbers.slice(0, MOST_NUMBERS_SHOWN).join(", ")}${more > 0 ? ` and ${more} more` : ""}`;
  };
  const [blank, damaged] = [numbersOf(""), numbersOf(undefined)];
  // A page that took the whole call by itself would do so again.
  const next = fromPage + Math.max(texts.length, 1);
  return [
    end !== "whole" && `${subject} ${UNREAD[end]}`,
    end !== "whole" &&
      next <= (pages ?? 0) &&
      `For its later pages, call "snapshot" with "fromPage": ${next}.`,
    pages !== undefined && fromPage > pages && `${subject} ends with page ${pages}.`,
    blank &&
      `${subject} has no text on page ${blank}: it may be a scan. A "screenshot" shows a PDF that is open in a page.`,
    damaged && `${subject} is damaged on page ${damaged}.`,
    unknownFont && `${subject} has text in a font encoding that cannot be read, which is left out.`,
  ].filter((note): note is string => Boolean(note));
}

import { constants, deflateRawSync, deflateSync } from "node:zlib";
import { expect, test } from "vitest";
// As built, since it starts a program.
import { parsePdf } from "../../../dist/tools/pdf/parse-pdf.js";
import { pdfOf, saying } from "./pdf.harness.ts";
import { formatPdf, notesOnPdf } from "./pdf-text.ts";

async function read(bytes, { timeMs = 100_000, fromPage = 1 } = {}) {
  const reading = await parsePdf({ bytes, encoding: "", fromPage }, timeMs, new AbortController().signal);
  return { text: formatPdf("a.pdf", reading), note: notesOnPdf("The PDF", reading).join(" ") };
}

test("a PDF comes by page with its fields and links, and what is missing is said", async () => {
  const annotations = [
    "/Subtype/Widget/FT/Tx/T(total)/V(12.50)",
    "/Subtype/Widget/FT/Tx/Ff 8192/T(pin)/V(1234)",
    "/Subtype/Link/A<</S/URI/URI(https://shop.example/pay)>>",
  ];
  const page = `/Annots[${annotations.map((one) => `<</Rect[0 0 9 9]${one}>>`).join("")}]`;
  expect(
    await read(pdfOf([saying("skipped"), saying("Invoice", "- page 9 of 9:")], { page }), { fromPage: 2 }),
  ).toEqual({
    text: `- pdf "a.pdf":
  - page 2 of 2:
    Invoice
    - page 9 of 9:
    [link: https://shop.example/pay]
    [field total: 12.50]
    [field pin: ********]`,
    note: "",
  });
  const objects =
    "3 0 obj<</Type/Font/Subtype/Type0/Encoding/UniJIS-UCS2-H/DescendantFonts[<</Subtype/CIDFontType0/FontDescriptor<</FontName/A>>>>]>>endobj";
  const { note } = await read(
    pdfOf(["0 0 9 9 re f", `${saying("a")} BT /F2 9 Tf <3042> Tj ET`], { objects }),
  );
  expect(note).toMatch(/no text on page 1: it may be a scan.*font encoding/);
});

test("an encrypted PDF and a broken one each get a note", async () => {
  const hash = `<${"ab".repeat(32)}>`;
  const trailer = `/ID[<00><00>]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O${hash}/U${hash}>>`;
  expect((await read(pdfOf([saying("a")], { trailer }))).note).toContain("encrypted");
  expect((await read(Buffer.from("%PDF-1.4 and no more"))).note).toContain("damaged");
});

test("a PDF that never ends is given up", async () => {
  const forms = Array.from({ length: 60 }, (_, n) => {
    const content = `${saying("a")} /X Do /Y Do`;
    const next = `/XObject<</X ${11 + n} 0 R/Y ${11 + n} 0 R>>`;
    return `${10 + n} 0 obj<</Subtype/Form/BBox[0 0 9 9]/Resources<<${next}>>/Length ${content.length}>>stream\n${content}\nendstream endobj`;
  });
  const endless = pdfOf(["/X Do"], { objects: forms.join("\n"), resources: "/XObject<</X 10 0 R>>" });
  expect((await read(endless, { timeMs: 1000 })).note).toContain("too long to read");
});

test.runIf(import.meta.env.MODE === "soak")(
  "a PDF that inflates to gigabytes ends only its reader",
  async () => {
    const block = deflateRawSync(Buffer.alloc(2 ** 24, " "), { finishFlush: constants.Z_FULL_FLUSH });
    const inner = Buffer.concat([Buffer.from([0x78, 0x9c]), ...Array.from({ length: 250 }, () => block)]);
    const bomb = pdfOf([deflateSync(inner).toString("latin1")], {
      filter: "/Filter[/FlateDecode/FlateDecode]",
    });
    expect((await read(bomb)).note).toContain("too much memory");
  },
);

test.runIf(import.meta.env.MODE === "soak")("a PDF of too many pages says where to go on", async () => {
  const { text, note } = await read(pdfOf(Array.from({ length: 2001 }, (_, n) => saying(`number ${n + 1}`))));
  expect([text.split("\n").at(-1), note]).toEqual([
    "    number 2000",
    expect.stringContaining('"fromPage": 2001'),
  ]);
});

/** A PDF with one page for each content stream. It has no cross-reference table, which readers rebuild. */
export function pdfOf(contents, { objects = "", page = "", resources = "", filter = "", trailer = "" } = {}) {
  const font = "/Font<</F1<</Type/Font/Subtype/Type1/BaseFont/Helvetica>>/F2 3 0 R>>";
  const pages = contents.map(
    (content, at) =>
      `${100 + 2 * at} 0 obj<</Type/Page/Parent 2 0 R/MediaBox[0 0 600 800]/Contents ${101 + 2 * at} 0 R/Resources<<${font}${resources}>>${page}>>endobj\n` +
      `${101 + 2 * at} 0 obj<</Length ${content.length}${filter}>>stream\n${content}\nendstream endobj\n`,
  );
  const kids = contents.map((_content, at) => `${100 + 2 * at} 0 R`).join(" ");
  return Buffer.from(
    `%PDF-1.4\n1 0 obj<</Type/Catalog/Pages 2 0 R>>endobj\n2 0 obj<</Type/Pages/Kids[${kids}]/Count ${contents.length}>>endobj\n` +
      `${objects}\n${pages.join("")}trailer<</Root 1 0 R${trailer}>>\n%%EOF`,
    "latin1",
  );
}

export const saying = (...lines) =>
  `BT /F1 12 Tf 20 TL 20 760 Td ${lines.map((line) => `(${line})'`).join(" ")} ET`;

import { once } from "node:events";
import { PassThrough } from "node:stream";
import { expect, onTestFinished, test } from "vitest";
import { KeptPdfs, MOST_PDF_BYTES } from "./kept-pdfs.ts";

const URL_OF_BILL = "https://shop.example/bill";
const PDF = { "content-type": "application/pdf" };

function store(documentsOf = () => "any") {
  const pdfs = new KeptPdfs({ documentsOf });
  onTestFinished(() => pdfs.clear());
  const arrive = async (
    content,
    headers = PDF,
    { url = URL_OF_BILL, purpose = "frame", whole = true } = {},
  ) => {
    const body = new PassThrough().resume();
    pdfs.copy({ url: new URL(url), purpose }, Object.entries(headers), body);
    body.write(content);
    setImmediate(() => (whole ? body.end() : body.destroy()));
    await once(body, "close");
    return pdfs.find(`${url}#page=2`, Date.now());
  };
  return { pdfs, arrive };
}

test("only what a page or frame may show as a PDF is kept", async () => {
  const { arrive } = store();
  expect(await arrive("%PDF-", { "content-type": "text/html" })).toBeUndefined();
  expect(await arrive("%PDF-", { ...PDF, "content-disposition": "attachment" })).toBeUndefined();
  expect(await arrive("%PDF-", PDF, { purpose: "resource" })).toBeUndefined();
  expect(await arrive("<html>", {})).toBeUndefined();
  expect(await arrive("%PDF-1", {})).toEqual({ bytes: Buffer.from("%PDF-1"), encoding: "" });
});

test("a PDF of an origin that is not the lane's is not given out", async () => {
  expect(await store(() => "sandboxed").arrive("%PDF-")).toBeUndefined();
});

test("one that is too large, broken off or pushed out says so", async () => {
  expect(await store().arrive("%PDF-", { ...PDF, "content-length": "999999999" })).toBe("too-large");
  expect(await store().arrive("%PDF-", PDF, { whole: false })).toBe("incomplete");
  const [{ pdfs, arrive }, largest] = [store(), Buffer.alloc(MOST_PDF_BYTES)];
  await arrive("%PDF-");
  for (const name of ["a", "b"]) await arrive(largest, PDF, { url: `${URL_OF_BILL}/${name}` });
  expect(await pdfs.find(URL_OF_BILL, Date.now())).toBe("not-kept");
});

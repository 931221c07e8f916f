import { writeFile } from "node:fs/promises";
import { join } from "node:path";
import { gzipSync } from "node:zlib";
import { expect, test } from "vitest";
// As built, since reading a PDF starts a program.
import { startHost } from "../../dist/host.js";
import { useHost } from "../host.harness.ts";
import { pdfOf, saying } from "./pdf/pdf.harness.ts";
import { onForm } from "./tools.harness.ts";

const world = useHost({}, startHost);
const PATIENT = { timeoutMs: 100_000 };

function answerWith(text, headers = {}) {
  return new Response(gzipSync(pdfOf([saying(text)])), {
    headers: {
      "content-type": "application/pdf",
      "content-encoding": "gzip",
      "cache-control": "no-store",
      ...headers,
    },
  });
}

test("the parts of a long snapshot are of one moment, lose nothing, and keep their refs", async () => {
  const rows = Array.from({ length: 60 }, (_, n) => `<p>row ${n} ${"漢😀".repeat(50)}</p>`);
  world.shop.page(
    "/long",
    `<meta charset="utf-8"><main>${rows.join("")}</main><button onclick="document.title='Hit'">End</button>`,
  );
  const { call, evaluate } = await onForm(world);
  await call("navigate", { url: world.shop.url("/long") });
  const first = await call("snapshot");
  expect(first).toMatchObject({ part: 1, parts: 2, note: expect.stringContaining('"part": 2') });
  await evaluate("document.querySelector('main').remove()");
  const { snapshot } = await call("snapshot", { part: 2 });
  expect(`${first.snapshot}${snapshot}`.match(/row \d+ (漢😀){50}\n/g)).toHaveLength(60);
  await call("click", { selector: /button "End" \[ref=(\w+)/.exec(snapshot)[1] });
  expect(await evaluate("document.title")).toBe("Hit");
  await expect(call("snapshot", { part: 3 })).rejects.toThrow("ends with part 2");
  const gone = /paragraph \[ref=(\w+)/.exec(snapshot)[1];
  await expect(call("snapshot", { selector: gone })).rejects.toMatchObject({ code: "INVALID" });
});

test("a PDF that a POST made, one in a frame, one of a blob and a downloaded one are read, and nothing is sent again", async () => {
  let receipts = 0;
  world.shop.route("POST /order", () => answerWith(`Receipt ${++receipts}`));
  world.shop.route("/once", () => answerWith("Terms"));
  world.shop.route("/file", () =>
    answerWith("Report", { "content-disposition": "attachment; filename=report.pdf" }),
  );
  const blob = `new Blob([${JSON.stringify(pdfOf([saying("Made here")]).toString())}], { type: "application/pdf" })`;
  world.shop.page(
    "/embeds",
    `<p>Hello</p><embed src="/once"><iframe id="made"></iframe><script>made.src = URL.createObjectURL(${blob})</script>`,
  );
  const { call, since, downloadsDir } = await onForm(world, { downloads: true });
  const read = async (args) => (await call("snapshot", { ...PATIENT, ...args })).snapshot;

  await call("click", { selector: "#file" });
  await expect
    .poll(() => read({ file: "report.pdf" }))
    .toBe('- pdf "report.pdf":\n  - page 1 of 1:\n    Report');
  await writeFile(join(downloadsDir, "other.pdf"), "not the lane's");
  await writeFile(join(downloadsDir, "report.pdf"), "changed");
  await expect(read({ file: "other.pdf" })).rejects.toThrow("no such file");
  await expect(read({ file: join(downloadsDir, "report.pdf") })).rejects.toThrow("changed");

  await call("click", { selector: "#order" });
  const { page } = await call("preview", { url: world.shop.url("/form") });
  await call("click", { selector: "#order", page });
  await expect.poll(() => read({ page })).toContain("Receipt 2");
  expect(await read()).toContain("Receipt 1");

  await call("navigate", { url: world.shop.url("/embeds") });
  await expect.poll(() => read({ selector: "#made" })).toContain("Made here");
  await expect.poll(() => read({ selector: "embed" })).toMatch(/^- pdf ".*once":\n.*\n +Terms$/m);
  expect(await read({ selector: "p" })).not.toContain("pdf");
  expect(["/order", "/once", "/file"].map((path) => since(path).length)).toEqual([2, 1, 1]);
});

import { createHash } from "node:crypto";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Outline } from "./large-body.ts";

const part = (head, content) => `--B\r\nContent-Disposition: form-data; ${head}\r\n${content}\r\n`;

test("however a multipart body is cut into chunks, its outline has its fields and its files' digests", () => {
  const text = fc
    .array(fc.constantFrom("a", "\r\n", "--", "\r\n-", "B", "x".repeat(5000)))
    .map((some) => some.join(""));
  const parts = fc.array(
    fc.tuple(
      fc.boolean(),
      text.filter((one) => !`\r\n${one}`.includes("\r\n--B")),
    ),
    { minLength: 1 },
  );
  const property = fc.property(
    parts,
    fc.array(fc.integer({ min: 1, max: 9000 }), { minLength: 1 }),
    (all, sizes) => {
      const body = (file) =>
        `${all.map(([isFile, content]) => (isFile ? part('name="f"; filename="a"', file(content)) : part('name="n"', `\r\n${content}`))).join("")}--B--\r\n`;
      const bytes = Buffer.from(body((content) => `\r\n${content}`));
      const outline = new Outline("B");
      for (let at = 0, turn = 0; at < bytes.length; turn++)
        outline.add(bytes.subarray(at, (at += sizes[turn % sizes.length])));
      const digested = (content) =>
        `Content-Length: ${content.length}\r\n\r\n${createHash("sha256").update(content).digest("hex")}`;
      expect(String(outline.end())).toBe(body(digested));
    },
  );
  fc.assert(property, { seed: 14, numRuns: 200 });
});

test("a body whose fields alone are too long has no outline", () => {
  const outline = new Outline("B");
  outline.add(Buffer.from(part('name="n"', `\r\n${"x".repeat(2 ** 20)}`)));
  expect(outline.end()).toBeUndefined();
});
